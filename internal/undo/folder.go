package undo

import (
	"context"
	"errors"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/checkpoint"
)

// saved returns the messages that changed the folder. It fails if one has no
// checkpoints, since the rest would then pass for all that a session did.
func (s *Service) saved(chosen selection) ([]*session.Message, error) {
	var saved []*session.Message
	var lacking *session.Message
	for _, m := range chosen.messages {
		switch c := m.Changes; {
		case c != nil && c.Files == 0 && !c.Git && len(c.Harms) == 0 && !c.Undone:
		case s.Checkpoints.Has(m.ID):
			saved = append(saved, m)
		case !m.IsUndone() || len(chosen.messages) == 1:
			lacking = m
		}
	}
	if lacking == nil {
		return saved, nil
	}
	why := "it has expired or was removed to make room, as [undo] in config.toml sets"
	if lacking.Changes == nil {
		why = "none was taken, as with enabled = false under [undo] in config.toml"
	}
	if len(saved) > 0 {
		why += "; name the others one by one, starting with " + string(saved[len(saved)-1].ID)
	}
	if words.Harms(lacking.Changes) != "" {
		why += "; `drover undo " + string(lacking.ID) + " --keep` takes it off the report"
	}
	return nil, problem.New(drover.ProblemConflict, "Message %s has no checkpoint: %s.", lacking.ID, why)
}

func (s *Service) diffFolder(ctx context.Context, chosen selection, stat bool) (drover.Diff, error) {
	saved, err := s.saved(chosen)
	if len(saved) == 0 {
		return drover.Diff{Dir: chosen.Dir}, err
	}
	diff, err := s.Checkpoints.Diff(ctx, idsOf(saved), s.Settings().Undo, !stat)
	diff.Messages = idsOf(saved)
	return diff, explain(err, "The checkpoints cannot be read")
}

func (s *Service) undoFolder(ctx context.Context, chosen selection, request drover.UndoRequest) (drover.UndoResult, []*session.Message, error) {
	if request.Redo {
		chosen.messages = slices.DeleteFunc(chosen.messages, func(m *session.Message) bool { return !m.IsUndone() && !s.Checkpoints.Has(m.ID) })
	}
	saved, err := s.saved(chosen)
	if len(saved) == 0 {
		return drover.UndoResult{Dir: chosen.Dir}, nil, err
	}
	result, err := s.Checkpoints.Undo(ctx, checkpoint.Undo{
		Messages: idsOf(saved), UndoRequest: request, Caps: s.Settings().Undo,
		Idle: func() error {
			return s.refuseWhileWorking(ctx, func(other session.State) bool {
				return other.Worktree == nil && other.Role.Review == "" && checkpoint.Shares(other.Dir, chosen.Dir)
			})
		},
	})
	return result, saved, explain(err, "The undo is not complete, and nothing is lost")
}

// keep needs no checkpoint, so it also clears a need whose own has gone.
func (s *Service) keep(ctx context.Context, chosen selection) (drover.UndoResult, []*session.Message, error) {
	harmful := slices.DeleteFunc(chosen.messages, func(m *session.Message) bool { return words.Harms(m.Changes) == "" })
	err := s.Checkpoints.Keep(ctx, idsOf(harmful))
	return drover.UndoResult{Dir: chosen.Dir, Messages: idsOf(harmful)}, harmful, explain(err, "The checkpoints cannot be written")
}

// explain words an error of the checkpoints.
func explain(err error, failure string) error {
	refusal, refused := errors.AsType[*checkpoint.Refusal](err)
	_, explained := errors.AsType[*drover.Problem](err)
	switch {
	case err == nil, explained:
		return err
	case errors.Is(err, checkpoint.ErrMoved):
		return problem.New(drover.ProblemConflict, "The session's folder was in different checkouts from one message to the next; name the messages one by one.")
	case !refused:
		return problem.New(drover.ProblemInternal, "%s (%v); put that right and use the command again.", failure, err)
	case len(refusal.Unsaved) > 0:
		return problem.New(drover.ProblemConflict,
			"The undo would overwrite what it cannot save first, so nothing was changed: %s. Move that out of the folder, and add --force.",
			words.Names(checkpoint.NamesOf(refusal.Unsaved)))
	case refusal.Unfinished != "":
		return problem.New(drover.ProblemConflict,
			"Message %s has no checkpoint from its end, so its changes cannot be told from later ones; see `drover diff %[1]s`, and add --force to take back all of that.",
			refusal.Unfinished)
	case refusal.Beside.Message != "":
		return problem.New(drover.ProblemConflict,
			"Message %s of session %s worked in that folder at the same time, and what the two did cannot be told apart; "+
				"look with `drover diff %[1]s`, and add --force to take back all of that.", refusal.Beside.Message, refusal.Beside.Session)
	}
	return collided(refusal.Collisions)
}

func collided(names []string) error {
	return problem.New(drover.ProblemConflict,
		"Later changes collide with this, so nothing was changed: %s. Add --force to overwrite those; they are saved first.", words.Names(checkpoint.NamesOf(names)))
}
