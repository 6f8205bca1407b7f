package shell

import (
	"strconv"
	"strings"
)

// unescape drops the backslash before each special character, or before every
// character if none is given.
func unescape(s, special string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var text strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (special == "" || strings.Contains(special, s[i+1:i+2])) {
			i++
		}
		text.WriteByte(s[i])
	}
	return text.String()
}

// unescapeC reads the escapes of $'…' and printf.
func unescapeC(s string) string {
	var text strings.Builder
	for s != "" {
		char, _, rest, err := strconv.UnquoteChar(s, '\'')
		if err != nil {
			char, rest = rune(s[0]), s[1:]
		}
		text.WriteRune(char)
		s = rest
	}
	return text.String()
}
