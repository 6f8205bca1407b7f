package chat

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

// MaxLength is the most characters in one message. They are counted as UTF-16
// does, which is never fewer than any other way.
const MaxLength = 2000

const (
	fence       = "```"
	closing     = "\n" + fence
	maxLanguage = 20
)

// Split cuts text into at most most messages, and returns what is left over. It
// cuts before a code block, at a line's end or at a space where it can. A block
// that is cut is closed, and opened again in the next message.
func Split(text string, most int) (parts []string, rest string) {
	reopening := ""
	for rest = text; strings.TrimSpace(rest) != "" && len(parts) < most; {
		cut := cutPoint(rest, MaxLength-len(reopening)-len(closing), reopening != "")
		part := reopening + rest[:cut]
		rest, reopening = rest[cut:], ""
		if start := openBlock(part); start >= 0 {
			reopening = fence + language(part[start:]) + "\n"
			part = strings.TrimSuffix(part, "\n") + closing
			if strings.HasPrefix(rest, fence) { // The block ends here anyway.
				rest, reopening = strings.TrimLeft(rest, "`"), ""
			}
		}
		if strings.TrimSpace(part) != "" {
			parts = append(parts, part)
		}
	}
	return parts, strings.TrimSpace(rest)
}

// cutPoint returns how many bytes of s go into a message with that much room.
func cutPoint(s string, room int, inBlock bool) int {
	fits := fitting(s, room)
	if fits == len(s) {
		return fits
	}
	// Part of a run of backticks may mean something other than the whole.
	if whole := len(strings.TrimRight(s[:fits], "`")); s[fits] == '`' && whole > 0 {
		fits = whole
	}
	if start := openBlock(s[:fits]); !inBlock && start > 0 {
		if length := strings.Index(s[start+len(fence):], fence); start > fits/2 || length >= 0 && length+2*len(fence) <= room {
			return start
		}
	}
	for _, separator := range []byte{'\n', ' '} {
		if i := strings.LastIndexByte(s[:fits], separator); i > fits/2 {
			return i + 1
		}
	}
	return fits
}

func fitting(s string, room int) int {
	for i, r := range s {
		if room -= utf16.RuneLen(r); room < 0 {
			return i
		}
	}
	return len(s)
}

// openBlock returns where the block that s leaves open starts, or -1. As in
// Discord, a fence counts anywhere in a line.
func openBlock(s string) int {
	start := -1
	for rest := s; ; {
		i := strings.Index(rest, fence)
		switch {
		case i < 0:
			return start
		case start < 0:
			start = len(s) - len(rest) + i
		default:
			start = -1
		}
		rest = strings.TrimLeft(rest[i:], "`")
	}
}

func language(block string) string {
	name, _, ended := strings.Cut(strings.TrimLeft(block, "`"), "\n")
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("+-#._", r)
	}
	if !ended || len(name) > maxLanguage || strings.ContainsFunc(name, odd) {
		return ""
	}
	return name
}
