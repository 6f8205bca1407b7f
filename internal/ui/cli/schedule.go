package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/ui/cli/taskfile"
)

func (a *app) scheduleCommand() *cobra.Command {
	cmd := parentCommand("schedule", "Send a message later, or again and again",
		a.scheduleAddCommand(),
		a.scheduleListCommand(),
		a.scheduleSteerCommand("pause", "Keep a schedule from starting runs", (*drover.Client).PauseSchedule, sayPaused),
		a.scheduleSteerCommand("resume", "Go on from the next slot, or run a one-off whose time has passed", (*drover.Client).ResumeSchedule, sayPlan),
		a.scheduleSteerCommand("remove", "Remove a schedule, and the environment that was kept for it", (*drover.Client).RemoveSchedule, sayRemoved),
	)
	cmd.Example = "  drover schedule add deps --cron '30 2 * * *' \"update the dependencies\"\n  drover schedule list"
	return cmd
}

func (a *app) scheduleAddCommand() *cobra.Command {
	flags := requestFlags{scheduled: true}
	var request drover.ScheduleRequest
	cmd := &cobra.Command{
		Use:   "add NAME (--cron EXPR | --every D | --at TIME) [PROMPT | -f FILE | -]",
		Short: "Add a schedule, and show its next runs",
		Long: `Add a schedule. Each run is sent as drover send would send it from here, with
this command's environment, and opens a new session unless -s names one. Files
are read now. --deadline is read afresh from the time that each run is due.

Runs never overlap. Those that fall while the machine sleeps, or the daemon is
stopped, become one late run. Three failed runs in a row pause the schedule.

With --issues, each run makes tasks from the label's new issues, and needs no prompt.`,
		Example: `  drover schedule add deps --cron '30 2 * * mon-fri' --worktree --deadline 07:00 -f deps.md
  drover schedule add triage --every 4h -s triage "label the new issues"
  drover schedule add backlog --every 5m --issues drover --land pr
  drover schedule add later --at 02:30 "finish the migration"`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("a schedule needs a NAME")
			}
			return nil
		},
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) (err error) {
			if len(flags.files) > 1 {
				return usageError("a schedule sends one prompt; add a schedule for each -f FILE")
			}
			var prompt taskfile.File
			if len(args)+len(flags.files) > 1 {
				prompt, err = flags.prompt(args[1:], a.stdin)
			} else if request.Issues == "" {
				err = usageError("a schedule needs a NAME and then a prompt; give PROMPT, -f FILE, or - for standard input")
			}
			if err != nil {
				return err
			}
			if request.Request, err = flags.sharedRequest(prompt); err != nil {
				return err
			}
			request.Name, request.Deadline, request.Request.DeadlineAs = args[0], request.Request.DeadlineAs, ""
			if request.Zone == "" {
				if request.Zone, err = localZoneName(); err != nil {
					return err
				}
			}
			added, err := client.AddSchedule(ctx, request)
			return a.printResult(added, err, func(out *stream) {
				if sayPlan(out, added); added.Issues != "" && request.Request.Land == "" {
					out.say("Its tasks get pull requests only with `drover pr`, unless the settings have land = \"pr\"; --land pr opens them unasked.")
				}
			})
		}),
	}
	cmd.Flags().StringVar(&request.Cron, "cron", "", "run by the crontab `EXPR`: minute hour day month weekday, or @daily and the like")
	cmd.Flags().StringVar(&request.Every, "every", "", "run each time that `D` has passed, such as 90m or 2d")
	cmd.Flags().StringVar(&request.At, "at", "", "run once at `TIME`, such as 02:30, 'tomorrow 9:00' or 8h")
	cmd.Flags().StringVar(&request.Zone, "tz", "", "read times in `ZONE`, such as Europe/Berlin (default: this machine's)")
	flags.addTo(cmd, drover.IfBusyQueue)
	addLabelFlag(cmd, &request.Issues)
	// The daemon refuses them with the cause, which an unknown flag would not give.
	cmd.Flag("id").Hidden, cmd.Flag("after").Hidden = true, true
	return cmd
}

func (a *app) scheduleListCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "list [NAME]",
		Short:             "List the schedules, or one with its last runs",
		Example:           "  drover schedule list\n  drover schedule list deps",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSchedules,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) error {
			if len(args) == 1 {
				one, err := client.Schedule(ctx, args[0])
				return a.printResult(one, err, func(out *stream) { printSchedule(out, one) })
			}
			all, err := client.Schedules(ctx)
			return a.printResult(all, err, func(out *stream) { printSchedules(out, all) })
		}),
	}
}

func (a *app) scheduleSteerCommand(verb, short string,
	steer func(*drover.Client, context.Context, string) (drover.Schedule, error), say func(*stream, drover.Schedule),
) *cobra.Command {
	return &cobra.Command{
		Use:               verb + " NAME",
		Short:             short,
		Example:           fmt.Sprintf("  drover schedule %s deps", verb),
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSchedules,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) error {
			steered, err := steer(client, ctx, args[0])
			return a.printResult(steered, err, func(out *stream) { say(out, steered) })
		}),
	}
}

func completeSchedules(cmd *cobra.Command, _ []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if client, _, err := passiveClient(); err == nil {
		defer client.Close()
		all, _ := client.Schedules(cmd.Context())
		for _, s := range all {
			names = append(names, cobra.CompletionWithDesc(s.Name, text.OneLine(s.Title)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
