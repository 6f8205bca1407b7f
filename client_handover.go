package drover

import (
	"context"
	"net/http"
)

// Conversations returns up to 20 conversations that match a query, latest first.
func (c *Client) Conversations(ctx context.Context, query ConversationQuery) ([]Conversation, error) {
	query.Caller = c.callerOr(query.Caller)
	return call[[]Conversation](ctx, c, http.MethodPost, "/v1/conversations/search", query)
}

// Adopt opens a new session on a conversation, which its next message continues.
// It is refused while another process or session has the conversation.
func (c *Client) Adopt(ctx context.Context, session string, request AdoptRequest) (Session, error) {
	request.Caller = c.callerOr(request.Caller)
	return call[Session](ctx, c, http.MethodPost, sessionPath(session)+"/adopt", request)
}

// Attach suspends a session's queue and its continues, and ends its agent.
func (c *Client) Attach(ctx context.Context, session string, request AttachRequest) (Visit, error) {
	return call[Visit](ctx, c, http.MethodPost, sessionPath(session)+"/attach", request)
}

// Detach lets a session go on if its visit is over. The daemon would notice
// that by itself within a second.
func (c *Client) Detach(ctx context.Context, session string) (Session, error) {
	return call[Session](ctx, c, http.MethodPost, sessionPath(session)+"/detach", nil)
}
