// Package jsonl reads an agent's JSON lines in bounded memory, and writes
// lines to it without blocking.
package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// MaxLine is the most bytes that [Reader.Next] returns.
const MaxLine = 8 << 20

// limits are sizes in bytes of encoded JSON.
type limits struct {
	// buffer is all that a reader holds between lines.
	buffer int
	// longString is the longest string that is kept whole. A longer one keeps
	// up to a quarter of that. shortString takes over once a line is crowded.
	longString, shortString, crowded int
	// full is the size of a line at which elements and members are dropped.
	full int
	// reserve is the room that an array or object leaves for what follows it.
	reserve int
	// tail is how much of its end a top-level object keeps after it is full.
	// It may hold twice that.
	tail int
}

func defaultLimits() limits {
	return limits{
		buffer:      64 << 10,
		longString:  1 << 20,
		shortString: 4 << 10,
		crowded:     5 << 20,
		full:        7 << 20,
		reserve:     32 << 10,
		tail:        256 << 10,
	}
}

// A Reader splits a stream into lines, and shrinks those that are huge.
type Reader struct {
	in     *bufio.Reader
	limits limits
	// midLine is set while the stream stands inside a line.
	midLine bool
	err     error
}

// NewReader returns a Reader of r.
func NewReader(r io.Reader) *Reader { return newReader(r, defaultLimits()) }

func newReader(r io.Reader, l limits) *Reader {
	return &Reader{in: bufio.NewReaderSize(r, l.buffer), limits: l}
}

// Next returns the next line that is not blank, without its line ending. The
// bytes are valid until the next call. A last line needs no newline, and is
// followed by io.EOF or the stream's own error.
//
// A line of up to 1 MiB comes back as it is. In a longer one, each string
// that takes more than 1 MiB is replaced by its head and a [text.CutMark] of
// the decoded string. As the line nears [MaxLine], shorter strings are cut
// too, and then further elements and members are dropped, though not the last
// members of a top-level object. Valid JSON stays valid. Of a long line that
// is not JSON only the start comes back.
func (r *Reader) Next() ([]byte, error) {
	for r.err == nil {
		line := r.chunk()
		if r.midLine {
			line = r.longLine(line)
		}
		if len(bytes.TrimSpace(line)) > 0 {
			return bytes.TrimSuffix(line, []byte("\r")), nil
		}
	}
	return nil, r.err
}

// chunk returns the stream up to the next newline or the end of the buffer.
func (r *Reader) chunk() []byte {
	chunk, err := r.in.ReadSlice('\n')
	if r.midLine = errors.Is(err, bufio.ErrBufferFull); !r.midLine {
		r.err = err
	}
	return bytes.TrimSuffix(chunk, []byte("\n"))
}

// longLine finishes a line that overflows the buffer. The reader keeps no
// reference to the result, so that one large line leaves no lasting cost.
func (r *Reader) longLine(first []byte) []byte {
	var line bytes.Buffer
	line.Write(first)
	for r.midLine && line.Len() <= r.limits.longString {
		line.Write(r.chunk())
	}
	if line.Len() <= r.limits.longString {
		return line.Bytes()
	}

	shrunk, ok := shrink(&restOfLine{reader: r, unread: line.Bytes()}, r.limits)
	for r.midLine {
		r.chunk()
	}
	if !ok {
		// No JSON value ends in an ellipsis, so this cannot pass for one.
		return append(line.Bytes()[:r.limits.shortString], "…"...)
	}
	return shrunk
}

// restOfLine is a stream that ends where the reader's current line does.
type restOfLine struct {
	reader *Reader
	unread []byte
}

func (l *restOfLine) Read(p []byte) (int, error) {
	for len(l.unread) == 0 {
		if !l.reader.midLine {
			return 0, io.EOF
		}
		l.unread = l.reader.chunk()
	}
	n := copy(p, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}
