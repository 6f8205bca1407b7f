package jsonl

import (
	"encoding/json"
	"iter"
	"os"
)

// Rows decodes the lines of a file, for a reader that makes do with what it can
// get. What does not fit a T stays zero, and a file that cannot be read just ends.
func Rows[T any](path string) iter.Seq[T] {
	return func(yield func(T) bool) {
		// Opening a pipe could block for ever.
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return
		}
		file, err := os.Open(path)
		if err != nil {
			return
		}
		defer file.Close()
		for lines := NewReader(file); ; {
			line, err := lines.Next()
			if err != nil {
				return
			}
			var row T
			if _ = json.Unmarshal(line, &row); !yield(row) {
				return
			}
		}
	}
}
