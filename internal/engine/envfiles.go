package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/envfile"
)

// envFiles keep, for each session with open or paused work, the environment of the person's latest
// command. All read them from memory, and the files are for the next daemon. Only
// stage and sweep touch the disk, so the loop calls neither.
type envFiles struct {
	dir string
	log *slog.Logger

	mu   sync.Mutex
	kept map[string]*keptEnv
	// busy has, for each file that is being changed, a channel that is closed afterwards.
	busy map[string]chan struct{}
}

// A keptEnv is one that is on disk. It stays while it is wanted or staged.
type keptEnv struct {
	env            []string
	digest         string
	wanted, staged bool
}

// openEnvFiles removes every file but those of the busy sessions.
func openEnvFiles(dir string, busy []string, log *slog.Logger) (*envFiles, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	f := &envFiles{dir: dir, log: log, kept: map[string]*keptEnv{}, busy: map[string]chan struct{}{}}
	wanted := map[string]bool{}
	for _, session := range busy {
		env, err := envfile.Read(f.path(session))
		if err != nil {
			return nil, err
		} else if env != nil {
			f.kept[session], wanted[f.path(session)] = &keptEnv{env: env, digest: envDigest(env), wanted: true}, true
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

// get returns nil if the session has no environment of its own.
func (f *envFiles) get(session string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if kept := f.kept[session]; kept != nil {
		return slices.Clone(kept.env)
	}
	return nil
}

// digest returns "" if the session has none.
func (f *envFiles) digest(session string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if kept := f.kept[session]; kept != nil {
		return kept.digest
	}
	return ""
}

// want keeps a session's environment, and reports false if that is not the given one.
func (f *envFiles) want(session string, env []string) bool {
	digest := envDigest(env)
	f.mu.Lock()
	defer f.mu.Unlock()
	kept := f.kept[session]
	if kept == nil || kept.digest != digest {
		return false
	}
	kept.wanted = true
	return true
}

// forget reports whether it leaves a file to sweep.
func (f *envFiles) forget(session string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	kept := f.kept[session]
	if kept == nil {
		return false
	}
	if kept.wanted = false; !kept.staged {
		delete(f.kept, session)
	}
	return !kept.staged
}

// lock gives the sole right to change a session's file.
func (f *envFiles) lock(ctx context.Context, session string) (unlock func(), err error) {
	for {
		f.mu.Lock()
		other, own := f.busy[session], make(chan struct{})
		if other == nil {
			f.busy[session] = own
			f.mu.Unlock()
			return func() {
				f.mu.Lock()
				defer f.mu.Unlock()
				delete(f.busy, session)
				close(own)
			}, nil
		}
		f.mu.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// stage puts an environment on disk. It stays there until release, and then if it is wanted.
func (f *envFiles) stage(ctx context.Context, session string, env []string) (release func(), err error) {
	unlock, err := f.lock(ctx, session)
	if err != nil {
		return nil, err
	}
	staged := &keptEnv{env: env, digest: envDigest(env), staged: true}
	if f.digest(session) == staged.digest { // Another caller was first.
		unlock()
		return func() {}, nil
	}
	if err := envfile.Write(f.path(session), env); err != nil {
		unlock()
		return nil, err
	}
	f.mu.Lock()
	staged.wanted = f.kept[session] != nil // Open work has the one that it replaces.
	f.kept[session] = staged
	f.mu.Unlock()
	return func() {
		defer unlock()
		f.mu.Lock()
		if staged.staged = false; !staged.wanted {
			delete(f.kept, session)
		}
		f.mu.Unlock()
		f.removeUnlessKept(session)
	}, nil
}

// sweep removes the file of an environment that was forgotten.
func (f *envFiles) sweep(ctx context.Context, session string) {
	if unlock, err := f.lock(ctx, session); err == nil { // Or else the next daemon does.
		defer unlock()
		f.removeUnlessKept(session)
	}
}

func (f *envFiles) removeUnlessKept(session string) {
	if f.digest(session) != "" {
		return
	}
	if err := envfile.Remove(f.path(session)); err != nil {
		f.log.Warn("cannot remove an environment file", "session", session, "error", err)
	}
}

// An unstagedEnv is the error of a job that needs an environment on disk before it can
// commit. [Engine.decide] stages that, and runs the job again.
type unstagedEnv struct {
	session string
	env     []string
}

func (unstagedEnv) Error() string { return "the environment is not on disk" }

// keepEnv must come before a job's first change.
func (b *batch) keepEnv(name string, caller *drover.Caller) error {
	if caller == nil || len(caller.Env) == 0 || b.envs.want(name, caller.Env) {
		return nil
	}
	return unstagedEnv{name, caller.Env}
}

func (b *batch) removeEnv(name string) {
	if envs, life := b.envs, context.WithoutCancel(b.life); envs.forget(name) {
		b.running.Go(func() { envs.sweep(life, name) })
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
