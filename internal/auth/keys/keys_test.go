package keys_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover/internal/auth/keys"
)

func TestAKeyIsMadeOnceAndNeverReplaced(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "keys")
	made, err := keys.At(dir, "token").Private()
	if err != nil {
		t.Fatal(err)
	}
	if again, err := keys.At(dir, "token").Private(); err != nil || !again.Equal(made) {
		t.Errorf("a second read gave another key, or %v", err)
	}
	path := filepath.Join(dir, "token.pem")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is not the owner's alone: %v, %v", info, err)
	}

	if err := os.WriteFile(path, []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := keys.At(dir, "token").Private(); err == nil {
		t.Error("a damaged key was accepted or replaced")
	}
}
