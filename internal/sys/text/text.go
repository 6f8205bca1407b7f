// Package text makes untrusted text safe to show and short enough to keep.
package text

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Printable removes every character that could command a terminal or reorder
// what it shows, and keeps newlines and tabs. It works on one character at a
// time, so a sequence that is split between two calls is disarmed too.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if IsUnsafe(r) {
			return -1
		}
		return r
	}, withoutColours(s))
}

// withoutColours drops whole colour codes, which tools often print and which
// would otherwise leave their parameters behind as noise.
func withoutColours(s string) string {
	if !strings.Contains(s, "\x1b[") { // Most text has none, and needs no copy.
		return s
	}
	return colour().ReplaceAllString(s, "")
}

var colour = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;:]*m`) })

// IsUnsafe reports whether [Printable] removes a character.
func IsUnsafe(r rune) bool {
	reordersText := r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
	return reordersText || unicode.IsControl(r) && r != '\n' && r != '\t'
}

// Line returns s as one printable line of at most limit characters.
func Line(s string, limit int) string {
	var line []rune
	for word := range strings.FieldsSeq(s) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		line = append(line, []rune(Printable(prefix(word, (limit+1)*utf8.UTFMax)))...)
		if len(line) > limit {
			return string(line[:limit-1]) + "…"
		}
	}
	return string(line)
}

const (
	cutMarkStart = "… [cut: "
	maxCutMark   = 128
)

// Head returns s whole if it fits in limit bytes. Otherwise it returns the
// start of s, followed by its length and its SHA-256. A text that was cut before
// keeps those of the original.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	if i := strings.LastIndex(s, cutMarkStart); i >= 0 && len(s)-i <= maxCutMark && strings.HasSuffix(s, "]") {
		return prefix(s[:i], limit) + s[i:]
	}
	return prefix(s, limit) + CutMark(int64(len(s)), sha256.Sum256([]byte(s)))
}

// First returns at most limit bytes from the start of s. It drops what is not UTF-8, such as half a character.
func First(s string, limit int) string { return strings.ToValidUTF8(s[:min(len(s), limit)], "") }

// Last is [First] for the end of s.
func Last(s string, limit int) string { return strings.ToValidUTF8(s[max(len(s)-limit, 0):], "") }

// Digest returns 60 bits of a text's hash, as 12 characters that are fit for an id.
func Digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:12])
}

// CutMark stands in for the rest of a payload that was too large to keep.
func CutMark(length int64, sum [sha256.Size]byte) string {
	return fmt.Sprintf("%s%d bytes, sha256 %x]", cutMarkStart, length, sum)
}

// prefix returns at most limit bytes of s, without splitting a character.
func prefix(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}

// OneLine is [Line] without a limit.
func OneLine(s string) string { return Line(s, len(s)) }
