package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
)

func (a *app) prCommand() *cobra.Command {
	var request drover.ProposeRequest
	var noWait bool
	cmd := &cobra.Command{
		Use:   "pr (TASK... | --ready)",
		Short: "Open pull requests for tasks, and have their agents answer CI and comments",
		Long: `Push each task's branch and open its pull request, on GitHub, Gitea or Forgejo. drover then
watches it. A failed check, a colleague's comment or a conflict goes back to the task's agent,
and its repair is pushed once it has passed the task's check and review.

It returns once the pull requests are open. It exits 0 if all are, and 1 otherwise. For a task
that has one already, it looks again at once and gives the agent new tries.`,
		Example:           "  drover pr --ready\n  drover pr login --merge",
		ValidArgsFunction: completeTasks,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, names []string) error {
			if request.Tasks = names; request.Ready == (len(names) > 0) {
				return usageError("name the tasks, or use --ready; `drover tasks` lists them")
			}
			tasks, err := client.Propose(ctx, request)
			if problem.Is(err, drover.ProblemConflict) {
				return &exitError{exitFailed, err}
			} else if err != nil {
				return err
			}
			return a.followTasks(ctx, client, tasks, "Proposing", !noWait, drover.TaskOpen, drover.TaskLanded)
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&request.Ready, "ready", false, "take every ready task; inside a repository, only its own")
	flags.BoolVar(&request.Draft, "draft", false, "open them as drafts")
	flags.BoolVar(&request.Merge, "merge", false, "merge each once its checks have passed and the forge allows it")
	flags.Func("onto", "propose them for `BRANCH` (default: the one that each task began on)", notBlank(&request.Onto))
	flags.BoolVar(&noWait, "no-wait", false, "return before the pull requests are open")
	return cmd
}
