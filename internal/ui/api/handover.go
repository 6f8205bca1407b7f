package api

import (
	"context"

	"github.com/drover-sh/drover"
)

// These reach the owner's own conversations and terminal, so they are an admin's.
func (s *server) addHandoverRoutes() {
	admin := overDaemon(drover.ScopeAdmin)

	route(s, "search-conversations", "POST /v1/conversations/search", "Find conversations in the agents' own files", admin,
		func(ctx context.Context, in *struct{ Body drover.ConversationQuery }) ([]drover.Conversation, error) {
			in.Body.Caller = trusted(ctx, in.Body.Caller)
			return s.Handovers.Search(ctx, in.Body)
		})

	type adoptInput struct {
		Name string `path:"name"`
		Body drover.AdoptRequest
	}
	route(s, "adopt", "POST /v1/sessions/{name}/adopt", "Open a session on a conversation that was begun by hand", admin,
		func(ctx context.Context, in *adoptInput) (drover.Session, error) {
			in.Body.Caller = trusted(ctx, in.Body.Caller)
			return s.Handovers.Adopt(ctx, in.Name, in.Body)
		})

	type attachInput struct {
		Name string `path:"name"`
		Body drover.AttachRequest
	}
	route(s, "attach", "POST /v1/sessions/{name}/attach", "Suspend a session while a person has its conversation", admin,
		func(ctx context.Context, in *attachInput) (drover.Visit, error) {
			return s.Handovers.Attach(ctx, in.Name, in.Body)
		})

	route(s, "detach", "POST /v1/sessions/{name}/detach", "Let a session go on, if the person has left", admin,
		func(ctx context.Context, in *nameInput) (drover.Session, error) {
			return s.Handovers.Detach(ctx, in.Name)
		})
}
