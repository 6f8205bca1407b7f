package proc

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestPinnedBinaryIsAFileOfItsOwn(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	names := func(want string) {
		t.Helper()
		if got, err := PinnedExecutable(); got != want || err != nil {
			t.Fatalf("PinnedExecutable() = %q, %v, want %q", got, err, want)
		}
	}
	path := filepath.Join(t.TempDir(), "drover")
	pin(filepath.Join(path, "no such folder"))
	names(self)

	if err := os.WriteFile(path, []byte("an earlier daemon's"), 0o600); err != nil {
		t.Fatal(err)
	}
	pin(path)
	defer unpin()
	names(path)
	original, _ := os.ReadFile(self)
	copied, _ := os.ReadFile(path)
	if info, err := os.Lstat(path); err != nil || info.Mode() != 0o700 || !bytes.Equal(original, copied) {
		t.Errorf("the copy has %d of %d bytes: %v, %v", len(copied), len(original), info, err)
	}
}
