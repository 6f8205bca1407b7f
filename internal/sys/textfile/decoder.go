package textfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = '\ufeff'

var errMalformed = errors.New("malformed character")

// A decoder reads one character at a time. Unlike those of x/text, it reports
// a malformed character and does not replace it.
type decoder struct {
	in       *bufio.Reader
	encoding string
	order    binary.ByteOrder
	next     func() (rune, error)
	buf      [4]byte
}

// newDecoder picks the encoding by the byte order mark, which it leaves unread.
func newDecoder(r io.Reader) (*decoder, error) {
	head, err := io.ReadAll(io.LimitReader(r, 4))
	if err != nil {
		return nil, err
	}
	whole := io.Reader(bytes.NewReader(head))
	if len(head) == 4 { // A terminal would block if it were read past its end.
		whole = io.MultiReader(whole, r)
	}

	d := &decoder{in: bufio.NewReader(whole)}
	d.encoding, d.next = "UTF-8", d.nextUTF8
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		switch {
		case len(head) == 4 && order.Uint32(head) == byteOrderMark:
			d.encoding, d.order, d.next = "UTF-32", order, d.nextUTF32
		case len(head) >= 2 && order.Uint16(head) == byteOrderMark:
			d.encoding, d.order, d.next = "UTF-16", order, d.nextUTF16
		}
	}
	return d, nil
}

func (d *decoder) nextUTF8() (rune, error) {
	c, size, err := d.in.ReadRune()
	if c == utf8.RuneError && size == 1 {
		return 0, errMalformed
	}
	return c, err
}

func (d *decoder) nextUTF16() (rune, error) {
	if err := d.fill(2); err != nil {
		return 0, err
	}
	first := rune(d.order.Uint16(d.buf[:]))
	if !utf16.IsSurrogate(first) {
		return first, nil
	}
	if err := d.fill(2); errors.Is(err, io.EOF) {
		return 0, errMalformed
	} else if err != nil {
		return 0, err
	}
	c := utf16.DecodeRune(first, rune(d.order.Uint16(d.buf[:])))
	if c == utf8.RuneError {
		return 0, errMalformed
	}
	return c, nil
}

func (d *decoder) nextUTF32() (rune, error) {
	if err := d.fill(4); err != nil {
		return 0, err
	}
	c := rune(d.order.Uint32(d.buf[:]))
	if !utf8.ValidRune(c) {
		return 0, errMalformed
	}
	return c, nil
}

// fill reads a code unit of size bytes into buf.
func (d *decoder) fill(size int) error {
	n, err := io.ReadFull(d.in, d.buf[:size])
	if n > 0 && errors.Is(err, io.ErrUnexpectedEOF) {
		return errMalformed
	}
	return err
}
