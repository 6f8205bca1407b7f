package api

import (
	"cmp"
	"context"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/undo"
)

// An undo writes outside every sandbox and can overwrite a person's later work, so
// the scope send is not enough for it.
func (s *server) addUndoRoutes() {
	type messageDiffInput struct {
		ID   string `path:"id" doc:"A message's id, or a unique prefix of it"`
		Stat bool   `query:"stat" doc:"Leave out the patch"`
	}
	route(s, "diff-message", "GET /v1/messages/{id}/diff", "Read what a message changed", overPathID(drover.ScopeRead, s.Engine.FindMessage),
		func(ctx context.Context, in *messageDiffInput) (drover.Diff, error) {
			return s.Undo.Diff(ctx, undo.Target{Message: in.ID}, in.Stat)
		})

	type sessionDiffInput struct {
		Name string `path:"name"`
		Stat bool   `query:"stat" doc:"Leave out the patch"`
	}
	route(s, "diff-session", "GET /v1/sessions/{name}/diff", "Read what a session changed", overPathSession(drover.ScopeRead),
		func(ctx context.Context, in *sessionDiffInput) (drover.Diff, error) {
			return s.Undo.Diff(ctx, undo.Target{Session: in.Name}, in.Stat)
		})

	type messageUndoInput struct {
		ID   string `path:"id" doc:"A message's id, or a unique prefix of it"`
		Body *drover.UndoRequest
	}
	route(s, "undo-message", "POST /v1/messages/{id}/undo", "Take back what a message changed", overPathID(drover.ScopeApprove, s.Engine.FindMessage),
		func(ctx context.Context, in *messageUndoInput) (drover.UndoResult, error) {
			return s.Undo.Undo(ctx, undo.Target{Message: in.ID}, *cmp.Or(in.Body, &drover.UndoRequest{}))
		})

	type sessionUndoInput struct {
		Name string `path:"name"`
		Body *drover.UndoRequest
	}
	route(s, "undo-session", "POST /v1/sessions/{name}/undo", "Take back what a session changed", overPathSession(drover.ScopeApprove),
		func(ctx context.Context, in *sessionUndoInput) (drover.UndoResult, error) {
			return s.Undo.Undo(ctx, undo.Target{Session: in.Name}, *cmp.Or(in.Body, &drover.UndoRequest{}))
		})
}
