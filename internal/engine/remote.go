package engine

import (
	"context"
	"time"

	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

// reachGrace is how long work may wait for a remote or a folder before its status says so and it gives
// up its slot. A short wait thus costs no commit, and keeps its slot.
const reachGrace = 2 * time.Second

// noteIfSlow notes what a session's work waits for, unless stop comes within the grace.
func (e *Engine) noteIfSlow(ctx context.Context, name, doing string) (stop func() (noted bool)) {
	told := make(chan struct{})
	timer := time.AfterFunc(reachGrace, func() {
		defer close(told)
		e.tell(ctx, name, session.Reaching{Doing: doing})
	})
	return func() bool {
		if timer.Stop() {
			return false
		}
		<-told
		return true
	}
}

// reaching starts a wait within a folder operation or an agent's start. Call done when the wait is over.
// It returns once the work has a slot again, if it needs one, or ctx has ended.
func (e *Engine) reaching(ctx context.Context, name, doing string) (done func()) {
	stop := e.noteIfSlow(ctx, name, doing)
	return func() {
		if !stop() {
			return
		}
		slot := wakeup.New()
		err := e.report(ctx, func(b *batch) error {
			if state, loaded := b.table.sessions[name]; loaded {
				b.slotWaiters[name] = slot
				b.step(state, session.Reaching{})
			}
			return nil
		})
		if err == nil {
			select {
			case <-slot:
			case <-ctx.Done():
			}
		}
	}
}

// wakeIfSlotted lets work go on that has waited for its slot.
func (b *batch) wakeIfSlotted(state session.State) {
	if slot, waits := b.slotWaiters[state.Name]; waits && !state.Work.Yielded && state.Reach == "" {
		slot.Notify()
		delete(b.slotWaiters, state.Name)
	}
}

// watchRemotes returns a context for git, whose steps on a remote show in the session's status. Those
// steps stop when online ends, and local steps go on.
func (e *Engine) watchRemotes(ctx, online context.Context, name string, env []string) context.Context {
	return git.Watch(ctx, func(step context.Context, doing string) (context.Context, func()) {
		step, cancel := context.WithCancel(step)
		if online.Err() != nil {
			cancel() // At once, so that nothing is sent.
		}
		unlink, done := context.AfterFunc(online, cancel), e.reaching(online, name, gitLine(env, doing))
		return step, func() {
			unlink()
			cancel()
			done()
		}
	})
}
