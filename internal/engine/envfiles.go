package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/envfile"
)

// envFiles keep, for each session with open work, the environment of the
// person's latest command. Only the loop writes and removes; anyone may read.
type envFiles struct {
	dir string
	// digests has one for each file that exists.
	digests map[string]string
}

// openEnvFiles removes every file but those of the busy sessions.
func openEnvFiles(dir string, busy []string) (*envFiles, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	f := &envFiles{dir: dir, digests: map[string]string{}}
	wanted := map[string]bool{}
	for _, session := range busy {
		env, err := f.read(session)
		if err != nil {
			return nil, err
		} else if env != nil {
			f.digests[session], wanted[f.path(session)] = envDigest(env), true
		}
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); !wanted[path] {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return f, err
}

// envDigest leaves out what a shell changes from one command to the next.
func envDigest(env []string) string {
	env = slices.DeleteFunc(slices.Sorted(slices.Values(env)), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "_" || name == "PWD" || name == "OLDPWD" || name == "SHLVL"
	})
	sum := sha256.Sum256([]byte(strings.Join(env, "\x00")))
	return string(sum[:])
}

// path hashes the name, since a file system may ignore letter case.
func (f *envFiles) path(session string) string {
	sum := sha256.Sum256([]byte(session))
	return filepath.Join(f.dir, hex.EncodeToString(sum[:16]))
}

func (f *envFiles) write(session string, env []string) error {
	digest := envDigest(env)
	if f.digests[session] == digest {
		return nil
	}
	if err := envfile.Write(f.path(session), env); err != nil {
		return err
	}
	f.digests[session] = digest
	return nil
}

// read returns nil if the session has no environment of its own.
func (f *envFiles) read(session string) ([]string, error) {
	return envfile.Read(f.path(session))
}

func (f *envFiles) remove(session string) error {
	if _, exists := f.digests[session]; !exists {
		return nil
	}
	delete(f.digests, session)
	return envfile.Remove(f.path(session))
}

func (b *batch) removeEnv(name string) {
	if err := b.envs.remove(name); err != nil {
		b.opts.Log.Warn("cannot remove an environment file", "session", name, "error", err)
	}
}

// dropStrayEnvs removes the environments of sessions that were sent here and went elsewhere.
func (b *batch) dropStrayEnvs() {
	if len(b.table.strays) == 0 || b.at.Sub(b.table.straysSeenAt).Abs() < recheckEvery {
		return
	}
	b.table.straysSeenAt = b.at
	unplaced, err := b.opts.Fleet.StillUnplaced(b.ctx, slices.Collect(maps.Keys(b.table.strays)))
	for name := range b.table.strays {
		if _, loaded := b.table.sessions[name]; loaded {
			delete(b.table.strays, name)
		} else if err == nil && !unplaced[name] {
			delete(b.table.strays, name)
			b.removeEnv(name)
		}
	}
}
