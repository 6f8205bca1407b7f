// Package textfile reads prompt and config files, so that the same text
// results whichever editor or system saved them.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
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

// slack is the room that a byte order mark and final newlines get beyond a limit.
const slack = 1024

// Decode returns data as UTF-8 text with "\n" between lines, no byte order
// mark and no final newline. It takes UTF-8, and UTF-16 or UTF-32 with a byte
// order mark. Anything else is an [*EncodingError].
func Decode(data []byte) (string, error) {
	decoder, bits := unicode.BOMOverride(transform.Nop), unitBits(data)
	if bits == 32 {
		decoder = utf32.UTF32(utf32.BigEndian, utf32.ExpectBOM).NewDecoder()
	}
	decoded, _, err := transform.Bytes(decoder, data)
	if err != nil {
		return "", err
	}
	text := strings.TrimRight(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded)), "\n")

	// The decoders put U+FFFD in place of damage, so one that the file does not spell out is damage.
	replaced := bits > 8 && !bytes.Contains(data, []byte{0xff, 0xfd}) && !bytes.Contains(data, []byte{0xfd, 0xff})
	controls := 0
	for i, c := range text {
		switch {
		case c == utf8.RuneError && (replaced || !strings.HasPrefix(text[i:], "\ufffd")):
			return "", &EncodingError{lineAfter(text[:i]), fmt.Sprintf("this is not valid UTF-%d text; save it as UTF-8", bits)}
		case c == 0:
			return "", &EncodingError{lineAfter(text[:i]), notText}
		case isStrayControl(c):
			controls++
		}
	}
	// A pasted log has a few control characters. Unmarked UTF-16 in Cyrillic or Arabic
	// has one in each letter, and is valid UTF-8 by accident.
	if controls > 1 && controls*3 > utf8.RuneCountInString(text) {
		return "", &EncodingError{lineAfter(text[:strings.IndexFunc(text, isStrayControl)]), notText}
	}
	return text, nil
}

// unitBits is the size of a code unit, going by the byte order mark.
func unitBits(data []byte) int {
	switch start := string(data[:min(len(data), 4)]); {
	case start == "\xff\xfe\x00\x00", start == "\x00\x00\xfe\xff":
		return 32
	case strings.HasPrefix(start, "\xff\xfe"), strings.HasPrefix(start, "\xfe\xff"):
		return 16
	}
	return 8
}

// Read is [Decode] for a stream, which may be endless. If the text is longer
// than limit bytes, the error wraps [ErrTooLarge].
func Read(r io.Reader, limit int) (string, error) {
	most := 2*limit + slack // A line end takes up to two code units.
	data, err := io.ReadAll(io.LimitReader(r, int64(most)))
	if err == nil && len(data) == most {
		most *= unitBits(data) / 8
		data, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(data), r), int64(most)))
	}
	if err != nil {
		return "", err
	}
	if len(data) < most {
		if text, err := Decode(data); len(text) <= limit {
			return text, err
		}
	}
	return "", fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)
}

func lineAfter(text string) int { return strings.Count(text, "\n") + 1 }

// isStrayControl is false for the controls that terminal output is made of.
func isStrayControl(c rune) bool {
	return c < ' ' && !strings.ContainsRune("\a\b\t\n\v\f\r\x1b", c)
}
