package api

import (
	"cmp"
	"context"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
)

// Landing moves a person's branch and may push it, so the scope send is not enough for it.
func (s *server) addTaskRoutes() {
	type listInput struct {
		All bool `query:"all" doc:"Also those that ended before the last day"`
	}
	route(s, "list-tasks", "GET /v1/tasks", "List the tasks", overAny(drover.ScopeRead),
		func(ctx context.Context, in *listInput) ([]drover.Task, error) {
			tasks, err := s.Tasks.List(ctx, in.All)
			tasks = slices.DeleteFunc(tasks, func(task drover.Task) bool { return !readable(ctx).Covers(task.Name) })
			for i := range tasks {
				tasks[i].Conflicts = slices.DeleteFunc(tasks[i].Conflicts, func(name string) bool { return !readable(ctx).Covers(name) })
			}
			return tasks, err
		})

	type readInput struct {
		Name string `path:"name"`
		Wait bool   `query:"wait" doc:"Return once drover can do no more for it without a person"`
	}
	route(s, "get-task", "GET /v1/tasks/{name}", "Read a task", overPathSession(drover.ScopeRead),
		func(ctx context.Context, in *readInput) (drover.Task, error) {
			if !in.Wait {
				return s.Tasks.Task(ctx, in.Name)
			}
			ctx, release := s.lease(ctx)
			defer release()
			task, err := s.Tasks.Wait(ctx, in.Name)
			return task, leaseError(ctx, err)
		})

	route(s, "send-task", "POST /v1/tasks", "Make a task under the standing terms", overDaemon(drover.ScopeSend),
		func(ctx context.Context, in *struct{ Body drover.TaskRequest }) (drover.SentTask, error) {
			in.Body.Caller = trusted(ctx, in.Body.Caller)
			return s.Tasks.Send(ctx, in.Body)
		})

	type subtaskInput struct {
		Name string `path:"name"`
		Body drover.TaskRequest
	}
	route(s, "send-subtask", "POST /v1/tasks/{name}/subtasks", "Start a subtask, as a task's own agent", overPathSession(identity.ScopeDelegate),
		func(ctx context.Context, in *subtaskInput) (drover.SentTask, error) {
			return s.Tasks.Delegate(ctx, in.Name, in.Body)
		})

	type stopInput struct {
		Name    string `path:"name"`
		Subtask string `path:"subtask"`
	}
	route(s, "stop-subtask", "POST /v1/tasks/{name}/subtasks/{subtask}/stop", "Stop a subtask, as a task's own agent", overPathSession(identity.ScopeDelegate),
		func(ctx context.Context, in *stopInput) (drover.Session, error) {
			return s.Tasks.StopSubtask(ctx, in.Name, in.Subtask)
		})

	route(s, "land", "POST /v1/land", "Put tasks in their merge queues", overDaemon(drover.ScopeApprove),
		func(ctx context.Context, in *struct{ Body drover.LandRequest }) ([]drover.Task, error) {
			in.Body.Caller = trusted(ctx, in.Body.Caller)
			return s.Tasks.Land(ctx, in.Body)
		})

	route(s, "propose", "POST /v1/pulls", "Open the pull requests of tasks, and watch them", overDaemon(drover.ScopeApprove),
		func(ctx context.Context, in *struct{ Body drover.ProposeRequest }) ([]drover.Task, error) {
			in.Body.Caller = trusted(ctx, in.Body.Caller)
			return s.Tasks.Propose(ctx, in.Body)
		})

	type undoInput struct {
		Name string `path:"name"`
		Body *drover.TaskUndoRequest
	}
	route(s, "undo-task", "POST /v1/tasks/{name}/undo", "Revert a landed task through its merge queue", overPathSession(drover.ScopeApprove),
		func(ctx context.Context, in *undoInput) (drover.TaskUndo, error) {
			request := *cmp.Or(in.Body, &drover.TaskUndoRequest{})
			request.Caller = trusted(ctx, request.Caller)
			return s.Tasks.Undo(ctx, in.Name, request)
		})

	route(s, "discard-task", "POST /v1/tasks/{name}/discard", "Close a task, and delete its branch and files", overPathSession(drover.ScopeApprove),
		func(ctx context.Context, in *nameInput) (drover.Session, error) {
			return s.Tasks.Discard(ctx, in.Name)
		})
}
