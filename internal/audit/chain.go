// Package audit turns journal events into a hash chain of OCSF events, signs
// receipts for it, and checks the one against the other. It reads no clock,
// file or socket.
package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/gowebpki/jcs"

	"github.com/drover-sh/drover"
)

// genesis stands in for the hash before the first event.
const genesis = "0000000000000000000000000000000000000000000000000000000000000000"

// A Head is the end of a chain. Its zero value is that of an empty one.
type Head struct {
	Length int64
	Hash   string
}

func (h Head) hash() string { return cmp.Or(h.Hash, genesis) }

// Append returns the line of an event that the trail [Keeps], and the new head.
func (h Head) Append(event drover.Event) (line string, next Head, err error) {
	r := translate(event)
	r.Metadata.Sequence, r.Unmapped.PrevHash = h.Length+1, h.hash()
	covered, err := r.canonical()
	if err != nil {
		return "", h, err
	}
	next = Head{r.Metadata.Sequence, hash(covered)}
	return lineOf(covered, next.Hash), next, nil
}

func lineOf(covered []byte, hash string) string {
	// Only a key has a bare quote before and after it, and this one comes once.
	const before = `"prev_hash":`
	return strings.Replace(ASCII(covered), before, `"hash":"`+hash+`",`+before, 1)
}

// canonical is the RFC 8785 form. Its fields being sorted, that is what
// encoding/json writes, unless a string needs an escape or a number is not exact as a float.
func (r *record) canonical() ([]byte, error) {
	data, err := json.Marshal(r)
	inexact := func(n int64) bool { return n > 1<<53 || n < -1<<53 }
	u := cmp.Or(r.Unmapped.Usage, &usage{})
	if err == nil && (bytes.IndexByte(data, '\\') >= 0 || inexact(u.Tokens) || inexact(u.CostMicroUSD) || inexact(u.ToolCalls)) {
		return jcs.Transform(data)
	}
	return data, err
}

// canonical returns a value's RFC 8785 form.
func canonical(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return jcs.Transform(data)
}

// ASCII escapes every other character of some JSON, which changes no value. The
// result commands no terminal, and survives a shell that guesses a code page.
func ASCII(data []byte) string {
	if !slices.ContainsFunc(data, func(b byte) bool { return b >= unicode.MaxASCII }) {
		return string(data)
	}
	escaped := make([]byte, 0, len(data))
	for _, r := range string(data) {
		if r < unicode.MaxASCII {
			escaped = append(escaped, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return string(escaped)
}

// An object is JSON whose members are kept as they are, known or not.
type object map[string]json.RawMessage

// parseObject also refuses what readers disagree on, such as a repeated key.
// The members that it returns are in their RFC 8785 form.
func parseObject(data []byte) (object, error) {
	data, err := jcs.Transform(data)
	if err != nil {
		return nil, err
	}
	var members object
	if json.Unmarshal(data, &members) != nil || members == nil {
		return nil, errors.New("not a JSON object")
	}
	return members, nil
}

// member returns the zero value for one that is missing or of another type.
func member[T any](o object, name string) T {
	var value T
	_ = json.Unmarshal(o[name], &value)
	return value
}
