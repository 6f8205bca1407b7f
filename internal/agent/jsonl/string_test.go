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
