package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
)

type reviewFlags struct {
	// asked has the flags that go into the request as they are.
	asked                  drover.ReviewRequest
	dir                    string
	committed, uncommitted bool
	noWait, silent         bool
	format                 reportFormat
	timeout                timeoutFlag
	budget                 budgetFlags
}

func (f *reviewFlags) addTo(cmd *cobra.Command) {
	flags, r := cmd.Flags(), &f.asked
	flags.SortFlags = false
	flags.Func("base", "compare the branch with `REF` (default: found by itself)", notBlank(&r.Base))
	flags.Func("pr", "review pull request `N` on GitHub", fromOneTo(math.MaxInt32, &r.PR, "the number of a pull request, such as 42"))
	flags.BoolVar(&f.committed, "committed", false, "leave uncommitted changes out")
	flags.BoolVar(&f.uncommitted, "uncommitted", false, "review only uncommitted changes")
	flags.BoolVar(&r.Fix, "fix", false, "have findings fixed and reviewed again; with --pr it pushes and posts")
	flags.Func("angles", "the reviewers' angles, as `A,B` (default: chosen by what changed)", f.addAngles)
	flags.Func("rounds", "give up after `N` rounds (default: the settings', or 4)",
		fromOneTo(config.MaxRounds, &r.Rounds, fmt.Sprintf("a whole number from 1 to %d", config.MaxRounds)))
	flags.Func("verify", "a shell command `CMD` that must pass", notBlank(&r.Verify))
	flags.StringVarP(&r.Agent, "agent", "a", "", "the `AGENT` of every role that the settings give no other")
	flags.StringVar(&r.Model, "model", "", "the `MODEL` of those roles")
	flags.StringVar(&r.Policy, "policy", "", "the fixer's tool policy, by `NAME`; the others are always read-only")
	addSandboxFlag(cmd, &r.Sandbox)
	flags.BoolVar(&r.Post, "post", false, "post each round on the pull request")
	flags.BoolVar(&r.Ready, "ready", false, "mark a draft pull request ready once it is clean and its CI allows")
	flags.BoolVar(&r.Trust, "trust", false, "let --fix and --verify run the code of a fork's pull request")
	flags.StringVarP(&f.dir, "dir", "C", "", "a `DIR` of the repository (default: the current one)")
	f.format.addTo(cmd)
	f.timeout.addTo(cmd)
	flags.BoolVar(&f.noWait, "no-wait", false, "print the review's id once it is on disk, and return")
	flags.BoolVarP(&f.silent, "quiet", "q", false, "show no progress")
	f.budget.addLimitsTo(cmd)

	cmd.ValidArgsFunction = cobra.NoFileCompletions
	completeFlag(cmd, "agent", completeAgents)
	completeFlag(cmd, "policy", completePolicies)
	completeFlag(cmd, "dir", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
}

// notBlank keeps a script's unset variable from quietly changing what is checked.
func notBlank(into *string) func(string) error {
	return func(value string) error {
		if *into = value; strings.TrimSpace(value) == "" {
			return errors.New("it needs a value")
		}
		return nil
	}
}

func fromOneTo(most int, into *int, want string) func(string) error {
	return func(value string) (err error) {
		if *into, err = strconv.Atoi(value); err != nil || *into < 1 || *into > most {
			return errors.New("it needs " + want)
		}
		return nil
	}
}

func (f *reviewFlags) addAngles(list string) error {
	for angle := range strings.SplitSeq(list, ",") {
		if angle = strings.TrimSpace(angle); angle == "" {
			return errors.New("it needs names with commas between them, such as correctness,tests")
		}
		if !slices.Contains(f.asked.Angles, angle) {
			f.asked.Angles = append(f.asked.Angles, angle)
		}
	}
	return nil
}

func (f *reviewFlags) request() (request drover.ReviewRequest, err error) {
	request = f.asked
	switch {
	case request.PR != 0 && (request.Base != "" || f.committed || f.uncommitted):
		return request, usageError("--pr takes its base and its commits from GitHub; leave out --base, --committed and --uncommitted")
	case f.committed && f.uncommitted:
		return request, usageError("--committed and --uncommitted exclude each other; give neither to review both")
	case f.noWait && f.format.isDocument():
		return request, usageError("--no-wait prints no report; get it later with `drover show ID --format %s`", f.format)
	case f.committed:
		request.Changes = drover.ChangesCommitted
	case f.uncommitted:
		request.Changes = drover.ChangesUncommitted
	}
	request.Budget = f.budget.limits
	request.Dir, err = absoluteDir(f.dir)
	return request, err
}
