// Package textfile reads prompt and config files, so that the same text
// results whichever editor or system saved them.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"
)

// ErrTooLarge means that a text is longer than the limit given to [Read].
var ErrTooLarge = errors.New("the text is too large")

// An EncodingError means that the bytes cannot be read as text without a guess.
type EncodingError struct {
	Line int
	// Advice names the cause and the next step.
	Advice string
}

func (e *EncodingError) Error() string {
	return fmt.Sprintf("line %d: %s", e.Line, e.Advice)
}

const notText = "this is binary data, or UTF-16 without a byte order mark; save it as UTF-8 text"

// maxFinalNewlines is how far newlines may run past the limit. They do not
// count if the text ends there, but an endless stream of them must stop.
const maxFinalNewlines = 4096

// Decode returns data as UTF-8 text with "\n" between lines, no byte order
// mark and no final newline. It takes UTF-8, and UTF-16 or UTF-32 with a byte
// order mark. Anything else is an [*EncodingError].
func Decode(data []byte) (string, error) {
	return Read(bytes.NewReader(data), math.MaxInt)
}

// Read is [Decode] for a stream. It stops reading soon after the decoded text
// passes limit bytes, with an error that wraps [ErrTooLarge].
func Read(r io.Reader, limit int) (string, error) {
	in, err := newDecoder(r)
	if err != nil {
		return "", err
	}
	var out builder
	for {
		c, err := in.next()
		switch {
		case errors.Is(err, io.EOF):
			return out.finish()
		case errors.Is(err, errMalformed):
			return "", &EncodingError{out.line(), "this is not valid " + in.encoding + " text; save it as UTF-8"}
		case err != nil:
			return "", err
		case c == 0:
			return "", &EncodingError{out.line(), notText}
		}
		out.add(c)
		if excess := out.text.Len() - limit; excess > 0 && (c != '\n' && c != '\r' || excess > maxFinalNewlines) {
			return "", fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)
		}
	}
}

// A builder collects characters into text with plain line ends.
type builder struct {
	text     strings.Builder
	started  bool
	afterCR  bool
	controls int
}

func (b *builder) add(c rune) {
	switch {
	case c == byteOrderMark && !b.started, c == '\n' && b.afterCR:
	case c == '\r':
		b.text.WriteByte('\n')
	default:
		b.text.WriteRune(c)
	}
	b.started, b.afterCR = true, c == '\r'
	if isStrayControl(c) {
		b.controls++
	}
}

func (b *builder) line() int { return lineAfter(b.text.String()) }

// finish refuses text that is thick with control characters. A pasted log has
// a few, but unmarked UTF-16 in Cyrillic or Arabic has one in each letter, and
// is valid UTF-8 by accident.
func (b *builder) finish() (string, error) {
	text := strings.TrimRight(b.text.String(), "\n")
	if b.controls > 1 && b.controls*3 > utf8.RuneCountInString(text) {
		return "", &EncodingError{lineAfter(text[:strings.IndexFunc(text, isStrayControl)]), notText}
	}
	return text, nil
}

func lineAfter(text string) int { return strings.Count(text, "\n") + 1 }

// isStrayControl is false for the controls that terminal output is made of.
func isStrayControl(c rune) bool {
	return c < ' ' && !strings.ContainsRune("\a\b\t\n\v\f\r\x1b", c)
}
