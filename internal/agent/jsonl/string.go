package jsonl

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/drover-sh/drover/internal/sys/text"
)

const unicodeEscape = len(`\u0000`)

// Shrunk reports whether s, a decoded string of a line, is only the head of
// what the agent wrote. So does a string that merely ends like one.
func Shrunk(s string) bool { return cutMark().MatchString(s[max(0, len(s)-maxCutMark):]) }

const maxCutMark = 128

// cutMark matches a [text.CutMark] at the end of a string.
var cutMark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`… \[cut: \d+ bytes, sha256 [0-9a-f]{64}\]$`)
})

// string copies a string, or its head and a mark if it is too long. The mark
// describes the string as encoding/json would have decoded it.
func (s *shrinker) string() bool {
	limit := s.longString
	if s.out.Len() >= s.crowded {
		limit = s.shortString
	}
	s.accept('"')
	s.digest.Reset()

	start, head := s.out.Len(), 0
	// The head ends with the character that reaches goal, however the input
	// arrives, so that equal strings shrink alike.
	goal := limit/4 - 2*unicodeEscape
	var encodedSize, decodedSize int64
	for {
		window := s.window()
		if len(window) > 0 && window[0] == '"' {
			break
		}
		size := limit
		if head < goal {
			size = goal - head
		}
		encoded, decoded := s.piece(window, size)
		if len(encoded) == 0 {
			return false
		}
		s.digest.Write(decoded)
		decodedSize += int64(len(decoded))
		if encodedSize += int64(len(encoded)); encodedSize <= int64(limit) {
			s.out.Write(encoded)
		}
		if head < goal {
			head = int(encodedSize)
		}
		s.skip(len(encoded))
	}

	if encodedSize > int64(limit) {
		s.out.Truncate(start + head)
		s.out.WriteString(text.CutMark(decodedSize, [sha256.Size]byte(s.digest.Sum(nil))))
	}
	return s.accept('"')
}

// piece returns whole characters from the start of window, as they are written
// and as they are meant. It returns none if the string is broken there.
func (s *shrinker) piece(window []byte, size int) (encoded, decoded []byte) {
	if n := plainPrefix(window, size); n > 0 {
		return window[:n], window[:n]
	}
	r, n := utf8.RuneError, 1 // A byte that is not UTF-8.
	switch {
	case len(window) == 0 || window[0] < ' ':
		return nil, nil
	case window[0] == '\\':
		r, n = unescape(window)
	}
	return window[:n], utf8.AppendRune(s.scratch[:0], r)
}

// plainPrefix measures the characters that stand for themselves, up to about size bytes.
func plainPrefix(b []byte, size int) (n int) {
	for end := min(len(b), size); n < end; {
		if c := b[n]; c < utf8.RuneSelf {
			if c < ' ' || c == '"' || c == '\\' {
				break
			}
			n++
		} else if _, width := utf8.DecodeRune(b[n:]); width > 1 {
			n += width
		} else {
			break
		}
	}
	return n
}

// unescape decodes the escape or surrogate pair at the start of b. Its size is
// 0 if there is none.
func unescape(b []byte) (r rune, size int) {
	if len(b) >= 2 {
		if i := strings.IndexByte(`"\/bfnrt`, b[1]); i >= 0 {
			return rune("\"\\/\b\f\n\r\t"[i]), 2
		}
	}
	r, ok := codeUnit(b)
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, unicodeEscape
	}
	low, _ := codeUnit(b[unicodeEscape:])
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return r, unicodeEscape
	}
	return r, 2 * unicodeEscape
}

func codeUnit(b []byte) (rune, bool) {
	if len(b) < unicodeEscape || b[0] != '\\' || b[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	if _, err := hex.Decode(unit[:], b[2:unicodeEscape]); err != nil {
		return 0, false
	}
	return rune(unit[0])<<8 | rune(unit[1]), true
}
