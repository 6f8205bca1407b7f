package handover

import (
	"context"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

// suspend begins a visit. If the request asks for it, it waits until the agent is gone.
func (s *Service) suspend(ctx context.Context, name string, request drover.AttachRequest) (drover.Visit, error) {
	changed, stop := s.Engine.Watch(name)
	defer stop()
	for begun := false; ; begun = true {
		var state session.State
		err := s.Engine.Update(ctx, func(tx *engine.Tx) (err error) {
			if state, err = tx.Session(name); err == nil {
				err = s.checkVisit(state, request.Visit, begun)
			}
			if err == nil {
				err = tx.Step(name, session.Attach{Visit: request.Visit, Interrupt: request.Interrupt})
			}
			state = tx.Live()[name]
			return err
		})
		if err != nil {
			return drover.Visit{}, err
		}
		if state.Free() || !request.Wait {
			summary, err := s.Engine.Session(ctx, name)
			return drover.Visit{Session: summary, Free: state.Free(), LoginDir: state.LoginDir}, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return drover.Visit{}, ctx.Err()
		}
	}
}

func (s *Service) checkVisit(state session.State, visit string, begun bool) error {
	switch {
	case state.Host != s.Engine.Cluster.Host():
		return problem.New(drover.ProblemConflict, "Session %s is not on this host; `drover status %[1]s` says where it is.", state.Name)
	case begun && state.Visit != visit:
		return problem.New(drover.ProblemConflict, "The visit to session %s ended while it waited; attach again.", state.Name)
	}
	return problem.Conflict(state.CheckAttach(visit))
}

func (s *Service) step(ctx context.Context, name string, input session.Input) error {
	return s.Engine.Update(ctx, func(tx *engine.Tx) error { return tx.Step(name, input) })
}

const noteLength = 500

// syncWorktree brings a session's worktree and its branch together, for a person who
// works there between turns. The next turn does so too, so a failure is only noted.
func (s *Service) syncWorktree(ctx context.Context, name string) {
	state, err := s.Store.SessionAlone(ctx, name)
	if err != nil || !worktree.Exists(state.Worktree) {
		return
	}
	how := s.Engine.Git(state)
	notes, err := worktree.Sync(git.Hurry(ctx), *state.Worktree, how.Env, how.Sandbox)
	if err != nil {
		notes = append(notes, fmt.Sprintf("The worktree and branch %s may differ until the next turn: %v.", state.Worktree.Branch, err))
	}
	for _, note := range notes {
		_ = s.step(ctx, name, session.Noted{Text: text.Line(text.Masker(how.Env).Replace(note), noteLength)}) // It is only a note.
	}
}
