package shell

import "strings"

// IsGlob reports whether a word could match names other than itself.
func IsGlob(word string) bool { return strings.ContainsAny(word, "*?[") }

// Match reports whether text fits a pattern in which * is any text, slashes
// included, and ? is any one byte.
func Match(pattern, text string) bool {
	p, t, star, resume := 0, 0, -1, 0
	for t < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, resume = p, t
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == text[t]):
			p++
			t++
		case star >= 0:
			resume++
			p, t = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
