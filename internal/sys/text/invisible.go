package text

import (
	"fmt"
	"strings"
	"unicode"
)

// IsInvisible reports whether a character draws nothing, or changes how others are drawn. Newlines and tabs do not count.
func IsInvisible(r rune) bool {
	return IsUnsafe(r) || r > unicode.MaxASCII &&
		unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Marked is for text that a person must judge, such as code. It writes the number of each character that they could
// not see, or would take for a plain space.
func Marked(s string) string {
	return MarkWith(s, func(visible string) string { return visible }, func(number string) string { return "⟦" + number + "⟧" })
}

// MarkWith is [Marked] with the caller's ways to write the visible stretches and the numbers.
func MarkWith(s string, visible, mark func(string) string) string {
	var marked strings.Builder
	start := 0
	for i, r := range s {
		if IsInvisible(r) || r != ' ' && unicode.Is(unicode.Zs, r) {
			marked.WriteString(visible(s[start:i]) + mark(fmt.Sprintf("%U", r)))
			start = i + len(string(r))
		}
	}
	return marked.String() + visible(s[start:])
}
