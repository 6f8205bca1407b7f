package cli

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/sys/textfile"
)

const maxExplained = 16 << 20

func (a *app) explainCommand() *cobra.Command {
	return parentCommand("explain", "Say how drover reads an error, a rejection or a tool call",
		a.explainFailureCommand(), a.explainRejectionCommand(), a.explainPolicyCommand())
}

func (a *app) explainFailureCommand() *cobra.Command {
	var nowFlag string
	cmd := &cobra.Command{
		Use:   "failure",
		Short: "Classify an agent's error text from stdin",
		Long: `Read an agent's error text from stdin, and print its class and any reset time,
without the safety margin. A time with no zone is read in TZ. Needs no daemon.`,
		Example: `  echo "You've hit your limit · resets 5pm (Europe/Madrid)" | drover explain failure`,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			now, err := parseNow(nowFlag)
			if err != nil {
				return err
			}
			errorText, err := readExplained(a.stdin, "an agent's error text")
			if err != nil {
				return err
			}
			reading := recovery.Read(recovery.Report{Text: errorText}, now, time.Local)
			result := struct {
				Class    drover.FailureClass `json:"class"`
				ResetsAt *time.Time          `json:"resetsAt"`
			}{Class: reading.Class}
			if !reading.ResetsAt.IsZero() {
				result.ResetsAt = &reading.ResetsAt
			}
			return a.print(result, func(out *stream) { printReading(out, reading, now.Local()) })
		},
	}
	cmd.Flags().StringVar(&nowFlag, "now", "", "read the text as of `TIME`, such as 2027-01-05T09:00:00Z")
	return cmd
}

func parseNow(value string) (time.Time, error) {
	if value == "" {
		return time.Now(), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04"} {
		if now, err := time.ParseInLocation(layout, value, time.Local); err == nil {
			return now, nil
		}
	}
	return time.Time{}, usageError("--now %q is not a date with a time; write it like 2027-01-05T09:00:00Z", value)
}

func printReading(out *stream, reading recovery.Reading, now time.Time) {
	printField(out, "class", withDetail(string(reading.Class), reading.Label))
	if !reading.ResetsAt.IsZero() {
		printField(out, "resets", reading.ResetsAt.Format(time.RFC3339)+separator+words.Clock(reading.ResetsAt, now)+" (in "+words.Span(reading.ResetsAt.Sub(now))+")")
	}
	action, held := "continues after a backoff", "the account"
	if reading.OneModel {
		held = "the model"
	}
	switch reading.Class {
	case drover.FailureUsageLimit:
		if action = "holds " + held + ", and continues after the reset"; !reading.Earliest.IsZero() {
			action = "holds " + held + ", and probes from " + words.Clock(reading.Earliest, now) + ", since the reset is in doubt"
		}
	case drover.FailureContext:
		action = "compacts and continues once, then fails"
	case drover.FailureAuth, drover.FailureBilling:
		action = "fails at once, and holds " + held
	case drover.FailureInvalid:
		action = "fails at once"
	case drover.FailureTransient, drover.FailureOther:
	}
	printField(out, "drover", action)
}

func (a *app) explainRejectionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "rejection",
		Short:   "Classify the rejection in a message's JSON from stdin",
		Long:    "Read a message's JSON from stdin, and print its rejection's category, verdict and\nkind. Needs no daemon.",
		Example: "  drover show k3q7 --json | drover explain rejection",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			input, err := readExplained(a.stdin, "a message's JSON")
			if err != nil {
				return err
			}
			var record *rejection.Record
			if err := json.Unmarshal([]byte(input), &record); err != nil || record == nil {
				return usageError("standard input is not one JSON object; pipe in what `drover show ID --json` prints")
			}
			fact := rejection.Read(*record)
			return a.print(fact, func(out *stream) {
				printField(out, "category", string(fact.Category))
				printField(out, "verdict", cmp.Or(string(fact.Verdict), "none"))
				printField(out, "kind", cmp.Or(string(fact.Kind), "none"))
			})
		},
	}
}

func readExplained(stdin io.Reader, what string) (string, error) {
	input, err := textfile.Read(stdin, maxExplained)
	if err != nil {
		return "", usageError("standard input: %v", err)
	}
	if strings.TrimSpace(input) == "" {
		return "", usageError("standard input is empty; pipe in %s", what)
	}
	return input, nil
}
