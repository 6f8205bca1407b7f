package jsonl

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestShrunk(t *testing.T) {
	for size, want := range map[int]bool{0: false, 1 << 20: false, 1<<20 + 1: true} {
		line, err := NewReader(strings.NewReader(`"` + strings.Repeat("x", size) + `"`)).Next()
		var s string
		if err != nil || json.Unmarshal(line, &s) != nil {
			t.Fatalf("a string of %d bytes was not read: %v", size, err)
		}
		if Shrunk(s) != want || Shrunk(s+" and more") {
			t.Errorf("for a string of %d bytes, want %t", size, want)
		}
	}
}

func TestEqualStringsShrinkAlike(t *testing.T) {
	long := strings.Repeat(`plain é😀\n\ud83d\ude00 `, 1<<16)
	heads := map[string]bool{}
	for _, before := range []int{0, 1, 7, 1000, 70_000} {
		line, err := NewReader(strings.NewReader(`["` + strings.Repeat("x", before) + `","` + long + `"]`)).Next()
		var pair [2]string
		if err != nil || json.Unmarshal(line, &pair) != nil || !Shrunk(pair[1]) {
			t.Fatalf("the line was not shrunk: %v", err)
		}
		heads[pair[1]] = true
	}
	if len(heads) != 1 {
		t.Errorf("one string shrank in %d ways", len(heads))
	}
}
