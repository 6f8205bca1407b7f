package drover

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
)

func taskPath(name string) string { return "/v1/tasks/" + url.PathEscape(name) }

// Tasks returns the tasks, oldest first. Without all, it leaves out those that ended before the last day.
func (c *Client) Tasks(ctx context.Context, all bool) ([]Task, error) {
	return call[[]Task](ctx, c, http.MethodGet, "/v1/tasks?all="+strconv.FormatBool(all), nil)
}

// Task returns a task as it is now.
func (c *Client) Task(ctx context.Context, name string) (Task, error) {
	return call[Task](ctx, c, http.MethodGet, taskPath(name), nil)
}

// WaitForTask returns a task once drover can do no more for it without a person. Ending ctx leaves it running.
func (c *Client) WaitForTask(ctx context.Context, name string) (Task, error) {
	return call[Task](ctx, c, http.MethodGet, taskPath(name)+"?wait=true", nil)
}

// SendTask makes a task under the standing terms.
func (c *Client) SendTask(ctx context.Context, request TaskRequest) (SentTask, error) {
	request.Caller = c.callerOr(request.Caller)
	return call[SentTask](ctx, c, http.MethodPost, "/v1/tasks", request)
}

// SendSubtask is for the agent of a task that was sent with [Request.Delegate], during its turn.
func (c *Client) SendSubtask(ctx context.Context, parent string, request TaskRequest) (SentTask, error) {
	return call[SentTask](ctx, c, http.MethodPost, taskPath(parent)+"/subtasks", request)
}

// StopSubtask is [Client.Stop] for such an agent.
func (c *Client) StopSubtask(ctx context.Context, parent, name string) (Session, error) {
	return call[Session](ctx, c, http.MethodPost, taskPath(parent)+"/subtasks/"+pathSegment(name)+"/stop", nil)
}

// Land puts tasks in their merge queues, and returns them without waiting.
func (c *Client) Land(ctx context.Context, request LandRequest) ([]Task, error) {
	request.Caller = c.callerOr(request.Caller)
	return call[[]Task](ctx, c, http.MethodPost, "/v1/land", request)
}

// Propose has drover open the tasks' pull requests, and returns the tasks without waiting.
func (c *Client) Propose(ctx context.Context, request ProposeRequest) ([]Task, error) {
	request.Caller = c.callerOr(request.Caller)
	return call[[]Task](ctx, c, http.MethodPost, "/v1/pulls", request)
}

// UndoTask has the merge queue revert a landed task, and does not wait for that.
func (c *Client) UndoTask(ctx context.Context, name string, request TaskUndoRequest) (TaskUndo, error) {
	request.Caller = c.callerOr(request.Caller)
	return call[TaskUndo](ctx, c, http.MethodPost, taskPath(name)+"/undo", request)
}

// DiscardTask closes a task, and deletes its worktree and its branch with all the work that they hold.
func (c *Client) DiscardTask(ctx context.Context, name string) (Session, error) {
	return call[Session](ctx, c, http.MethodPost, taskPath(name)+"/discard", nil)
}
