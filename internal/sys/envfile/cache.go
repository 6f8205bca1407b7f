package envfile

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
)

// A Cache keeps, for each session with open or paused work, the environment of the person's
// latest command. It is read from memory, and its files are for the next daemon. Only Stage
// and Sweep touch the disk.
type Cache struct {
	files Files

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

// OpenCache reads the files of some sessions from a folder, and removes all others.
func OpenCache(dir string, sessions []string, log *slog.Logger) (*Cache, error) {
	c := &Cache{files: Files{Dir: dir, Name: HashName, Log: log}, kept: map[string]*keptEnv{}, busy: map[string]chan struct{}{}}
	for _, session := range sessions {
		env, err := c.files.Read(session)
		if err != nil {
			return nil, err
		} else if env != nil {
			c.kept[session] = &keptEnv{env: env, digest: Digest(env), wanted: true}
		}
	}
	return c, errors.Join(os.MkdirAll(dir, 0o700), c.files.KeepOnly(sessions))
}

// Digest leaves out what a shell changes from one command to the next.
func Digest(env []string) string {
	env = slices.DeleteFunc(slices.Sorted(slices.Values(env)), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "_" || name == "PWD" || name == "OLDPWD" || name == "SHLVL"
	})
	sum := sha256.Sum256([]byte(strings.Join(env, "\x00")))
	return string(sum[:])
}

// HashName keeps two sessions apart on a file system that ignores letter case.
func HashName(session string) string {
	sum := sha256.Sum256([]byte(session))
	return hex.EncodeToString(sum[:16])
}

// Get returns nil if the session has no environment of its own.
func (c *Cache) Get(session string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if kept := c.kept[session]; kept != nil {
		return slices.Clone(kept.env)
	}
	return nil
}

// Digest returns "" if the session has none.
func (c *Cache) Digest(session string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if kept := c.kept[session]; kept != nil {
		return kept.digest
	}
	return ""
}

// Want keeps a session's environment, and reports false if that is not the given one.
func (c *Cache) Want(session string, env []string) bool {
	digest := Digest(env)
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := c.kept[session]
	if kept == nil || kept.digest != digest {
		return false
	}
	kept.wanted = true
	return true
}

// Forget reports whether it leaves a file to sweep.
func (c *Cache) Forget(session string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := c.kept[session]
	if kept == nil {
		return false
	}
	if kept.wanted = false; !kept.staged {
		delete(c.kept, session)
	}
	return !kept.staged
}

// lock gives the sole right to change a session's file.
func (c *Cache) lock(ctx context.Context, session string) (unlock func(), err error) {
	for {
		c.mu.Lock()
		other, own := c.busy[session], make(chan struct{})
		if other == nil {
			c.busy[session] = own
			c.mu.Unlock()
			return func() {
				c.mu.Lock()
				defer c.mu.Unlock()
				delete(c.busy, session)
				close(own)
			}, nil
		}
		c.mu.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Stage puts an environment on disk. It stays there until release, and then if it is wanted.
func (c *Cache) Stage(ctx context.Context, session string, env []string) (release func(), err error) {
	unlock, err := c.lock(ctx, session)
	if err != nil {
		return nil, err
	}
	staged := &keptEnv{env: env, digest: Digest(env), staged: true}
	if c.Digest(session) == staged.digest { // Another caller was first.
		unlock()
		return func() {}, nil
	}
	if err := c.files.Write(session, env); err != nil {
		unlock()
		return nil, err
	}
	c.mu.Lock()
	staged.wanted = c.kept[session] != nil // Open work has the one that it replaces.
	c.kept[session] = staged
	c.mu.Unlock()
	return func() {
		defer unlock()
		c.mu.Lock()
		if staged.staged = false; !staged.wanted {
			delete(c.kept, session)
		}
		c.mu.Unlock()
		c.removeUnlessKept(session)
	}, nil
}

// Sweep removes the file of an environment that was forgotten.
func (c *Cache) Sweep(ctx context.Context, session string) {
	if unlock, err := c.lock(ctx, session); err == nil { // Or else the next daemon does.
		defer unlock()
		c.removeUnlessKept(session)
	}
}

func (c *Cache) removeUnlessKept(session string) {
	if c.Digest(session) == "" {
		c.files.Remove(session)
	}
}
