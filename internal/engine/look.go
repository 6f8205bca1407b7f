package engine

import (
	"context"
	"os"
	"sync"

	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/policy/gate"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

// The loop reads none of the user's files, since a mount that hangs would freeze every session. The
// functions here read them on other goroutines.

const readingFolder = "reading its folder"

// lookAtFolder answers [session.Look]. Nothing waits for it, since a read cannot be ended.
func (e *Engine) lookAtFolder(ctx context.Context, state session.State) {
	stop := e.noteIfSlow(ctx, state.Name, readingFolder)
	e.keyFiles.read(e.config(), state.Agent)
	folder := session.Folder{Branch: gate.Branch(state.Dir), Gone: state.Worktree != nil && worktree.Missing(state.Worktree.Path)}
	stop()
	// Both inputs share one job, so that no other session takes the slot that Looked frees.
	e.tell(ctx, state.Name, session.Looked{Folder: folder}, session.Offer{})
}

// awaitFolder returns once a session's folder responds, even with an error. Unlike a read that hangs,
// this wait can be cancelled.
func (e *Engine) awaitFolder(ctx context.Context, state session.State) error {
	done, answered := e.reaching(ctx, state.Name, readingFolder), make(chan struct{})
	go func() {
		defer close(answered)
		_, _ = os.Stat(state.Dir)
		_, _ = os.Stat(workplace(state).From)
		e.keyFiles.read(e.config(), state.Agent)
	}()
	select {
	case <-answered:
	case <-ctx.Done():
	}
	done()
	return ctx.Err()
}

// keyFiles has the accounts' key files as they were last read, by path.
type keyFiles struct{ seen sync.Map }

type keyFile struct{ key, version string }

func keyPath(cfg config.Config, agent string) string {
	return cfg.Accounts[cfg.Agents[agent].Account].KeyFile
}

func (k *keyFiles) read(cfg config.Config, agent string) {
	if path := keyPath(cfg, agent); path != "" {
		k.seen.Store(path, keyFile{version: launch.KeyVersion(path), key: launch.AccountKey(cfg, agent, nil)})
	}
}

func (k *keyFiles) of(cfg config.Config, agent string) keyFile {
	seen, _ := k.seen.Load(keyPath(cfg, agent))
	file, _ := seen.(keyFile)
	return file
}
