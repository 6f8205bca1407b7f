package loop

import "strings"

// A word is one argument or operator of a command, without its quotes.
type word struct {
	text     string
	operator bool
}

// live goes before a character that the shell would expand, so that *.go and '*.go' stay apart.
const live = 0

// split reads one line of shell, without its comments. It gives up on anything
// in which spacing or quotes may matter: several lines, substitutions, an open quote.
// A full parser would cost more than all the rest of a call's check.
// The words are appended to room, which can then stay on the stack.
func split(command string, room []word) (words []word, ok bool) {
	if strings.Contains(command, "$(") || strings.Contains(command, "$'") || strings.Contains(command, "`") {
		return nil, false
	}
	words = room
	ended := false
	for i := 0; i < len(command); {
		switch c := command[i]; {
		case isSpace(c):
			ended = ended || c == '\n' && len(words) > 0
			i++
		case strings.HasPrefix(command[i:], "\\\n"):
			i += 2
		case c == '#':
			i = skip(command, i, func(c byte) bool { return c != '\n' })
		case ended:
			return nil, false
		case isOperator(c), isDigit(c) && at(command, i+1) == '>':
			end := skip(command, i+1, isOperator)
			words, i = append(words, word{text: command[i:end], operator: true}), end
		default:
			var text string
			if text, i, ok = argument(command, i); !ok {
				return nil, false
			}
			words = append(words, word{text: text})
		}
	}
	return words, true
}

func argument(command string, start int) (text string, end int, ok bool) {
	i := skip(command, start, isPlain)
	if endsWord(command, i) {
		return command[start:i], i, true
	}
	out := append(make([]byte, 0, 64), command[start:i]...)
	var quote byte
	for ; i < len(command) && (quote != 0 || !endsWord(command, i)); i++ {
		switch c := command[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
			out = append(out, c)
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == '\\' && (quote == 0 || strings.IndexByte(`"\$`, at(command, i+1)) >= 0):
			i++
			out = append(out, at(command, i))
		case c == '$':
			// Outside quotes, the value is split too.
			out = append(out, live, quote, c)
		case quote == 0 && !isPlain(c):
			out = append(out, live, c)
		default:
			out = append(out, c)
		}
	}
	return string(out), i, quote == 0
}

func endsWord(s string, i int) bool { return i >= len(s) || isSpace(s[i]) || isOperator(s[i]) }

func isOperator(c byte) bool {
	return c == '|' || c == '&' || c == ';' || c == '<' || c == '>' || c == '(' || c == ')'
}

// isPlain reports whether a character means the same in and out of quotes.
func isPlain(c byte) bool {
	return isAlnum(c) || c >= 0x80 || strings.IndexByte("/.-_=:,+@%^#", c) >= 0
}
