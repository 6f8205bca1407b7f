// Package envfile keeps a person's environment for work that outlasts their
// command. It holds secrets, so it is in an owner-only file and not in the store.
package envfile

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/drover-sh/drover/internal/sys/durable"
)

// Files is a folder of environments, each under a key.
type Files struct {
	Dir string
	// Name gives the path of a key's file within Dir.
	Name func(key string) string
	Log  *slog.Logger
}

func (f Files) path(key string) string { return filepath.Join(f.Dir, f.Name(key)) }

// Write keeps nothing for an empty environment. It is durable: work that outlived a power
// cut must not go on with the daemon's key in place of the person's.
func (f Files) Write(key string, env []string) error {
	if len(env) == 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(f.path(key)), 0o700); err != nil {
		return err
	}
	return durable.WriteFile(f.path(key), []byte(strings.Join(env, "\x00")))
}

// Read returns nil if there is no file.
func (f Files) Read(key string) ([]string, error) {
	data, err := os.ReadFile(f.path(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return strings.Split(string(data), "\x00"), nil
}

// Remove only logs a failure, since the next daemon removes what is left.
func (f Files) Remove(key string) {
	if err := os.Remove(f.path(key)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.Log.Warn("cannot remove an environment file", "path", f.path(key), "error", err)
	}
}

// KeepOnly removes all from Dir but the files of some keys. A crash between writing a file
// and committing its work leaves such a file.
func (f Files) KeepOnly(keys []string) error {
	wanted := map[string]bool{}
	for _, key := range keys {
		wanted[f.Name(key)] = true
	}
	entries, err := os.ReadDir(f.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if !wanted[entry.Name()] {
			err = errors.Join(err, os.Remove(filepath.Join(f.Dir, entry.Name())))
		}
	}
	return err
}
