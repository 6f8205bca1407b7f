package issuerules

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	markdown "github.com/yuin/goldmark/v2/text"

	"github.com/drover-sh/drover/internal/sys/text"
)

// comment matches an HTML comment, which hides all that follows if it has no end, and a link's definition
// that is used as one.
var comment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s:<!--.*?(?:-->|$))|\[[^\]\n]+\]: *(?:#|<>)\s+["'(].*`)
})

// Visible returns the start of some Markdown without what a forge's page does not show, and so nobody has vouched for.
func Visible(source string) string {
	note := ""
	if len(source) > textBytes {
		source, note = text.First(source, textBytes), "\n(The rest is left out, for lack of room.)"
	}
	code := codeIn(source)
	var shown strings.Builder
	for at := 0; at < len(source); {
		found := comment().FindStringIndex(source[at:])
		if found == nil {
			shown.WriteString(source[at:])
			break
		}
		start, end := at+found[0], at+found[1]
		if slices.ContainsFunc(code, func(span markdown.Index) bool { return span.Start <= start && start < span.Stop }) {
			start, end = start+1, start+1
		}
		shown.WriteString(source[at:start])
		at = end
	}
	return strings.TrimSpace(withoutInvisible(shown.String())) + note
}

// codeIn returns where some Markdown has code, in which a comment shows like any other text.
func codeIn(source string) (spans []markdown.Index) {
	document := parser.New(parser.WithExtensions(extension.NewGFMParser())).Parse([]byte(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // The visitor never fails.
		if span, is := node.(*ast.CodeSpan); is && entering {
			spans = append(spans, span.Value.Indices()...)
		} else if block, is := node.(*ast.CodeBlock); is && entering {
			for _, line := range block.Value.Segments() {
				spans = append(spans, markdown.NewIndexFromSegment(line))
			}
		}
		return ast.WalkContinue, nil
	})
	return spans
}

func withoutInvisible(s string) string {
	return strings.Map(func(r rune) rune {
		if text.IsInvisible(r) {
			return -1
		}
		return r
	}, s)
}
