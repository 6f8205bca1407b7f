// Package envfile keeps a person's environment for work that outlasts their
// command. It holds secrets, so it is in an owner-only file and not in the store.
package envfile

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/drover-sh/drover/internal/sys/durable"
)

// Write is durable: work that outlived a power cut must not go on with the
// daemon's key in place of the person's.
func Write(path string, env []string) error {
	return durable.WriteFile(path, []byte(strings.Join(env, "\x00")))
}

// Read returns nil if there is no file.
func Read(path string) ([]string, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return strings.Split(string(data), "\x00"), nil
}

// Remove does nothing if there is no file.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
