package cli

import (
	"context"
	"iter"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

func (a *app) tasksCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "tasks",
		Short: "List the tasks, and what to do with each",
		Long: `A task is a session with a branch of its own. This shows each one's state, its size, its cost
with its reviews, and the next command. A task is ready once the head of its branch has passed
its check and its review.`,
		Example: "  drover tasks\n  drover land --ready",
		Args:    cobra.NoArgs,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, _ []string) error {
			tasks, err := client.Tasks(ctx, all)
			return a.printResult(tasks, err, func(out *stream) { printTasks(out, tasks) })
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "also list those that ended before the last day")
	return cmd
}

func printTasks(out *stream, tasks []drover.Task) {
	if len(tasks) == 0 {
		out.line("There are no tasks. `drover send --worktree PROMPT` makes one.")
		return
	}
	rows, ready := []row{heading(out, "TASK", "STATE", "SIZE", "COST", "PASSED", "NEXT")}, 0
	for twig, task := range asTree(tasks) {
		if task.State == drover.TaskReady && !task.Terms.Land.ByPull() && task.Parent == "" {
			ready++
		}
		rows = append(rows, row{notes: taskNotes(out, task), cells: []string{
			twig + out.paint(strong, task.Name), out.paint(words.TaskTone(task), string(task.State)),
			words.TaskSize(task), words.TaskCost(task), words.Evidence(task), clean(string(task.Command)),
		}})
	}
	for _, line := range out.lineUpWithin(rows, 0) { // A command that is cut off is of no use.
		out.line(line)
	}
	if ready > 0 {
		out.line("")
		out.say("%d ready to land: drover land --ready", ready)
	}
}

// asTree puts each subtask after its parent, if that is listed, and gives it a twig to stand before its name.
func asTree(tasks []drover.Task) iter.Seq2[string, drover.Task] {
	listed, subtasks := map[string]bool{}, map[string][]drover.Task{}
	for _, task := range tasks {
		listed[task.Name], subtasks[task.Parent] = true, append(subtasks[task.Parent], task)
	}
	return func(yield func(string, drover.Task) bool) {
		for _, task := range tasks {
			if !listed[task.Parent] && !yield("", task) {
				return
			}
			for _, subtask := range subtasks[task.Name] {
				if !yield("└ ", subtask) {
					return
				}
			}
		}
	}
}

func taskNotes(out *stream, task drover.Task) (notes []string) {
	if pull := words.Pull(task); pull != "" {
		notes = append(notes, clean(pull))
	}
	if task.Detail != "" {
		notes = append(notes, clean(text.OneLine(task.Detail)))
	}
	if task.LastWords != "" {
		notes = append(notes, out.paint(quiet, "“"+text.OneLine(task.LastWords)+"”"))
	}
	if conflicts := words.Conflicts(task); conflicts != "" {
		notes = append(notes, out.paint(warning, conflicts))
	}
	return notes
}
