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

// statusForCompletion never starts the daemon: pressing Tab should start no work.
func statusForCompletion(cmd *cobra.Command) drover.Status {
	client, _, err := passiveClient()
	if err != nil {
		return drover.Status{}
	}
	defer client.Close()
	status, _ := client.Status(cmd.Context(), false)
	return status
}

func completeSessions(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return sessionNames(statusForCompletion(cmd)), cobra.ShellCompDirectiveNoFileComp
}

func completeMessages(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return messageIDs(statusForCompletion(cmd)), cobra.ShellCompDirectiveNoFileComp
}

func completePredecessors(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	status := statusForCompletion(cmd)
	names := messageIDs(status)
	status.Sessions = slices.DeleteFunc(status.Sessions, func(s drover.Session) bool { return s.Worktree == nil })
	return append(sessionNames(status), names...), cobra.ShellCompDirectiveNoFileComp
}

// completeRefs offers the branches and tags of the repository that -C names.
func completeRefs(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	list := exec.CommandContext(cmd.Context(), "git", "for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/remotes", "refs/tags")
	list.Dir = cmd.Flag("dir").Value.String()
	names, _ := list.Output() // Outside a repository there is nothing to offer.
	return strings.Fields(string(names)), cobra.ShellCompDirectiveNoFileComp
}

func andReviews(others func(drover.Status) []cobra.Completion) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		status := statusForCompletion(cmd)
		names := others(status)
		for _, review := range status.Reviews {
			names = append(names, cobra.CompletionWithDesc(string(review.ID), text.OneLine(review.Target)))
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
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

func completeHeldAccounts(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	for _, hold := range statusForCompletion(cmd).Holds {
		names = append(names, cobra.CompletionWithDesc(hold.Account, hold.Label))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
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
