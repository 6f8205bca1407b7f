package drover

import (
	"context"
	"net/http"
)

// ResumeWith is [Client.Resume] with a larger budget. Work that a budget halted goes on as a new message,
// which is the returned session's Current.
func (c *Client) ResumeWith(ctx context.Context, session string, raise Raise) (Session, error) {
	return call[Session](ctx, c, http.MethodPost, sessionPath(session)+"/resume", struct {
		Caller *Caller `json:"caller,omitempty"`
		Raise
	}{c.caller, raise})
}

// Approvals returns the approvals that wait for an answer, oldest first.
func (c *Client) Approvals(ctx context.Context) ([]Approval, error) {
	return call[[]Approval](ctx, c, http.MethodGet, "/v1/approvals", nil)
}

// Approval returns an approval as it is now.
func (c *Client) Approval(ctx context.Context, id ApprovalID) (Approval, error) {
	return call[Approval](ctx, c, http.MethodGet, approvalPath(id), nil)
}

// Approve lets a call run once. For a question, note is the answer.
func (c *Client) Approve(ctx context.Context, id ApprovalID, note string) (Approval, error) {
	return call[Approval](ctx, c, http.MethodPost, approvalPath(id)+"/approve", answerBody{note})
}

// Deny keeps a call from running, and the agent is told the note.
func (c *Client) Deny(ctx context.Context, id ApprovalID, note string) (Approval, error) {
	return call[Approval](ctx, c, http.MethodPost, approvalPath(id)+"/deny", answerBody{note})
}

type answerBody struct {
	Note string `json:"note,omitempty"`
}

func approvalPath(id ApprovalID) string { return "/v1/approvals/" + pathSegment(string(id)) }
