package cli

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

type continueReport struct {
	drover.ContinueSettings
	Sessions []continueRow `json:"sessions"`
}

type continueRow struct {
	Name      string              `json:"name"`
	Continues int                 `json:"continues"`
	LastTurn  drover.OptionalText `json:"lastTurn"`
	Wait      *drover.Wait        `json:"wait"`
}

func (a *app) continueCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "continue [on | off | limit N]",
		Short: "Show or set how turns are continued after errors",
		Long: `Show or set automatic continues. The settings are stored, and apply to all
sessions at once, and to the Claude Code plugin. The limit, from 1 to 999, is for
one stretch of failures. Turning them off fails the messages that are waiting
for one.`,
		Example:   "  drover continue\n  drover continue limit 20\n  drover continue off",
		ValidArgs: []string{"on", "off", "limit"},
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) error {
			change, err := parseContinueChange(args)
			if err == nil && len(args) > 0 {
				_, err = client.SetContinue(ctx, change)
			}
			if err != nil {
				return err
			}
			status, err := client.Status(ctx, true)
			if err != nil {
				return err
			}
			report := continueReport{ContinueSettings: status.Continue, Sessions: []continueRow{}}
			for _, s := range status.Sessions {
				if s.State != drover.SessionClosed {
					report.Sessions = append(report.Sessions, continueRow{s.Name, s.Continues, s.LastTurn, s.Wait})
				}
			}
			return a.print(report, func(out *stream) { printContinue(out, report, len(args) == 0) })
		}),
	}
}

func parseContinueChange(args []string) (drover.ContinueChange, error) {
	switch {
	case len(args) == 0:
		return drover.ContinueChange{}, nil
	case len(args) == 1 && (args[0] == "on" || args[0] == "off"):
		return drover.ContinueChange{Enabled: new(args[0] == "on")}, nil
	case args[0] != "limit":
		return drover.ContinueChange{}, usageError("continue takes on, off or limit N; see `drover continue --help`")
	case len(args) == 2:
		if limit, err := strconv.ParseUint(args[1], 10, 16); err == nil && limit >= recovery.MinLimit && limit <= recovery.MaxLimit {
			return drover.ContinueChange{Limit: new(int(limit))}, nil
		}
	}
	return drover.ContinueChange{}, usageError("the limit must be a whole number from %d to %d, as in `drover continue limit 20`",
		recovery.MinLimit, recovery.MaxLimit)
}

func describeContinue(out *stream, settings drover.ContinueSettings) string {
	state := out.paint(warning, "off")
	if settings.Enabled {
		state = out.paint(good, "on")
	}
	return fmt.Sprintf("automatic continues are %s%slimit %d", state, separator, settings.Limit)
}

func printContinue(out *stream, report continueReport, withSessions bool) {
	out.line(describeContinue(out, report.ContinueSettings))
	if !withSessions || len(report.Sessions) == 0 {
		return
	}
	rows := []row{heading(out, "SESSION", "COUNT", "LAST TURN")}
	for _, s := range report.Sessions {
		cells := []string{clean(s.Name), describeCount(out, s.Continues, report.Limit), orDash(s.LastTurn != "", clean(string(s.LastTurn)))}
		rows = append(rows, row{cells, waitNotes(out, s.Wait, time.Now())})
	}
	out.table(rows)
}
