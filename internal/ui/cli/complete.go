package cli

import (
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/text"
)

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err) // The name is a constant.
	}
}

// A lister picks the names of one kind from the daemon's status.
type lister func(drover.Status) []cobra.Completion

var (
	completeSessions     = fromStatus(sessionNames)
	completeMessages     = fromStatus(messageIDs)
	completeTasks        = fromStatus(taskNames)
	completePredecessors = fromStatus(taskNames, messageIDs)
)

func andReviews(others lister) cobra.CompletionFunc { return fromStatus(others, reviewIDs) }

// fromStatus never starts the daemon: pressing Tab should start no work.
func fromStatus(listers ...lister) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		if client, _, err := passiveClient(); err == nil {
			defer client.Close()
			status, _ := client.Status(cmd.Context(), false)
			for _, list := range listers {
				names = append(names, list(status)...)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

func reviewIDs(status drover.Status) (ids []cobra.Completion) {
	for _, review := range status.Reviews {
		ids = append(ids, cobra.CompletionWithDesc(string(review.ID), text.OneLine(review.Target)))
	}
	return ids
}

func sessionNames(status drover.Status) (names []cobra.Completion) {
	for _, s := range status.Sessions {
		names = append(names, cobra.CompletionWithDesc(s.Name, string(s.State)))
	}
	return names
}

func messageIDs(status drover.Status) (ids []cobra.Completion) {
	for _, s := range status.Sessions {
		if s.Current != nil {
			ids = append(ids, cobra.CompletionWithDesc(string(s.Current.ID), s.Name))
		}
	}
	return ids
}

func heldAccounts(status drover.Status) (names []cobra.Completion) {
	for _, hold := range status.Holds {
		names = append(names, cobra.CompletionWithDesc(hold.Account, hold.Label))
	}
	return names
}

func configForCompletion() config.Config {
	cfg := config.Default()
	if h, err := home.Find(); err == nil {
		cfg, _ = config.NewFile(h.Config).Load()
	}
	return cfg
}

func completeAgents(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return configForCompletion().AgentNames(), cobra.ShellCompDirectiveNoFileComp
}

func completePolicies(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return configForCompletion().Policies.Names(), cobra.ShellCompDirectiveNoFileComp
}

func taskNames(status drover.Status) []cobra.Completion {
	status.Sessions = slices.DeleteFunc(slices.Clone(status.Sessions), func(s drover.Session) bool { return s.Worktree == nil })
	return sessionNames(status)
}

// completeRefs offers the branches and tags of the repository that -C names.
func completeRefs(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	list := exec.CommandContext(cmd.Context(), "git", "for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/remotes", "refs/tags")
	list.Dir = cmd.Flag("dir").Value.String()
	names, _ := list.Output() // Outside a repository there is nothing to offer.
	return strings.Fields(string(names)), cobra.ShellCompDirectiveNoFileComp
}
