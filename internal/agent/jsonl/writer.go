package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"sync"
)

// ErrClosed is the error of a line that [Writer.Close] kept from being written.
var ErrClosed = errors.New("the agent's input is closed")

// A Writer writes JSON lines in order, on a goroutine that exists only while
// lines wait. Its methods may be called from any goroutine.
type Writer struct {
	out io.Writer

	mu      sync.Mutex
	queue   []outgoing
	writing bool
	// err fails every further line: after half a line, none would make sense.
	err error
}

type outgoing struct {
	line []byte
	err  error
	done func(written int, err error)
}

// NewWriter returns a Writer to w.
func NewWriter(w io.Writer) *Writer { return &Writer{out: w} }

// Send marshals value and queues it as one line. It never blocks.
//
// Unless it is nil, done is called exactly once, in the order of the lines and
// on another goroutine, so the caller may hold a lock that done takes. If
// written is 0, no part of the line can have reached the agent.
func (w *Writer) Send(value any, done func(written int, err error)) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = append(w.queue, outgoing{line: line.Bytes(), err: err, done: done})
	if !w.writing {
		w.writing = true
		go w.flush()
	}
}

// Close fails every line whose writing has not begun, now or later, with
// [ErrClosed]. It does not block and does not close the underlying writer,
// which is what ends a write that is stuck.
func (w *Writer) Close() { w.fail(ErrClosed) }

func (w *Writer) fail(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.err = err
	}
}

func (w *Writer) flush() {
	for next, ok := w.take(); ok; next, ok = w.take() {
		written := 0
		if next.err == nil {
			if written, next.err = w.out.Write(next.line); next.err != nil {
				w.fail(next.err)
			}
		}
		if next.done != nil {
			next.done(written, next.err)
		}
	}
}

func (w *Writer) take() (next outgoing, ok bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.queue) == 0 {
		w.queue, w.writing = nil, false
		return outgoing{}, false
	}
	next, w.queue[0] = w.queue[0], outgoing{}
	w.queue = w.queue[1:]
	if next.err == nil {
		next.err = w.err
	}
	return next, true
}
