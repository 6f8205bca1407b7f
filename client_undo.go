package drover

import (
	"context"
	"net/http"
	"strconv"
)

// Diff says what a message changed. With stat it leaves out the patch.
func (c *Client) Diff(ctx context.Context, id MessageID, stat bool) (Diff, error) {
	return call[Diff](ctx, c, http.MethodGet, messagePath(id)+"/diff?stat="+strconv.FormatBool(stat), nil)
}

// DiffSession is [Client.Diff] for all messages of a session that are not undone.
func (c *Client) DiffSession(ctx context.Context, name string, stat bool) (Diff, error) {
	return call[Diff](ctx, c, http.MethodGet, sessionPath(name)+"/diff?stat="+strconv.FormatBool(stat), nil)
}

// Undo takes back what a message changed, and keeps what was changed afterwards. Where
// the two collide it changes nothing, and its error is a [ProblemConflict].
func (c *Client) Undo(ctx context.Context, id MessageID, request UndoRequest) (UndoResult, error) {
	return call[UndoResult](ctx, c, http.MethodPost, messagePath(id)+"/undo", request)
}

// UndoSession is [Client.Undo] for all messages of a session at once.
func (c *Client) UndoSession(ctx context.Context, name string, request UndoRequest) (UndoResult, error) {
	return call[UndoResult](ctx, c, http.MethodPost, sessionPath(name)+"/undo", request)
}
