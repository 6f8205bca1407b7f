package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/policy/gate"
	"github.com/drover-sh/drover/internal/policy/tool"
)

func (a *app) explainPolicyCommand() *cobra.Command {
	var (
		name, dir string
		call      tool.Call
	)
	cmd := &cobra.Command{
		Use:   "policy [COMMAND]",
		Short: "Say what a policy would do with a tool call",
		Long: `Print the action that a policy takes on a tool call, with the rule and the reason.
It runs nothing, needs no daemon, and exits 0 whatever the action.`,
		Example: `  drover explain policy 'git push --force'
  drover explain policy --kind edit --path ../notes.md
  drover explain policy --policy read-only --tool mcp__github__create_issue`,
		RunE: func(_ *cobra.Command, args []string) error {
			if err := completeCall(&call, args); err != nil {
				return err
			}
			return a.explainPolicy(name, dir, call)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&name, "policy", "", "the `NAME` of the policy (default: default_policy)")
	flags.StringVarP(&dir, "dir", "C", "", "the session's `DIR` (default: the current one)")
	flags.StringVar(&call.Name, "tool", "", "the tool's `NAME`, such as Edit or mcp__SERVER__TOOL")
	flags.StringVar((*string)(&call.Kind), "kind", "", "the tool's `KIND`: "+strings.Join(kindNames(), ", "))
	flags.StringArrayVar(&call.Paths, "path", nil, "a `FILE` that the tool touches; may be repeated")
	completeFlag(cmd, "dir", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	completeFlag(cmd, "kind", cobra.FixedCompletions(kindNames(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func kindNames() (names []string) {
	for _, kind := range policy.Kinds() {
		names = append(names, string(kind))
	}
	return names
}

// completeCall adds the command, and the kind if the flags leave it out.
func completeCall(call *tool.Call, args []string) error {
	if len(args) > 1 {
		return usageError("the command must be one argument; put it in quotes, as in `drover explain policy 'git push'`")
	}
	call.Command = strings.Join(args, "")
	switch {
	case call.Kind != "" && !slices.Contains(policy.Kinds(), call.Kind):
		return usageError("--kind %q is unknown; use one of %s", call.Kind, strings.Join(kindNames(), ", "))
	case call.Command != "" && cmp.Or(call.Kind, drover.ToolExecute) != drover.ToolExecute:
		return usageError("only a call of kind execute has a command; leave out --kind, or name a file with --path")
	case call.Command != "":
		call.Kind = drover.ToolExecute
	case call.Kind == "" && call.Name == "" && len(call.Paths) == 0:
		return usageError("there is no call to judge; give a command in quotes, or --tool, --kind or --path")
	case call.Kind == "":
		call.Kind = guessKind(*call)
	}
	return nil
}

func guessKind(call tool.Call) drover.ToolKind {
	switch strings.ToLower(call.Name) {
	case "", "read", "read_file":
		return drover.ToolRead
	case "edit", "multiedit", "notebookedit", "write", "write_file", "replace", "apply_patch":
		return drover.ToolEdit
	case "grep", "glob":
		return drover.ToolSearch
	case "webfetch", "websearch", "web_fetch", "web_search":
		return drover.ToolFetch
	}
	return drover.ToolOther
}

func (a *app) explainPolicy(name, dir string, call tool.Call) error {
	h, cfg, err := loadConfig()
	if err != nil {
		return err
	}
	chosen, err := cfg.Policies.Get(name)
	if err != nil {
		return usageError("%v", err)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return fmt.Errorf("cannot find the current directory: %w; give a full path with -C", err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return usageError("%s is not a directory; give the session's with -C", dir)
	}
	judge := gate.New(h, dir, os.Environ(), cfg.KeyFiles()...)
	judge.Allow(cfg.Sandbox.Write, cfg.Sandbox.Read)
	verdict := judge.Decide(chosen, call)
	result := struct {
		Action drover.Action `json:"action"`
		Rule   string        `json:"rule"`
		Reason string        `json:"reason"`
		Policy string        `json:"policy"`
	}{verdict.Action, verdict.Rule, verdict.Reason, chosen.Name}
	return a.print(result, func(out *stream) {
		printField(out, "action", string(verdict.Action))
		printField(out, "rule", clean(verdict.Rule))
		printField(out, "reason", clean(verdict.Reason))
	})
}
