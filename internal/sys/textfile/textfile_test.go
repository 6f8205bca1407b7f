package textfile_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/drover-sh/drover/internal/sys/textfile"
)

func encode(t *testing.T, e encoding.Encoding, s string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(s)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestSameTextHoweverSaved(t *testing.T) {
	encodings := []encoding.Encoding{
		unicode.UTF8,
		unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
		utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	}
	for _, want := range []string{"", "a", "\n  Fix the café 🐑\n\n\tthen 修复 \ufffd  ", "\x1b[31mFAIL\x1b[0m\x0f \x01log\x02"} {
		for _, e := range encodings {
			for _, newline := range []string{"\n", "\r\n", "\r"} {
				for _, end := range []string{"", "\n", "\n\n"} {
					saved := encode(t, e, strings.ReplaceAll(want+end, "\n", newline))
					if got, err := textfile.Decode([]byte(saved)); got != want || err != nil {
						t.Errorf("Decode(%q) = %q, %v; want %q", saved, got, err, want)
					}
					if got, err := textfile.Read(iotest.OneByteReader(strings.NewReader(saved)), len(want)); got != want || err != nil {
						t.Errorf("Read(%q) = %q, %v; want %q", saved, got, err, want)
					}
				}
			}
		}
	}
}

func TestRefusesWhatNeedsAGuess(t *testing.T) {
	unmarked := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	for name, c := range map[string]struct {
		data string
		line int
	}{
		"code page":                {encode(t, charmap.Windows1252, "one\r\ntwo\rcafé au lait"), 3},
		"cut UTF-8":                {"one\ncaf\xc3", 2},
		"unmarked UTF-16":          {encode(t, unmarked, "hello\n"), 1},
		"unmarked UTF-16, no NULs": {encode(t, unmarked, "Привет"), 1},
		"binary":                   {"%PDF\n\n\x00\x01", 3},
		"cut UTF-16":               {"\xff\xfea\x00\n\x00b", 2},
		"cut surrogate pair":       {"\xff\xfe\x3d\xd8", 1},
		"lone surrogate":           {"\xff\xfe\x3d\xd8a\x00", 1},
		"beyond Unicode":           {"\x00\x00\xfe\xff\x00\x11\x00\x00", 1},
	} {
		_, err := textfile.Decode([]byte(c.data))
		bad, ok := errors.AsType[*textfile.EncodingError](err)
		if !ok || bad.Line != c.line || !strings.Contains(err.Error(), "save it as UTF-8") {
			t.Errorf("%s: got %v, want advice about line %d", name, err, c.line)
		}
	}
}

// endless repeats a pattern, and counts what it has served.
type endless struct {
	pattern string
	served  int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.pattern[(e.served+i)%len(e.pattern)]
	}
	e.served += len(p)
	return len(p), nil
}

func TestReadStopsAtTheLimit(t *testing.T) {
	if _, err := textfile.Read(strings.NewReader("abcé"), 4); !errors.Is(err, textfile.ErrTooLarge) {
		t.Errorf("one byte too many: got %v", err)
	}
	wide := encode(t, utf32.UTF32(utf32.BigEndian, utf32.UseBOM), strings.Repeat("\r\n", 9999)+"a")
	if got, err := textfile.Read(strings.NewReader(wide), 10000); len(got) != 10000 {
		t.Errorf("the longest file that fits: got %d bytes, %v", len(got), err)
	}
	for _, pattern := range []string{"a", "\n", "\r\n", "\ufeff"} {
		source := &endless{pattern: pattern}
		if _, err := textfile.Read(source, 1000); !errors.Is(err, textfile.ErrTooLarge) || source.served > 16<<10 {
			t.Errorf("endless %q: got %v after %d bytes", pattern, err, source.served)
		}
	}
}

func TestReadPassesOnFailures(t *testing.T) {
	broken := errors.New("broken")
	for _, start := range []string{"", "some text"} {
		if _, err := textfile.Read(io.MultiReader(strings.NewReader(start), iotest.ErrReader(broken)), 100); !errors.Is(err, broken) {
			t.Errorf("after %q: got %v", start, err)
		}
	}
}
