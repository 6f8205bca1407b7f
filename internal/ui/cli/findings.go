package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover/internal/review/findings"
	"github.com/drover-sh/drover/internal/sys/textfile"
)

const maxFindingsInput = 64 << 20

func (a *app) findingsCommand() *cobra.Command {
	return parentCommand("findings", "Run the pure functions of a review on JSON",
		jsonFilter(a, findings.ClusterJSON, &cobra.Command{
			Use:   "cluster",
			Short: "Group findings by root cause",
			Long: `Read {"headSha", "findings"} from stdin, and print the clusters of findings that
have the same file, line and recommendation. Needs no daemon.`,
			Example: "  drover findings cluster < findings.json",
		}),
		jsonFilter(a, findings.ActListJSON, &cobra.Command{
			Use:   "act-list",
			Short: "List one finding for each cluster to act on",
			Long: `Read {"headSha", "findings", "verdict"} from stdin. Print the findings, each with
the judge's ruling on its cluster, and which of them to act on. Needs no daemon.`,
			Example: "  drover findings act-list < judged.json",
		}),
		jsonFilter(a, findings.CheckFixesJSON, &cobra.Command{
			Use:   "check-fixes",
			Short: "Check a fixer's claims against the facts",
			Long: `Read {"handoff", "liveThreads", "containment"} from stdin, and print each thread
whose fix is claimed and not proved. It exits 0 either way, so read "ok".
Needs no daemon.`,
			Example: "  drover findings check-fixes < handoff.json | jq -e .ok",
		}),
	)
}

// jsonFilter makes cmd print what a function makes of stdin.
func jsonFilter[Answer any](a *app, function func(input []byte) (Answer, error), cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(*cobra.Command, []string) error {
		a.json = false // The output is always JSON, and an error must not pass for an answer.
		input, err := textfile.Read(a.stdin, maxFindingsInput)
		switch {
		case errors.Is(err, textfile.ErrTooLarge):
			return usageError("standard input is larger than %d MiB; shorten the findings' texts", maxFindingsInput>>20)
		case err != nil:
			return usageError("standard input: %v", err)
		case strings.TrimSpace(input) == "":
			return usageError("standard input is empty; pipe in the JSON that `%s --help` describes", cmd.CommandPath())
		}
		answer, err := function([]byte(input))
		if err != nil {
			return usageError("%v", err)
		}
		return a.stdout.json(answer)
	}
	return cmd
}
