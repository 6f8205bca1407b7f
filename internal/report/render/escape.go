package render

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/drover-sh/drover/internal/sys/text"
)

// Untrusted text keeps its code spans, code blocks and line breaks, which are
// written anew. All its other markup shows as it was typed.

var (
	// GitHub finds these after it has undone any escapes, but never in code.
	linkedWord = lazyRegexp(`(?i)@.|#\d|gh-\d|://|www\.|/(issues|pull|discussions)/\d`)
	// An underscore inside a word is no markup, and reads better bare.
	markup = lazyRegexp("[[:alnum:]](_[[:alnum:]]+)+|[\\\\`*_\\[\\]<&~|#$]")
	// These begin a list, a quote, a heading's rule, a table's, or a bot's command.
	blockStart = lazyRegexp(`^(\d*)([-+=>:/]|[.)](?: |$))`)
	fenceLine  = lazyRegexp("^(```+)[^`]*$|^(~~~+)")
	backticks  = lazyRegexp("`+")
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// prose returns s as one line of Markdown. It must not touch other code.
func prose(s string) string {
	var line strings.Builder
	afterCode := false
	write := func(piece string, isCode bool) {
		if isCode && afterCode { // Their backticks would run together.
			line.WriteByte(' ')
		}
		if piece != "" {
			line.WriteString(piece)
			afterCode = isCode
		}
	}
	for i, part := range splitSpans(text.OneLine(s)) {
		if i%2 == 1 {
			write(code(part), true)
			continue
		}
		for word := range strings.SplitAfterSeq(part, " ") {
			core := strings.TrimRight(strings.TrimLeft(word, `("'`), ` .,;:!?)"'`)
			if !linkedWord().MatchString(word) || core == "@" {
				write(escape(word), false)
				continue
			}
			before, after, _ := strings.Cut(word, core)
			write(before, false)
			write(code(core), true)
			write(after, false)
		}
	}
	return blockStart().ReplaceAllString(line.String(), `$1\$2`)
}

func escape(word string) string {
	return markup().ReplaceAllStringFunc(word, func(match string) string {
		switch {
		case match == "<":
			return "&lt;"
		case len(match) > 1:
			return match
		}
		return `\` + match
	})
}

// splitSpans returns text and the insides of code spans in turn, text first.
func splitSpans(line string) []string {
	runs := backticks().FindAllStringIndex(line, -1)
	closer, latest := make([]int, len(runs)), map[int]int{}
	for i, run := range slices.Backward(runs) {
		length := run[1] - run[0]
		closer[i], latest[length] = latest[length], i
	}
	var parts []string
	done := 0
	for i, run := range runs {
		if end := runs[closer[i]]; run[0] >= done && closer[i] > 0 {
			parts = append(parts, line[done:run[0]], line[run[1]:end[0]])
			done = end[1]
		}
	}
	return append(parts, line[done:])
}

// code returns s as a code span, or nothing if it is blank.
func code(s string) string {
	if s = withoutMarkers(text.OneLine(s)); s == "" {
		return ""
	}
	ticks := longerRun(s, 1)
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

func codeBlock(s string) string {
	s = withoutMarkers(text.Printable(s))
	fence := longerRun(s, 3)
	return fence + "\n" + s + "\n" + fence
}

// withoutMarkers is for code, which has no escapes. A comment there would show,
// but programs look for their markers in the source.
func withoutMarkers(s string) string { return strings.ReplaceAll(s, "<!--", "<! --") }

// longerRun returns more backticks than s has in a row.
func longerRun(s string, least int) string {
	for _, run := range backticks().FindAllString(s, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// passage returns a text of any length as paragraphs and code blocks. The lead is
// Markdown that begins the first paragraph. A code block loses its language,
// since some, such as "suggestion", make GitHub act.
func passage(lead, s string) string {
	var blocks document
	var lines []string
	fence := ""
	endBlock := func() {
		if fence != "" {
			blocks.add(codeBlock(strings.Join(lines, "\n")))
		} else {
			blocks.add(strings.TrimSpace(lead + " " + strings.Join(lines, "  \n")))
		}
		lead, lines, fence = "", nil, ""
	}
	for line := range strings.SplitSeq(strings.TrimSpace(text.Printable(s)), "\n") {
		trimmed := strings.TrimSpace(line)
		switch opening := fenceLine().FindStringSubmatch(trimmed); {
		case fence != "" && strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, fence[:1]) == "":
			endBlock()
		case fence != "":
			lines = append(lines, line)
		case opening != nil:
			endBlock()
			fence = opening[1] + opening[2]
		case trimmed == "":
			endBlock()
		default:
			lines = append(lines, prose(line))
		}
	}
	endBlock()
	return blocks.String()
}

func quoted(markdown string) string {
	return strings.ReplaceAll("> "+strings.ReplaceAll(markdown, "\n", "\n> "), "\n> \n", "\n>\n")
}
