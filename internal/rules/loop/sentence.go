package loop

import "strings"

// A sentence is one of prose, or a line of anything else.
type sentence struct {
	hash hash
	// voiced is set if it is surely the agent talking: prose that is in the first person, opens a
	// paragraph or is deep inside one. Code, tables, lists and the lines of a log may repeat far longer.
	voiced bool
}

// A splitter cuts Markdown that comes a byte at a time into sentences.
type splitter struct {
	// fence is the length of the fence that opened the code block, and zero outside one.
	fence int
	// afterBlank is set when the line before this one was empty.
	afterBlank bool
	// tail is the latest bytes, the last one lowest.
	tail uint64

	line  line
	draft draft
}

type line struct {
	indent, size int
	// ticks is the length of the fence that starts the line.
	ticks     int
	marked    bool
	sentences int
}

// A draft is the sentence so far.
type draft struct {
	hash             hash
	letters, symbols int
	personal         bool
	// closed is set if the latest character could end it.
	closed bool
}

const minFence = 3

func (s *splitter) add(c byte) (next sentence, ok bool) {
	before := byte(s.tail)
	if !isAlnum(c) {
		s.draft.personal = s.draft.personal || s.endsWith("I") || s.endsWith("me") || s.endsWith("Let")
	}
	s.tail = s.tail<<8 | uint64(c)
	switch {
	case c == '\n':
		next, ok = s.cut()
		s.endLine()
	case !isSpace(c):
		s.line.add(c)
		s.draft.add(c)
		if s.endsWithWideStop() {
			s.draft.closed = true
			return s.cut()
		}
	case s.line.size == 0 && c == '\t':
		s.line.indent += 4
	case s.line.size == 0:
		s.line.indent++
	case s.draft.closed && before != ':':
		return s.cut()
	}
	return next, ok
}

// endsWith reports whether the text so far ends with a short whole word.
func (s *splitter) endsWith(word string) bool {
	tail := s.tail
	for i := len(word) - 1; i >= 0; i-- {
		if byte(tail) != word[i] {
			return false
		}
		tail >>= 8
	}
	return !isAlnum(byte(tail))
}

// endsWithWideStop knows 。！ and ？, which no space follows.
func (s *splitter) endsWithWideStop() bool {
	last := s.tail & 0xffffff
	return last == 0xe38082 || last == 0xefbc81 || last == 0xefbc9f
}

func (l *line) add(c byte) {
	if l.size == 0 {
		// Bytes from 0xe2 start bullets, arrows and box lines, and those from 0xf0 start emoji.
		l.marked = l.indent > 1 || !isLetter(c) && (c < 0x80 || c == 0xe2 || c >= 0xf0)
	}
	if l.ticks == l.size && (c == '`' || c == '~') {
		l.ticks++
	}
	l.size++
}

func (d *draft) add(c byte) {
	d.closed = strings.IndexByte(".!?:", c) >= 0
	if d.closed || c == ',' {
		return
	}
	d.hash = d.hash.char(lower(c))
	if isLetter(c) || c >= 0x80 {
		d.letters++
	} else {
		d.symbols++
	}
}

func (s *splitter) cut() (sentence, bool) {
	d := s.draft
	s.draft = draft{}
	if d.letters+d.symbols == 0 {
		return sentence{}, false
	}
	s.line.sentences++
	prose := s.fence == 0 && !s.line.marked && d.closed && d.letters >= max(10, 4*d.symbols)
	return sentence{hash: d.hash, voiced: prose && (d.personal || s.afterBlank || s.line.sentences > 3)}, true
}

func (s *splitter) endLine() {
	switch {
	case s.fence == 0 && s.line.ticks >= minFence:
		s.fence = s.line.ticks
	case s.line.ticks >= s.fence && s.line.ticks == s.line.size:
		s.fence = 0
	}
	s.afterBlank, s.line = s.line.size == 0, line{}
}
