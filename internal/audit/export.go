package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errNotText = errors.New("this is binary data, or UTF-16 without a byte order mark; save it as UTF-8 text")

// A savedEvent is one JSON value of an export, which may have been indented.
type savedEvent struct {
	line int
	data json.RawMessage
}

func (e savedEvent) lastLine() int { return e.line + newlines(e.data) }

// readExport takes UTF-8, or UTF-16 with a byte order mark. An error is the last
// value. Bytes that are damaged further on are left for the hash to find.
func readExport(export io.Reader) iter.Seq2[savedEvent, error] {
	return func(yield func(savedEvent, error) bool) {
		decoded := bufio.NewReader(transform.NewReader(export, unicode.BOMOverride(transform.Nop)))
		if start, _ := decoded.Peek(2); bytes.Contains(start, []byte{0}) {
			yield(savedEvent{}, errNotText)
			return
		}
		counter := &lineCounter{in: decoded}
		values := json.NewDecoder(counter)
		for {
			values.More() // This reads as far as the start of the next value.
			ahead, _ := io.ReadAll(values.Buffered())
			event := savedEvent{line: 1 + counter.newlines - newlines(bytes.TrimLeft(ahead, " \t\r\n"))}
			err := values.Decode(&event.data)
			if errors.Is(err, io.EOF) {
				return
			}
			if _, malformed := errors.AsType[*json.SyntaxError](err); malformed || errors.Is(err, io.ErrUnexpectedEOF) {
				err = fault(BadEvent, event.line, "this event was changed or cut off (%v)", err)
			}
			if !yield(event, err) || err != nil {
				return
			}
		}
	}
}

type lineCounter struct {
	in       io.Reader
	newlines int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.in.Read(p)
	c.newlines += newlines(p[:n])
	return n, err
}

func newlines(data []byte) int { return bytes.Count(data, []byte{'\n'}) }
