// Package undo shows what a message or a session changed, and takes it back: from
// checkpoints in a folder of the person's, and by a new commit on a worktree's branch.
package undo

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// undoLimit ends an undo that hangs, as on a disk that is away.
const undoLimit = 10 * time.Minute

// A Service serves each request on the host that has the session's folder.
type Service struct {
	engine.Deps
	diff engine.Route[diffOrder, drover.Diff]
	undo engine.Route[undoOrder, drover.UndoResult]
}

// A Target has either a message's id, or a unique prefix of it, or a session.
type Target struct{ Message, Session string }

type (
	diffOrder struct {
		Target
		Stat bool
	}
	undoOrder struct {
		Target
		drover.UndoRequest
	}
)

// New must be called before the engine runs.
func New(deps engine.Deps) *Service {
	s := &Service{Deps: deps}
	s.diff = engine.NewRoute(deps.Engine, "diff", engine.WithoutCaller(s.diffHere))
	s.undo = engine.NewRoute(deps.Engine, "undo", engine.WithoutCaller(s.undoHere))
	return s
}

// Diff leaves out of a session the messages that are undone, and with stat the patch.
func (s *Service) Diff(ctx context.Context, target Target, stat bool) (drover.Diff, error) {
	return s.diff(ctx, nil, diffOrder{target, stat})
}

// Undo is safe to repeat.
func (s *Service) Undo(ctx context.Context, target Target, request drover.UndoRequest) (drover.UndoResult, error) {
	if request.Keep && (request.Force || request.Redo) {
		return drover.UndoResult{}, problem.New(drover.ProblemInvalidRequest, "Keep changes no file, so it goes with neither force nor redo.")
	}
	return s.undo(ctx, nil, undoOrder{target, request})
}

// A selection is the messages that a request is about, oldest first.
type selection struct {
	session.State
	messages []*session.Message
	// all has every message of the session that may have reached its agent.
	all []*session.Message
}

func (s *Service) selectFor(ctx context.Context, target Target) (chosen selection, err error) {
	var root drover.MessageID
	if target.Session == "" {
		message, err := s.Engine.Message(ctx, target.Message)
		if err != nil {
			return chosen, err
		}
		stored, err := s.Store.Message(ctx, message.ID)
		if err != nil {
			return chosen, problem.Store(err)
		}
		root, target.Session = stored.Root, message.Session
	}
	stored, err := s.Store.Session(ctx, target.Session)
	switch chosen.State = stored.State; {
	case errors.Is(err, store.ErrNotFound) && root != "":
		return selection{State: session.State{Name: target.Session}}, nil // It was turned away.
	case err != nil:
		return chosen, problem.Session(target.Session, err)
	case stored.Role.Review != "":
		return chosen, problem.New(drover.ProblemConflict,
			"Session %s works in a checkout of review %s, not in a folder of yours; see `drover show %[2]s`.", stored.Name, stored.Role.Review)
	case stored.Host != "":
		if err := s.Engine.Cluster.OnlyOn(ctx, stored.Host); err != nil {
			return chosen, err
		}
	}
	if chosen.all, err = s.Store.LatestMessages(ctx, stored.Name, math.MaxInt32); err != nil {
		return chosen, problem.Store(err)
	}
	chosen.all = slices.DeleteFunc(chosen.all, func(m *session.Message) bool {
		if m.Open() {
			return m.ID != stored.Work.Root || !stored.Work.Prepared
		}
		return m.Automatic() || m.Outcome == drover.OutcomeRejected || !m.Disposition.Admitted()
	})
	chosen.messages = slices.DeleteFunc(slices.Clone(chosen.all), func(m *session.Message) bool { return root != "" && m.ID != root })
	return chosen, nil
}

func idsOf(messages []*session.Message) []drover.MessageID {
	ids := []drover.MessageID{}
	for _, m := range messages {
		ids = append(ids, m.ID)
	}
	return ids
}

func (s *Service) diffHere(ctx context.Context, in diffOrder) (diff drover.Diff, err error) {
	chosen, err := s.selectFor(ctx, in.Target)
	if err != nil {
		return diff, err
	}
	if in.Session != "" {
		chosen.messages = slices.DeleteFunc(chosen.messages, (*session.Message).IsUndone)
	}
	if chosen.Worktree != nil {
		diff, err = s.diffBranch(ctx, chosen, in.Stat, in.Session != "")
	} else {
		diff, err = s.diffFolder(ctx, chosen, in.Stat)
	}
	diff.Session, diff.Files, diff.Git = chosen.Name, notNil(diff.Files), notNil(diff.Git)
	diff.Messages = notNil(diff.Messages)
	return diff, err
}

func (s *Service) undoHere(ctx context.Context, in undoOrder) (result drover.UndoResult, err error) {
	chosen, err := s.selectFor(ctx, in.Target)
	if err != nil {
		return result, err
	}
	// A caller who hangs up must not leave half of it done.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoLimit)
	defer cancel()
	var settled []*session.Message
	switch {
	case in.Keep:
		result, settled, err = s.keep(ctx, chosen)
	case chosen.Worktree != nil:
		result, settled, err = s.undoBranch(ctx, chosen, in.UndoRequest)
	default:
		result, settled, err = s.undoFolder(ctx, chosen, in.UndoRequest)
	}
	// This also catches the record up with an undo that a crash kept from it.
	settled = slices.DeleteFunc(settled, func(m *session.Message) bool { return m.IsUndone() != in.Redo })
	if err == nil && len(settled) > 0 {
		err = s.Engine.Update(ctx, func(tx *engine.Tx) error {
			return tx.Step(chosen.Name, session.Undone{Messages: settled, UndoRequest: in.UndoRequest})
		})
	}
	result.Session, result.Files, result.Git = chosen.Name, notNil(result.Files), notNil(result.Git)
	result.Messages = notNil(result.Messages)
	return result, err
}

func notNil[T any](list []T) []T { return append([]T{}, list...) }

// refuseWhileWorking fails if a session that inTheWay picks has begun a message.
func (s *Service) refuseWhileWorking(ctx context.Context, inTheWay func(session.State) bool) error {
	// The loop only lists them, since inTheWay may look at the disk.
	var live []session.State
	err := s.Engine.Update(ctx, func(tx *engine.Tx) error {
		live = slices.Collect(maps.Values(tx.Live()))
		return nil
	})
	for _, state := range live {
		if state.Work.Phase != "" && state.Host == s.Engine.Cluster.Host() && inTheWay(state) {
			return problem.New(drover.ProblemConflict, "Session %s is still at work there, so nothing was changed; use `drover wait %s` or `drover stop %[1]s` first.",
				state.Name, state.Work.Root)
		}
	}
	return err
}
