package diff

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	// minRoom is what a part holds besides a header, however small the limit is.
	minRoom = 256
	// rangeBytes is enough for the numbers that start a hunk.
	rangeBytes = 48
	// continued follows each piece of a line but the last.
	continued = "\n\\ This line continues in the next hunk\n"
)

// Split cuts the patch into parts of at most limit bytes: between files, or else
// between hunks, lines or characters. Each part is a patch with its files' headers
// and true line numbers, and nothing is left out. A part is larger only if limit
// leaves less than 256 bytes beside a header.
func (d Diff) Split(limit int) []string {
	var units []string
	for _, s := range d.sections {
		units = append(units, s.split(limit)...)
	}
	return pack("", units, limit)
}

// pack joins neighbours as long as they fit in room, and starts each result with header.
func pack(header string, pieces []string, room int) (packs []string) {
	for len(pieces) > 0 {
		n, size := 1, len(pieces[0])
		for ; n < len(pieces) && size+len(pieces[n]) <= room; n++ {
			size += len(pieces[n])
		}
		packs, pieces = append(packs, header+strings.Join(pieces[:n], "")), pieces[n:]
	}
	return packs
}

func (s section) split(limit int) []string {
	room := max(limit, len(s.header)+minRoom) - len(s.header)
	switch {
	case len(s.text)-len(s.header) <= room:
		return []string{s.text}
	case s.header == "":
		return chop(s.text, room)
	}
	var hunks []string
	for _, h := range s.hunks {
		hunks = append(hunks, h.split(room)...)
	}
	return pack(s.header, hunks, room)
}

// split returns hunks of at most room bytes each.
func (h hunk) split(room int) (hunks []string) {
	if len(h.text) <= room || h.body == "" {
		return []string{h.text}
	}
	room = max(room-rangeBytes-len(h.heading), minRoom/4)
	for _, body := range pack("", linesWithNotes(h.body), room) {
		var oldLines, newLines int
		for line := range strings.Lines(body) {
			inOld, inNew := sides(line)
			oldLines, newLines = oldLines+inOld, newLines+inNew
		}
		start := fmt.Sprintf("@@ -%s +%s @@%s\n", span(h.old, oldLines), span(h.new, newLines), h.heading)
		for _, piece := range splitLine(body, room) {
			hunks = append(hunks, start+piece)
		}
		// Further down, the heading may name the wrong function.
		h.old, h.new, h.heading = h.old+oldLines, h.new+newLines, ""
	}
	return hunks
}

// linesWithNotes keeps a note such as "\ No newline at end of file" with its line.
func linesWithNotes(body string) (lines []string) {
	for line := range strings.Lines(body) {
		if last := len(lines) - 1; last >= 0 && line[0] == '\\' && strings.Count(lines[last], "\n") == 1 {
			lines[last] += line
		} else {
			lines = append(lines, line)
		}
	}
	return lines
}

// splitLine cuts a line that is longer than room, and gives each piece the line's sign.
func splitLine(line string, room int) []string {
	if len(line) <= room {
		return []string{line}
	}
	_, width := utf8.DecodeRuneInString(line)
	sign, content, end := line[:width], line[width:], ""
	if i := strings.IndexByte(content, '\n'); i >= 0 {
		content, end = content[:i], content[i:]
	}
	pieces := chop(content, room-width-len(continued))
	for i, piece := range pieces {
		if i < len(pieces)-1 {
			pieces[i] = sign + piece + continued
		} else {
			pieces[i] = sign + piece + end
		}
	}
	return pieces
}

// chop cuts text between characters, into at least one piece of at most size bytes.
func chop(text string, size int) (pieces []string) {
	for len(text) > size {
		end := size
		for end > size-utf8.UTFMax+1 && !utf8.RuneStart(text[end]) {
			end--
		}
		pieces, text = append(pieces, text[:end]), text[end:]
	}
	return append(pieces, text)
}

func span(first, lines int) string {
	if lines == 0 {
		first--
	}
	return fmt.Sprintf("%d,%d", first, lines)
}
