package cli

import (
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
)

// maxPlainLine bounds the text that waits for its newline when nothing wraps it.
const maxPlainLine = 16 << 10

// A screen shows progress. Finished lines scroll by. On a terminal, the line of
// text that is still arriving and the status rows are redrawn below them.
// Anywhere else there are only finished lines. It is safe for concurrent use.
type screen struct {
	*stream

	mu      sync.Mutex
	partial string
	status  string
	// drawn is the number of live rows on the terminal.
	drawn int
}

func newScreen(out *stream) *screen { return &screen{stream: out} }

// line shows a finished line that is already safe.
func (s *screen) line(safe string) {
	s.redraw(func() string { return s.endText() + safe + "\n" })
}

// note shows a sentence of drover's own.
func (s *screen) note(sentence string) { s.line(s.paint(quiet, sentence)) }

// text shows the next piece of what an agent says.
func (s *screen) text(piece string) {
	s.redraw(func() string {
		all := s.partial + clean(piece)
		if width := s.width(); width > 0 {
			all = wrap(strings.ReplaceAll(all, "\t", "    "), width-1)
		} else if len(all) > maxPlainLine {
			all += "\n"
		}
		end := strings.LastIndexByte(all, '\n') + 1
		s.partial = all[end:]
		return all[:end]
	})
}

// wrap keeps the spaces at the end, which the next piece may need.
func wrap(all string, width int) string {
	words := strings.TrimRight(all, " ")
	return ansi.Wrap(words, width, "") + all[len(words):]
}

func (s *screen) setStatus(safe string) {
	s.redraw(func() string {
		s.status = safe
		return ""
	})
}

// finish leaves no live row behind.
func (s *screen) finish() {
	s.redraw(func() string {
		s.status = ""
		return s.endText()
	})
}

func (s *screen) endText() string {
	rest := s.partial
	if s.partial = ""; rest != "" {
		rest += "\n"
	}
	return rest
}

// redraw erases the live rows, writes the finished lines that change returns,
// and draws the live rows again, all in one write so that nothing flickers.
func (s *screen) redraw(change func() (finished string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var frame strings.Builder
	if s.drawn > 1 {
		frame.WriteString(ansi.CursorUp(s.drawn - 1))
	}
	if s.drawn > 0 {
		frame.WriteString("\r" + ansi.EraseScreenBelow)
	}
	frame.WriteString(change())

	var live []string
	for _, row := range append([]string{s.partial}, strings.Split(s.status, "\n")...) {
		if row != "" && s.terminal != nil {
			live = append(live, fit(row, s.width()))
		}
	}
	s.drawn = len(live)
	frame.WriteString(strings.Join(live, "\n"))
	if frame.Len() > 0 {
		s.write(frame.String())
	}
}
