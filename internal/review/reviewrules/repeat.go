package reviewrules

import (
	"html"
	"slices"
	"strings"
	"unicode"

	"github.com/drover-sh/drover"
)

// Repeats reports whether another review has a thread for a finding already: an open one on the same line, however it
// is worded, or one nearby with the same summary, even if somebody has resolved that.
func (s State) Repeats(report drover.Report, threads []Thread) bool {
	return slices.ContainsFunc(threads, func(t Thread) bool {
		first := t.Comments[0]
		if !first.Own || t.File != report.File || slices.ContainsFunc(s.Findings, func(f Finding) bool { return f.OwnThread == t.ID }) {
			return false
		}
		isNear := max(t.Line-report.Line, report.Line-t.Line) <= nearLines
		return t.Line == report.Line && !t.Resolved || isNear && strings.Contains(letters(first.Body), letters(report.Summary))
	})
}

// letters leaves what Markdown's escapes do not change.
func letters(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, html.UnescapeString(s))
}
