package web

import (
	"bytes"
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"

	"github.com/drover-sh/drover/internal/text"
)

// Parsing slows with the square of these, and no honest answer comes near them.
const (
	mostBrackets = 2000
	deepestLine  = 200
)

// The parser knows no HTML, so a tag is text like any other.
var converter = sync.OnceValue(func() goldmark.Markdown {
	without := func(all []util.PrioritizedValue, unwanted any) (kept []util.PrioritizedValue) {
		for _, p := range all {
			if p.Value != unwanted {
				kept = append(kept, p)
			}
		}
		return kept
	}
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
			parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		)),
		goldmark.WithExtensions(extension.Strikethrough, extension.TaskList, extension.Linkify,
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(carefulNodes{}, 0))),
	)
})

// markdown renders untrusted text. Nothing in it loads or runs.
func markdown(source string) template.HTML {
	var html bytes.Buffer
	source = text.Printable(source)
	if tangled(source) || converter().Convert([]byte(source), &html) != nil {
		return template.HTML("<pre>" + template.HTMLEscapeString(source) + "</pre>")
	}
	return template.HTML(html.String())
}

func tangled(source string) bool {
	for line := range strings.Lines(source) {
		if len(line)-len(strings.TrimLeft(line, ">-*+0123456789.) \t")) > deepestLine {
			return true
		}
	}
	return strings.Count(source, "[")+strings.Count(source, "*")+strings.Count(source, "~") > mostBrackets
}

// carefulNodes renders what could lead elsewhere, or pass for the page's own.
type carefulNodes struct{}

func (carefulNodes) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindLink, func(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		return link(w, node.(*ast.Link).Destination, entering)
	})
	// An image would be fetched, which tells its host whatever the agent put in its address.
	r.Register(ast.KindImage, func(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		status, err := link(w, node.(*ast.Image).Destination, entering)
		if entering {
			fmt.Fprint(w, "image: ")
		}
		return status, err
	})
	r.Register(ast.KindAutoLink, func(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		auto := node.(*ast.AutoLink)
		label := util.EscapeHTML(auto.Label(source))
		if address := string(auto.URL(source)); entering && isWeb(address) {
			fmt.Fprintf(w, "%s%s</a>", anchor(address), label)
		} else if entering {
			fmt.Fprintf(w, "%s", label)
		}
		return ast.WalkSkipChildren, nil
	})
	r.Register(ast.KindHeading, func(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		tag := map[bool]string{true: "<h%d>", false: "</h%d>\n"}[entering]
		_, err := fmt.Fprintf(w, tag, min(node.(*ast.Heading).Level+2, 6))
		return ast.WalkContinue, err
	})
}

// link shows any address but a web page's as text.
func link(w util.BufWriter, destination []byte, entering bool) (ast.WalkStatus, error) {
	var err error
	switch address := string(util.ResolveEntityNames(util.UnescapePunctuations(destination))); {
	case isWeb(address) && entering:
		_, err = w.WriteString(anchor(address))
	case isWeb(address):
		_, err = w.WriteString("</a>")
	case !entering && address != "":
		_, err = fmt.Fprintf(w, " (%s)", template.HTMLEscapeString(address))
	}
	return ast.WalkContinue, err
}

func isWeb(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

func anchor(address string) string {
	return fmt.Sprintf(`<a href="%s" title="%[1]s" target="_blank" rel="noopener noreferrer nofollow">`, template.HTMLEscapeString(address))
}
