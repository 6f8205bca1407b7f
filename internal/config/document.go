package config

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/sys/textfile"
)

// parseDocument returns the root table. Decoding into a struct would not do:
// go-toml then ignores letter case, and keeps no lines for later checks.
func parseDocument(data []byte) (entry, error) {
	decoded, err := textfile.Decode(data)
	if bad, ok := errors.AsType[*textfile.EncodingError](err); ok {
		return entry{}, &mistake{bad.Line, bad.Advice}
	} else if err != nil {
		return entry{}, err
	}
	source := []byte(decoded)
	values := map[string]any{}
	if err := toml.Unmarshal(source, &values); err != nil {
		return entry{}, syntaxMistake(decoded, err)
	}
	return entry{value: values, position: findPositions(source)}, nil
}

// A position is where a key first appears, with those of the keys inside it.
type position struct {
	source []byte
	offset int
	inner  map[string]*position
	// items are those of a list.
	items []*position
}

func (p *position) at(offset uint32) *position {
	return &position{source: p.source, offset: int(offset), inner: map[string]*position{}}
}

func (p *position) line() int { return bytes.Count(p.source[:p.offset], []byte("\n")) + 1 }

// findPositions takes valid TOML.
func findPositions(source []byte) *position {
	root := &position{source: source, inner: map[string]*position{}}
	current := root
	var parser unstable.Parser
	for parser.Reset(source); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			current.add(node)
		} else {
			current = root.add(node)
		}
	}
	return root
}

// add notes the keys of a header or an assignment, and returns the position of
// the key that it defines.
func (p *position) add(node *unstable.Node) *position {
	for parts := node.Key(); parts.Next(); {
		key, offset := string(parts.Node().Data), parts.Node().Raw.Offset
		if p.inner[key] == nil {
			p.inner[key] = p.at(offset)
		}
		if p = p.inner[key]; parts.IsLast() && node.Kind == unstable.ArrayTable {
			p.items = append(p.items, p.at(offset))
		}
		if len(p.items) > 0 { // A header goes on with the latest [[table]].
			p = p.items[len(p.items)-1]
		}
	}
	if node.Kind == unstable.KeyValue {
		p.addValue(node.Value())
	}
	return p
}

func (p *position) addValue(value *unstable.Node) {
	for children := value.Children(); children.Next(); {
		if child := children.Node(); value.Kind == unstable.InlineTable {
			p.add(child)
		} else {
			// A list in a list has no offset of its own.
			item := p.at(max(child.Raw.Offset, uint32(p.offset)))
			item.addValue(child)
			p.items = append(p.items, item)
		}
	}
}

func syntaxMistake(source string, err error) error {
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	row, column := bad.Position()
	line := strings.Split(source, "\n")[row-1]
	if len(bad.Key()) > 0 { // Only a key that is defined twice has one, and its sentence quotes nothing else.
		return &mistake{row, text.Line(strings.TrimPrefix(bad.Error(), "toml: "), 200) + "; keep only one"}
	}
	return &mistake{row, syntaxAdvice(line, min(column-1, len(line)))}
}

// syntaxAdvice goes by the line and the place at which the parser stopped. It quotes
// nothing from the line, which may hold a secret.
func syntaxAdvice(line string, at int) string {
	culprit, _ := utf8.DecodeRuneInString(line[at:])
	bare := withoutStrings(line)
	unclosed := strings.ContainsAny(bare, `"'`)
	switch {
	case strings.ContainsRune(curlyQuotes, culprit), unclosed && strings.ContainsAny(line, curlyQuotes):
		return `TOML does not take curly quotes; use straight ones (")`
	case isInvisible(culprit):
		return "this line has a no-break space or another invisible character; type it again with plain spaces"
	case culprit == '`':
		return "TOML does not take backticks; remove the code fence, or use straight quotes (\")"
	case unclosed:
		return "a string is not closed; add the missing quote"
	case strings.Contains(line, `\`) && strings.Contains(withoutStrings(line[:at]), `"`):
		return `a backslash starts an escape between double quotes; write \\ or use single quotes`
	case strings.HasPrefix(strings.TrimSpace(bare), "[") && !strings.Contains(bare, "]"):
		return "this is not valid TOML: expected ']' to close table name"
	}
	return `this is not valid TOML; write one key = value a line, with text and durations in quotes, as in stall = "10m"`
}

// withoutStrings leaves out a line's comment, and the strings that it closes.
func withoutStrings(line string) string {
	return regexp.MustCompile(`"(\\.|[^"\\])*"|'[^']*'|#.*`).ReplaceAllString(line, "")
}

const curlyQuotes = "“”„‟‘’‚‛«»"

func isInvisible(c rune) bool { return c != ' ' && unicode.In(c, unicode.Zs, unicode.Cf) }
