package web

import (
	"html/template"
	"path"
	"strconv"
	"strings"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

// colouredBytes is how much code one page colours, since that takes about a second for each megabyte.
const colouredBytes = 256 << 10

// A lineKind is also the line's class.
type lineKind string

const (
	sameLine    lineKind = "same"
	addedLine   lineKind = "added"
	removedLine lineKind = "removed"
	hunkLine    lineKind = "hunk"
	fileLine    lineKind = "file"
)

type diffLine struct {
	Kind lineKind
	// Text has the sign.
	Text string
	// Old and New are its numbers on each side, where those are known.
	Old, New int
	// Findings are those that are about it.
	Findings []shownFinding

	// pieces are Text without the sign, if that has colours.
	pieces []chroma.Token
}

func (l diffLine) isCode() bool { return l.Kind != hunkLine && l.Kind != fileLine && l.Text != "" }

// HTML has every character of the line, or a mark in its place.
func (l diffLine) HTML() template.HTML {
	// A file with CRLF would otherwise have a loud mark on every line.
	line, returns := strings.CutSuffix(l.Text, "\r")
	html := marked(line)
	if l.pieces != nil {
		html = marked(line[:1])
		for _, piece := range l.pieces {
			if class := colourOf(piece.Type); class != "" {
				html += template.HTML(`<span class="`+class+`">`) + marked(piece.Value) + "</span>"
			} else {
				html += marked(piece.Value)
			}
		}
	}
	if returns {
		html += `<span class="return" title="carriage return">␍</span>`
	}
	return html
}

// marked is for text that a person must judge.
func marked(untrusted string) template.HTML {
	return template.HTML(text.MarkWith(untrusted, template.HTMLEscapeString, func(number string) string { return "<mark>" + number + "</mark>" }))
}

func colourOf(token chroma.TokenType) string {
	switch {
	case token.InCategory(chroma.Comment):
		return "comment"
	case token.InCategory(chroma.Keyword), token == chroma.NameTag:
		return "keyword"
	case token.InSubCategory(chroma.LiteralString):
		return "string"
	case token.InSubCategory(chroma.LiteralNumber):
		return "number"
	case token == chroma.NameFunction, token == chroma.NameClass, token == chroma.NameBuiltin:
		return "function"
	}
	return ""
}

// colour reads each side of each hunk as a text of its own. room is how many bytes it may still read.
func colour(file string, lines []diffLine, room *int) {
	if *room <= 0 || len(lines) == 0 {
		return
	}
	lexer := lexers.Match(path.Base(file))
	var sides [2][]*diffLine
	for i := 0; i <= len(lines) && lexer != nil; i++ {
		if i == len(lines) || !lines[i].isCode() {
			colourSide(lexer, sides[0], room)
			colourSide(lexer, sides[1], room)
			sides = [2][]*diffLine{}
			continue
		}
		for side, other := range []lineKind{addedLine, removedLine} {
			if lines[i].Kind != other {
				sides[side] = append(sides[side], &lines[i])
			}
		}
	}
}

func colourSide(lexer chroma.Lexer, lines []*diffLine, room *int) {
	var source strings.Builder
	for _, line := range lines {
		source.WriteString(strings.TrimSuffix(line.Text[1:], "\r") + "\n")
	}
	if *room -= source.Len(); *room < 0 {
		return
	}
	tokens, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, source.String())
	if err != nil {
		return
	}
	var pieces []chroma.Token
	read := ""
	for token := range tokens {
		for part := range strings.Lines(token.Value) {
			piece, ends := strings.CutSuffix(part, "\n")
			pieces, read = append(pieces, chroma.Token{Type: token.Type, Value: piece}), read+piece
			if !ends || len(lines) == 0 {
				continue
			}
			// Colour must never change what a line says.
			if read == strings.TrimSuffix(lines[0].Text[1:], "\r") {
				lines[0].pieces = pieces
			}
			lines, pieces, read = lines[1:], nil, ""
		}
	}
}

// diffLines reads hunks, which may follow the names of their files.
func diffLines(patch string) (lines []diffLine) {
	all := strings.Split(strings.TrimSuffix(patch, "\n"), "\n")
	var old, next int
	take := func(number *int) (taken int) {
		if taken = *number; taken > 0 {
			*number++
		}
		return taken
	}
	for i := 0; i < len(all) && patch != ""; i++ {
		line := diffLine{Kind: sameLine, Text: all[i]}
		switch name, isName := strings.CutPrefix(line.Text, "--- "); {
		case isName && i+2 < len(all) && all[i+1] == "+++ "+name && strings.HasPrefix(all[i+2], "@@"):
			line, i = diffLine{Kind: fileLine, Text: name}, i+1
		case line.Text == "@@" && len(lines) > 0 && lines[len(lines)-1].Kind == fileLine:
			old, next = 0, 0
			continue
		case strings.HasPrefix(line.Text, "@@"):
			line.Kind, old, next = hunkLine, numberAfter(line.Text, " -"), numberAfter(line.Text, " +")
		case strings.HasPrefix(line.Text, `\`):
			line.Kind = hunkLine
		case strings.HasPrefix(line.Text, "-"):
			line.Kind, line.Old = removedLine, take(&old)
		case strings.HasPrefix(line.Text, "+"):
			line.Kind, line.New = addedLine, take(&next)
		default:
			line.Old, line.New = take(&old), take(&next)
		}
		lines = append(lines, line)
	}
	return lines
}

// numberAfter is 0 if there is none.
func numberAfter(header, sign string) int {
	_, after, _ := strings.Cut(header, sign)
	number, _ := strconv.Atoi(after[:len(after)-len(strings.TrimLeft(after, "0123456789"))])
	return number
}

// askedLines shows what an edit adds and removes as a diff. No line of any call is left out.
func askedLines(a drover.Approval) (lines []diffLine) {
	for line := range strings.SplitSeq(a.Detail, "\n") {
		kind := map[string]lineKind{"+": addedLine, "-": removedLine}[line[:min(len(line), 1)]]
		if kind == "" || a.Question || a.Tool.Kind == drover.ToolExecute {
			kind = sameLine
		}
		lines = append(lines, diffLine{Kind: kind, Text: line})
	}
	return lines
}
