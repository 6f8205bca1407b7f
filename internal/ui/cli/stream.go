package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

// A tone is what a piece of output means. It is shown as a colour.
type tone = words.Tone

const (
	plain   = words.Plain
	quiet   = words.Quiet
	strong  = words.Strong
	good    = words.Good
	active  = words.Active
	warning = words.Warning
	bad     = words.Bad
)

var styles = map[tone]ansi.Style{
	quiet:   ansi.Style{}.Faint(),
	strong:  ansi.Style{}.Bold(),
	good:    ansi.Style{}.ForegroundColor(ansi.Green),
	active:  ansi.Style{}.ForegroundColor(ansi.Cyan),
	warning: ansi.Style{}.ForegroundColor(ansi.Yellow),
	bad:     ansi.Style{}.ForegroundColor(ansi.Red),
}

// A stream is stdout or stderr. It remembers its first write error.
type stream struct {
	w        io.Writer
	terminal *os.File
	colour   bool
	err      error
}

func newStream(w io.Writer) *stream {
	s := &stream{w: w}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		s.terminal, s.colour = file, os.Getenv("NO_COLOR") == ""
	}
	return s
}

// width is the terminal's, or 0 for no limit.
func (s *stream) width() int {
	if s.terminal == nil {
		return 0
	}
	if width, _, err := term.GetSize(int(s.terminal.Fd())); err == nil && width >= 2 {
		return width
	}
	return 80
}

// paint is the only source of colour, and makes what it is given safe first.
func (s *stream) paint(t tone, phrase string) string {
	if phrase = clean(phrase); !s.colour || t == plain || phrase == "" {
		return phrase
	}
	return styles[t].Styled(phrase)
}

func (s *stream) paintAs(phrase string, t tone) string { return s.paint(t, phrase) }

func clean(phrase string) string { return text.Printable(phrase) }

func (s *stream) write(data string) {
	if s.err == nil {
		_, s.err = io.WriteString(s.w, data)
	}
}

// line writes text that is already safe.
func (s *stream) line(safe string) { s.write(safe + "\n") }

// say writes one line of text from anywhere.
func (s *stream) say(format string, args ...any) { s.line(clean(fmt.Sprintf(format, args...))) }

// json writes a value on one line. It escapes what a terminal would obey and
// encoding/json lets through, which changes no value.
func (s *stream) json(value any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	var escaped strings.Builder
	for _, r := range encoded.String() {
		if text.IsUnsafe(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	s.write(escaped.String())
	return s.err
}
