package jsonl

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover/internal/sys/text"
)

const nextLine = `{"type":"next"}`

// repeat streams s n times without holding the result.
func repeat(s string, n int) io.Reader {
	perBlock := max(1, 64<<10/len(s))
	block := strings.Repeat(s, perBlock)
	parts := []io.Reader{strings.NewReader(block[:n%perBlock*len(s)])}
	for range n / perBlock {
		parts = append(parts, strings.NewReader(block))
	}
	return io.MultiReader(parts...)
}

func between(before string, middle io.Reader, after string) io.Reader {
	return io.MultiReader(strings.NewReader(before), middle, strings.NewReader(after))
}

func thenNextLine(line io.Reader) io.Reader {
	return io.MultiReader(line, strings.NewReader("\n"+nextLine+"\n"))
}

// firstLine reads a line, and checks its size and that nextLine follows it.
func firstLine(t *testing.T, r *Reader) []byte {
	t.Helper()
	line, err := r.Next()
	if err != nil || len(line) > MaxLine {
		t.Fatalf("got %d bytes, %v", len(line), err)
	}
	line = append([]byte(nil), line...)
	if next, err := r.Next(); string(next) != nextLine {
		t.Fatalf("the next line is %.80q, %v", next, err)
	}
	return line
}

func TestLines(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for _, end := range []error{io.EOF, io.ErrClosedPipe} {
		r := NewReader(io.MultiReader(strings.NewReader("{}\n\n \r\n[1]\r\n"+long+"\n\x00\xff\nlast"), iotest.ErrReader(end)))
		var got []string
		line, err := r.Next()
		for ; err == nil; line, err = r.Next() {
			got = append(got, string(line))
		}
		if diff := cmp.Diff([]string{"{}", "[1]", long, "\x00\xff", "last"}, got); diff != "" || !errors.Is(err, end) {
			t.Errorf("ended with %v\n%.500s", err, diff)
		}
	}
}

func TestOrdinaryLinesAllocateNothing(t *testing.T) {
	r := NewReader(strings.NewReader(strings.Repeat(`"`+strings.Repeat("x", 5000)+"\"\n", 200)))
	if allocations := testing.AllocsPerRun(100, func() { _, _ = r.Next() }); allocations != 0 {
		t.Errorf("%v allocations a line", allocations)
	}
}

func TestHundredMegabyteLine(t *testing.T) {
	const size = 100_000_000
	digest := sha256.New()
	_, _ = io.Copy(digest, repeat("x", size))
	r := NewReader(between(`{"text":"`, repeat("x", size), `","type":"result"}`))

	var before, after, atRest runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	line, err := r.Next()
	runtime.ReadMemStats(&after)

	mark := text.CutMark(size, [sha256.Size]byte(digest.Sum(nil)))
	head, _ := strings.CutPrefix(string(line), `{"text":"`)
	head, _ = strings.CutSuffix(head, mark+`","type":"result"}`)
	if err != nil || len(head) < 128<<10 || len(head) > 256<<10 || strings.Trim(head, "x") != "" {
		t.Errorf("got %d bytes, %v", len(line), err)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > size/5 {
		t.Errorf("allocated %d bytes", allocated)
	}
	runtime.GC()
	runtime.ReadMemStats(&atRest)
	if atRest.HeapAlloc > before.HeapAlloc+200<<10 {
		t.Errorf("the heap grew from %d to %d bytes", before.HeapAlloc, atRest.HeapAlloc)
	}
	runtime.KeepAlive(r)
}

func TestOnlyLongStringsAreCut(t *testing.T) {
	whole := `["` + strings.Repeat("x", 1<<20) + `",1e3,"\u00e9"]`
	if got := firstLine(t, NewReader(thenNextLine(strings.NewReader(whole)))); string(got) != whole {
		t.Errorf("a string of exactly 1 MiB was changed")
	}
}

func TestLateFieldsSurvive(t *testing.T) {
	const size = 9 << 20
	quoted := func(n int) string { return `"` + strings.Repeat("x", n) + `"` }
	fill := func(s string) io.Reader { return repeat(s, size/len(s)) }
	for name, payload := range map[string]io.Reader{
		"large strings": between("[", repeat(quoted(900<<10)+",", 20), "0]"),
		"huge strings":  between("[", repeat(quoted(1<<20+1)+",", 25), "0]"),
		"many elements": between("[", fill(`{"a":["]\"}",1,`+quoted(200)+"]},"), "0]"),
		"many members":  between("{", fill(quoted(50)+":true,"), `"z":0}`),
		"deep nesting":  io.MultiReader(fill("["), fill("]")),
		"huge key":      between(`{"`, fill("k"), `":0}`),
		"huge number":   fill("9"),
		"white space":   between("[", fill(" "), "]"),
	} {
		t.Run(name, func(t *testing.T) {
			line := between(`{"params":{"payload":`, payload, `,"session":"s"},"errors":["e"],"id":7}`)
			var got struct {
				Params struct{ Session string }
				Errors []string
				ID     int
			}
			err := json.Unmarshal(firstLine(t, NewReader(thenNextLine(line))), &got)
			if err != nil || got.Params.Session != "s" || len(got.Errors) != 1 || got.ID != 7 {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func TestBothEndsOfAHugeObjectSurvive(t *testing.T) {
	line := between(`{"method":"m",`, repeat(`"key":"`+strings.Repeat("x", 4000)+`",`, 3000), `"id":7}`)
	var got struct {
		Method string
		ID     int
	}
	err := json.Unmarshal(firstLine(t, NewReader(thenNextLine(line))), &got)
	if err != nil || got.Method != "m" || got.ID != 7 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestHugeGarbageStaysGarbage(t *testing.T) {
	const size = 9 << 20
	for name, line := range map[string]io.Reader{
		"binary":           repeat("\x00\xff\"", size/3),
		"words":            repeat("x", size),
		"open string":      between(`{"text":"`, repeat("x", size), `\`),
		"bad escape":       between(`"`, repeat("x", size), `\q"`),
		"missing comma":    between(`["`, repeat("x", size), `",1 2]`),
		"open arrays":      repeat("[", size),
		"trailing garbage": between("{}", repeat(" ", size), "x"),
	} {
		t.Run(name, func(t *testing.T) {
			if got := firstLine(t, NewReader(thenNextLine(line))); json.Valid(got) {
				t.Errorf("got JSON: %.80s", got)
			}
		})
	}
}
