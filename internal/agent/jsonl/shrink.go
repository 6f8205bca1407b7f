package jsonl

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"hash"
	"io"
	"unicode/utf8"
)

// A shrinker copies one JSON value and leaves out what does not fit. A method
// that returns a bool returns false if the input is not JSON.
type shrinker struct {
	limits
	in  *bufio.Reader
	out bytes.Buffer

	digest  hash.Hash
	scratch [utf8.UTFMax]byte
}

// shrink returns a bounded copy of the one JSON value in r.
func shrink(r io.Reader, l limits) (shrunk []byte, ok bool) {
	s := shrinker{limits: l, in: bufio.NewReaderSize(r, l.buffer), digest: sha256.New()}
	s.out.Grow(2 * l.longString)
	if s.peek() == '{' {
		ok = s.topObject()
	} else {
		ok = s.value(l.full)
	}
	s.peek()
	return s.out.Bytes(), ok && len(s.window()) == 0
}

// topObject copies the outermost object, whose last members may say what the
// line is. It makes room for them by forgetting members from its middle.
func (s *shrinker) topObject() bool {
	s.accept('{')
	if s.accept('}') {
		return true
	}
	// Two runs of members, which begin at these offsets, follow the full part.
	var older, newer int
	for s.member(s.full) {
		if !s.accept(',') {
			return s.accept('}')
		}
		switch size := s.out.Len(); {
		case size < s.full:
		case older == 0:
			older, newer = size, size
		case size-newer >= s.tail:
			run := s.out.Bytes()[newer:]
			s.out.Truncate(older)
			s.out.Write(run)
			newer = s.out.Len()
		}
	}
	return false
}

// value copies a value, whose parts may take the output up to ceiling.
func (s *shrinker) value(ceiling int) bool {
	switch s.peek() {
	case '"':
		return s.string()
	case '[':
		return s.container('[', ']', s.value, ceiling)
	case '{':
		return s.container('{', '}', s.member, ceiling)
	default:
		return s.literal()
	}
}

func (s *shrinker) member(ceiling int) bool {
	return s.peek() == '"' && s.string() && s.accept(':') && s.value(ceiling)
}

// container copies the parts of an array or object while they fit. Each level
// of nesting has less room than the one around it, which bounds the recursion.
func (s *shrinker) container(opener, closer byte, part func(ceiling int) bool, ceiling int) bool {
	s.accept(opener)
	if s.accept(closer) {
		return true
	}
	ceiling -= min(s.reserve, max(0, ceiling-s.out.Len())/2)
	kept := s.out.Len()
	for s.out.Len() < ceiling {
		if !part(ceiling) {
			return false
		}
		kept = s.out.Len()
		if !s.accept(',') {
			return s.accept(closer)
		}
	}
	s.out.Truncate(kept)
	s.skipToCloser()
	return s.accept(closer)
}

// skipToCloser discards the rest of the current array or object. It follows
// only strings and brackets, so it needs no memory however deep they nest.
func (s *shrinker) skipToCloser() {
	var depth int
	var quoted, escaped bool
	for window := s.window(); len(window) > 0; window = s.window() {
		for i, c := range window {
			switch {
			case escaped:
				escaped = false
			case c == '"':
				quoted = !quoted
			case quoted:
				escaped = c == '\\'
			case c == '[' || c == '{':
				depth++
			case c == ']' || c == '}':
				if depth--; depth < 0 {
					s.skip(i)
					return
				}
			}
		}
		s.skip(len(window))
	}
}

// literal copies true, false, null or a number. A number has no head that
// could stand for it, so one that is too long becomes null.
func (s *shrinker) literal() bool {
	start, length := s.out.Len(), 0
	for window := s.window(); len(window) > 0; window = s.window() {
		n := bytes.IndexAny(window, ",]} \t\r")
		if n == 0 {
			break
		}
		if n < 0 {
			n = len(window)
		}
		if length += n; length <= s.shortString {
			s.out.Write(window[:n])
		} else if len(bytes.Trim(window[:n], "0123456789+-.eE")) > 0 {
			return false
		}
		s.skip(n)
	}
	if length > s.shortString {
		s.out.Truncate(start)
		s.out.WriteString("null")
	}
	return json.Valid(s.out.Bytes()[start:])
}

// accept copies c if it comes next.
func (s *shrinker) accept(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.out.WriteByte(c)
	s.skip(1)
	return true
}

// peek skips white space and returns the byte after it, or 0 at the end.
func (s *shrinker) peek() byte {
	for window := s.window(); len(window) > 0; window = s.window() {
		for i, c := range window {
			if c != ' ' && c != '\t' && c != '\r' {
				s.skip(i)
				return c
			}
		}
		s.skip(len(window))
	}
	return 0
}

// window returns the input that is at hand, which holds at least one whole
// character however it is written, unless the input ends first.
func (s *shrinker) window() []byte {
	window, _ := s.in.Peek(max(s.in.Buffered(), 2*unicodeEscape))
	return window
}

func (s *shrinker) skip(n int) { _, _ = s.in.Discard(n) }
