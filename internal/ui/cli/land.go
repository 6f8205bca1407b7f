package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/report/words"
)

func (a *app) landCommand() *cobra.Command {
	var request drover.LandRequest
	var noWait bool
	cmd := &cobra.Command{
		Use:   "land (TASK... | --ready)",
		Short: "Merge tasks into their branch, if the result passes the check",
		Long: `Build the commit that the target branch would become, run the check on exactly that, and
then move the branch. Tasks are tried together. One that conflicts, or fails only in
combination, goes back to its agent while the others land. Your uncommitted work is
never touched. A task that has landed is removed with its branch and its worktree.

It exits 0 if all have landed, and 1 otherwise. Ctrl-C leaves the landing running.`,
		Example:           "  drover land --ready\n  drover land login signup --onto release --push",
		ValidArgsFunction: completeTasks,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, names []string) error {
			if request.Tasks = names; request.Ready == (len(names) > 0) {
				return usageError("name the tasks to land, or use --ready; `drover tasks` lists them")
			}
			tasks, err := client.Land(ctx, request)
			if problem.Is(err, drover.ProblemConflict) {
				return &exitError{exitFailed, err}
			} else if err != nil {
				return err
			}
			return a.followTasks(ctx, client, tasks, "Landing", !noWait, drover.TaskLanded)
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&request.Ready, "ready", false, "land every ready task; inside a repository, only its own")
	flags.Func("onto", "land on `BRANCH` (default: the one that each task began on)", notBlank(&request.Onto))
	flags.BoolVar(&request.Push, "push", false, "push the branch too, and never by force")
	flags.BoolVar(&noWait, "no-wait", false, "return once the tasks are in the queue")
	return cmd
}

// followTasks prints what becomes of some tasks that drover has been asked to take further. It fails unless all reach a goal.
func (a *app) followTasks(ctx context.Context, client *drover.Client, tasks []drover.Task, doing string, wait bool, goals ...drover.TaskState) error {
	doing += " " + words.Count(len(tasks), "task")
	if len(tasks) == 0 {
		return a.print(tasks, func(out *stream) { out.line("No task is ready to land; `drover tasks` says what each needs.") })
	} else if !wait {
		return a.print(tasks, func(out *stream) { out.say("%s; `drover tasks` shows how far that is.", doing) })
	}
	a.screen.note(doing + ".")
	tasks, err := awaitTasks(ctx, client, tasks, a.screen, func(task drover.Task) {
		if !a.json {
			printLanding(a.stdout, task)
		}
	})
	if err != nil {
		return err
	}
	if err := a.print(tasks, func(*stream) {}); err != nil || !slices.ContainsFunc(tasks, func(t drover.Task) bool { return !slices.Contains(goals, t.State) }) {
		return err
	}
	return exitWith(exitFailed)
}

// awaitTasks hands each task to done as drover finishes with it, and returns them all as they are in the end.
func awaitTasks(ctx context.Context, client *drover.Client, tasks []drover.Task, progress *screen, done func(drover.Task)) ([]drover.Task, error) {
	var printing sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for i, task := range tasks {
		group.Go(func() (err error) {
			stop := tellRepairs(ctx, client, task, func(sentence string) {
				printing.Lock()
				defer printing.Unlock()
				progress.note(sentence)
			})
			tasks[i], err = client.WaitForTask(ctx, task.Name)
			if stop(); err == nil {
				printing.Lock()
				defer printing.Unlock()
				done(tasks[i])
			}
			return err
		})
	}
	return tasks, group.Wait()
}

// tellRepairs says each time that a task goes back to its agent, since that may take long. It has told of all once stop returns.
func tellRepairs(ctx context.Context, client *drover.Client, task drover.Task, tell func(sentence string)) (stop func()) {
	query := drover.EventQuery{Session: task.Name, Follow: true}
	read := func(ctx context.Context) {
		for event, err := range client.Events(ctx, query) {
			if err != nil {
				return // The caller learns the truth by waiting.
			}
			query.After = event.Cursor
			if event.Type == drover.EventAdmission && event.Origin == drover.OriginLanding && event.Attempt == "" && !event.Time.Before(task.UpdatedAt) {
				tell(fmt.Sprintf("%s does not fit %s, and goes back to its agent; `drover log %[1]s` shows why.", task.Name, task.Onto))
			}
		}
	}
	following, cancel := context.WithCancel(ctx)
	var reader sync.WaitGroup
	reader.Go(func() { read(following) })
	return func() {
		cancel()
		reader.Wait()
		query.Follow = false
		read(ctx)
	}
}

func printLanding(out *stream, task drover.Task) {
	facts := string(task.Command)
	if task.State == drover.TaskLanded {
		facts = words.Facts(words.Landed(task), words.TaskSize(task))
	}
	out.table([]row{{
		cells: []string{out.paint(words.TaskTone(task), fmt.Sprintf("%-8s", task.State)), out.paint(strong, task.Name), clean(facts)},
		notes: taskNotes(out, task),
	}})
}

// awaitLanding is the end of a run that was asked to land its task.
func (a *app) awaitLanding(ctx context.Context, client *drover.Client, name string) error {
	task, err := a.awaitRest(ctx, client, name)
	if err != nil {
		return withExitCode(err, exitUnknown)
	}
	if printLanding(a.screen.stream, task); task.State != drover.TaskLanded && (task.State != drover.TaskOpen || task.Blocked) {
		return exitWith(exitFailed)
	}
	return nil
}

// awaitRest returns a task once drover has finished with it. With pr-merge, it has not while the pull request is open.
func (a *app) awaitRest(ctx context.Context, client *drover.Client, name string) (drover.Task, error) {
	merging := func(task drover.Task) bool {
		return task.State == drover.TaskOpen && task.Terms.Land == drover.LandPullMerge && !task.Blocked
	}
	task, err := client.WaitForTask(ctx, name)
	if err != nil || !merging(task) {
		return task, err
	}
	a.screen.note(fmt.Sprintf("Waiting for the merge of %s.", task.Pull.URL))
	for event, err := range client.Events(ctx, drover.EventQuery{Session: name, Follow: true}) {
		if err == nil && event.Task != nil && !event.Time.Before(task.UpdatedAt) {
			task, err = client.WaitForTask(ctx, name)
		}
		if err != nil || !merging(task) {
			return task, err
		}
	}
	return task, ctx.Err()
}

// undoTask reverts a landed task through its merge queue.
func (a *app) undoTask(ctx context.Context, client *drover.Client, name string, push bool) error {
	undo, err := client.UndoTask(ctx, name, drover.TaskUndoRequest{Push: push})
	if err == nil {
		undo.Task, err = client.WaitForTask(ctx, name)
	}
	err = a.printResult(undo, err, func(out *stream) {
		if undo.Task.State == drover.TaskUndone {
			out.say("Undid task %s by a new commit on %s.", name, undo.Task.Onto)
		} else {
			out.say("%s", undo.Task.Detail)
		}
		if len(undo.BuiltOn) > 0 {
			out.line(out.paint(warning, "These tasks built on it: "+strings.Join(undo.BuiltOn, ", ")+"."))
		}
	})
	if err == nil && undo.Task.State != drover.TaskUndone {
		return exitWith(exitFailed)
	}
	return err
}
