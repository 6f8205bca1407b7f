package cli

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A row is cells and the notes that go under them, all safe to show.
type row struct{ cells, notes []string }

func heading(out *stream, titles ...string) row {
	var r row
	for _, title := range titles {
		r.cells = append(r.cells, out.paint(quiet, title))
	}
	return r
}

func (s *stream) table(rows []row) {
	for _, line := range s.lineUp(rows) {
		s.line(line)
	}
}

// lineUp lines up the cells. The last column gives way to the terminal's width.
// Notes never do, since they hold the commands that a person needs.
func (s *stream) lineUp(rows []row) []string { return s.lineUpWithin(rows, s.width()) }

// lineUpWithin cuts no line if limit is 0.
func (s *stream) lineUpWithin(rows []row, limit int) (lines []string) {
	widths := map[int]int{}
	for _, r := range rows {
		for i, cell := range r.cells {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	for _, r := range rows {
		var line strings.Builder
		for i, cell := range r.cells {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
		}
		lines = append(lines, fit(strings.TrimRight(line.String(), " "), limit))
		for _, note := range r.notes {
			lines = append(lines, "  "+s.paint(quiet, "└ ")+note)
		}
	}
	return lines
}

func fit(line string, width int) string {
	if width == 0 {
		return line
	}
	return ansi.Truncate(line, width-1, "…")
}
