package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// envFiles keep, for each session with open work, the environment of the
// person's latest command. That holds secrets, so it stays out of the store.
// Only the loop writes and removes; anyone may read.
type envFiles struct {
	dir string
	// written has the digest of each file that exists, or zero if not known.
	written map[string][sha256.Size]byte
}

// openEnvFiles removes every file but those of the busy sessions.
func openEnvFiles(dir string, busy []string) (*envFiles, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	f := &envFiles{dir: dir, written: map[string][sha256.Size]byte{}}
	wanted := map[string]bool{}
	for _, session := range busy {
		f.written[session], wanted[f.path(session)] = [sha256.Size]byte{}, true
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); !wanted[path] {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return f, err
}

// path hashes the name, since a file system may ignore letter case.
func (f *envFiles) path(session string) string {
	sum := sha256.Sum256([]byte(session))
	return filepath.Join(f.dir, hex.EncodeToString(sum[:16]))
}

// write is durable: work that outlived a power cut must not go on with the
// daemon's key in place of the person's.
func (f *envFiles) write(session string, env []string) error {
	data := []byte(strings.Join(env, "\x00"))
	digest := sha256.Sum256(data)
	if f.written[session] == digest {
		return nil
	}
	file, err := os.CreateTemp(f.dir, "new-")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), f.path(session))
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	f.written[session] = digest
	dir, err := os.Open(f.dir)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// read returns nil if the session has no environment of its own.
func (f *envFiles) read(session string) ([]string, error) {
	data, err := os.ReadFile(f.path(session))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return strings.Split(string(data), "\x00"), nil
}

func (f *envFiles) remove(session string) error {
	if _, exists := f.written[session]; !exists {
		return nil
	}
	delete(f.written, session)
	if err := os.Remove(f.path(session)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
