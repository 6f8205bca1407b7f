package web

import (
	"bytes"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"

	"github.com/drover-sh/drover/internal/sys/text"
)

// Parsing slows with the square of these, and no honest answer comes near them.
const (
	mostBrackets = 2000
	deepestLine  = 200
)

var converter = sync.OnceValues(func() (parser.Parser, html.Renderer) {
	return parser.New(parser.WithExtensions(extension.NewGFMParser())), html.New(html.WithExtensions(
		extension.NewStrikethroughHTMLRenderer(), extension.NewTaskListItemHTMLRenderer(), carefulNodes{},
		extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))))
})

// markdown renders untrusted text. Nothing in it loads or runs.
func markdown(untrusted string) template.HTML {
	var page bytes.Buffer
	reader, writer := converter()
	untrusted = text.Printable(untrusted)
	if source := []byte(untrusted); tangled(untrusted) || writer.Render(&page, source, reader.Parse(source)) != nil {
		return template.HTML("<pre>" + template.HTMLEscapeString(untrusted) + "</pre>")
	}
	return template.HTML(page.String())
}

func tangled(source string) bool {
	for line := range strings.Lines(source) {
		if len(line)-len(strings.TrimLeft(line, ">-*+0123456789.) \t")) > deepestLine {
			return true
		}
	}
	return strings.Count(source, "[")+strings.Count(source, "*")+strings.Count(source, "~") > mostBrackets
}

// carefulNodes renders what could run, lead elsewhere, or pass for the page's own.
type carefulNodes struct{}

func (carefulNodes) RendererOptions(*html.Config) []html.Option {
	escape := template.HTMLEscapeString
	return []html.Option{
		around(ast.KindRawHTML, func(n *ast.RawHTML, source []byte) (string, string) { return escape(n.Value.Value(source)), "" }),
		around(ast.KindHTMLBlock, func(n *ast.HTMLBlock, source []byte) (string, string) {
			var typed strings.Builder
			_, _ = n.Value.WriteTo(&typed, source) // A builder cannot fail.
			return "<p>" + escape(strings.TrimSpace(typed.String())), "</p>\n"
		}),
		around(ast.KindLink, func(n *ast.Link, source []byte) (string, string) { return link(n.Destination.Value(source)) }),
		// An image would be fetched, which tells its host whatever the agent put in its address.
		around(ast.KindImage, func(n *ast.Image, source []byte) (string, string) {
			before, after := link(n.Destination.Value(source))
			return before + "image: ", after
		}),
		around(ast.KindAutoLink, func(n *ast.AutoLink, source []byte) (string, string) {
			label := escape(n.Label.Value(source))
			if address := n.Destination.Value(source); isWeb(address) {
				return anchor(address) + label, "</a>"
			}
			return label, ""
		}),
		// Only a pair of stars around words is taken for a mark alone. The others may be code, as in __init__.py or a*b*c.
		around(ast.KindEmphasis, func(n *ast.Emphasis, source []byte) (string, string) {
			return string(source[n.Pos()]), string(source[n.Pos()])
		}),
		around(ast.KindStrong, func(n *ast.Strong, source []byte) (string, string) {
			before, _ := utf8.DecodeLastRune(source[:n.Pos()])
			if mark := strings.Repeat(string(source[n.Pos()]), 2); mark != "**" || before < utf8.RuneSelf && (unicode.IsLetter(before) || unicode.IsDigit(before) || before == '/') {
				return mark, mark
			}
			return "<strong>", "</strong>"
		}),
		around(ast.KindHeading, func(n *ast.Heading, _ []byte) (string, string) {
			level := min(n.Level+2, 6)
			return fmt.Sprintf("<h%d>", level), fmt.Sprintf("</h%d>\n", level)
		}),
	}
}

// around renders a kind of node as the HTML that comes before and after its children.
func around[N ast.Node](kind ast.NodeKind, parts func(node N, source []byte) (before, after string)) html.Option {
	return html.WithNodeRenderer(kind, html.NodeRendererFunc(
		func(w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
			part, after := parts(node.(N), source)
			if !entering {
				part = after
			}
			_, err := io.WriteString(w, part)
			return ast.WalkContinue, err
		}))
}

// link shows any address but a web page's as text.
func link(address string) (before, after string) {
	switch {
	case isWeb(address):
		return anchor(address), "</a>"
	case address == "":
		return "", ""
	}
	return "", " (" + template.HTMLEscapeString(address) + ")"
}

func isWeb(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

func anchor(address string) string {
	return fmt.Sprintf(`<a href="%s" title="%[1]s" target="_blank" rel="noopener noreferrer nofollow">`, template.HTMLEscapeString(address))
}
