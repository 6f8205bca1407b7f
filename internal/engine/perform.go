package engine

import (
	"context"

	"github.com/drover-sh/drover/internal/engine/runner"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// undo puts the table back as it was before a batch that did not commit.
func (b *batch) undo() {
	for name, old := range b.oldSessions {
		if old == nil {
			b.table.remove(name, b.at)
		} else {
			b.table.put(*old, b.at)
		}
	}
	for name, holds := range b.oldHolds {
		b.table.setHolds(name, holds)
	}
	if b.oldPools != nil {
		b.table.pools = b.oldPools
	}
	b.table.offerDue = true
	b.table.settings, b.table.clock = b.oldSettings, b.oldClock
}

// perform acts on a batch that is on disk.
func (b *batch) perform() {
	b.table.committed(b.changes)
	b.table.caughtUp(b.tx.Shared)
	for _, id := range b.ended {
		b.table.dropFollowers(id)
	}
	for _, e := range b.effects {
		switch effect := e.effect.(type) {
		case session.StartAgent:
			b.runners[e.session] = b.startRunner(b.ctx, b.table.sessions[e.session], effect)
		case session.RunCheck:
			b.startFolderOp(e.session, func(ctx context.Context, state session.State) session.Input {
				return b.check(ctx, state, effect.Command)
			})
		case session.Prepare:
			b.startFolderOp(e.session, func(ctx context.Context, state session.State) session.Input { return b.prepareFolder(ctx, state) })
		case session.Look:
			go b.lookAtFolder(b.ctx, b.table.sessions[e.session])
		case session.SaveWork:
			b.startFolderOp(e.session, func(ctx context.Context, state session.State) session.Input { return b.saveWork(ctx, state) })
		case session.EndFolderOp:
			b.folderOps[e.session]()
		case session.CommitWork:
			b.startFolderOp(e.session, func(ctx context.Context, state session.State) session.Input {
				return b.commit(b.ctx, ctx, state, effect)
			})
		case session.Deliver:
			content, atHand := b.changes.Contents[effect.Content]
			b.runners[e.session].Send(runner.Delivery{Deliver: effect, Content: content, AtHand: atHand})
		default:
			b.runners[e.session].Send(effect)
		}
	}
	for key, busy := range b.busy {
		if b.table.busy[key] = true; !busy {
			delete(b.table.busy, key)
		}
	}
	for _, hooks := range b.hooks {
		if hooks.AfterCommit != nil {
			hooks.AfterCommit(b.changes)
		}
	}
	b.watchers.wake(b.changes, func(name string) bool { return b.table.owns(b.table.sessions[name]) })
}

// release lets go of what the touched sessions no longer need.
func (b *batch) release() {
	for name := range b.oldSessions {
		state := b.table.sessions[name]
		b.wakeIfSlotted(state)
		if _, had := b.runners[name]; had && state.Process.State == session.Absent {
			delete(b.runners, name)
			b.watchers.hear(store.ChangeNotice{Topics: []string{name}}) // The exit of an idle agent makes no event.
		}
		if state.FolderOp == session.NoFolderOp {
			delete(b.folderOps, name)
		}
		if b.envs.Digest(name) != "" && !b.table.owns(state) {
			b.table.strays[name] = struct{}{}
		} else if !state.Busy() && !state.Paused() { // A paused session keeps it, since a resume from the web page sends none.
			b.removeEnv(name)
		}
		if !b.table.owns(state) || !state.Busy() && state.Process.State == session.Absent {
			b.table.remove(name, b.at)
			b.watchers.grown.Notify()
		}
	}
}
