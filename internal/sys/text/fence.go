package text

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Fence marks text in a prompt as data. The tag is the text's own hash, which it cannot contain.
func Fence(data string) string {
	data = strings.TrimSuffix(disarm(data), "\n")
	sum := sha256.Sum256([]byte(data))
	return fmt.Sprintf("<data-%x>\n%s\n</data-%[1]x>", sum[:16], data)
}

// disarm indents each line that an agent could take for a shell or slash command,
// and replaces the bytes that a prompt cannot carry.
func disarm(data string) string {
	var safe strings.Builder
	safe.Grow(len(data))
	startsLine := true
	for _, r := range data {
		switch {
		case r == 0:
			r = '␀'
		case startsLine && (r == '!' || r == '/'):
			safe.WriteByte(' ')
		}
		safe.WriteRune(r)
		startsLine = IsLineBreak(r)
	}
	return safe.String()
}

// IsLineBreak reports whether any reader could start a new line after r.
func IsLineBreak(r rune) bool {
	return r >= '\n' && r <= '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}
