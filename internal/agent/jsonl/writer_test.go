package jsonl

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"testing"
	"testing/synctest"
)

type result struct {
	written int
	err     error
}

type results []result

func (r *results) add(written int, err error) { *r = append(*r, result{written, err}) }

func TestSendKeepsOrderAndDoesNotWait(t *testing.T) {
	stdin, pipe := io.Pipe()
	w := NewWriter(pipe)
	var got results
	reused := []string{"<a>\n"}
	w.Send(reused, got.add)
	reused[0] = "changed"
	w.Send(math.NaN(), got.add)
	w.Send(json.RawMessage("{\n}"), nil)
	w.Send(3, func(int, error) { w.Send(4, func(int, error) { _ = pipe.Close() }) })

	if all, _ := io.ReadAll(stdin); string(all) != "[\"<a>\\n\"]\n{}\n3\n4\n" {
		t.Errorf("wrote %q", all)
	}
	if len(got) != 2 || got[0] != (result{10, nil}) || got[1].written != 0 || got[1].err == nil {
		t.Errorf("reported %v", got)
	}
}

func TestNothingFollowsHalfALine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stdin, pipe := io.Pipe()
		w := NewWriter(pipe)
		var got results
		w.Send("first", got.add)
		w.Send("second", got.add)
		_, _ = stdin.Read(make([]byte, 3))
		broken := errors.New("broken")
		stdin.CloseWithError(broken)
		synctest.Wait()
		if want := (results{{3, broken}, {0, broken}}); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestCloseFailsWhatHasNotBegun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stdin, pipe := io.Pipe()
		w := NewWriter(pipe)
		var got results
		w.Send(1, got.add)
		w.Send(2, got.add)
		synctest.Wait()
		w.Close()
		w.Send(3, got.add)
		_, _ = stdin.Read(make([]byte, 10))
		synctest.Wait()
		if want := (results{{2, nil}, {0, ErrClosed}, {0, ErrClosed}}); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
