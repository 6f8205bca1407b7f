package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/ops/manager"
	"github.com/drover-sh/drover/internal/ui/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	var parent string
	serve := func(ctx context.Context, client *drover.Client, out *cobra.Command) error {
		return mcp.Server{Client: client, Parent: parent}.Serve(ctx, a.stdin, out.OutOrStdout())
	}
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Let the agent that you work with hand tasks to drover",
		Long: `Serve the Model Context Protocol on standard input and output. Its tools send, list, wait for,
show and stop tasks in the current folder's repository. None of them lands, approves or undoes.
An agent starts this command itself, once "drover mcp install" has told it to.`,
		Example: "  drover mcp install -a codex",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if parent == "" {
				return a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, _ []string) error { return serve(ctx, client, cmd) })(cmd, args)
			}
			// Only the daemon that runs the agent will do, whatever DROVER_URL says.
			client, err := drover.NewClient(drover.Options{Home: os.Getenv("DROVER_HOME")})
			if err != nil {
				return err
			}
			defer client.Close()
			return serve(cmd.Context(), client, cmd)
		},
	}
	cmd.Flags().StringVar(&parent, "parent", "", "serve the agent of `TASK`, which may delegate")
	_ = cmd.Flags().MarkHidden("parent") // The flag exists.
	cmd.AddCommand(a.mcpChangeCommand(true), a.mcpChangeCommand(false))
	return cmd
}

type mcpReport struct {
	Agent     string `json:"agent"`
	Installed bool   `json:"installed"`
}

func (a *app) mcpChangeCommand(installs bool) *cobra.Command {
	var name string
	cmd := &cobra.Command{Use: "uninstall", Short: "Remove drover from an agent's MCP servers", Args: cobra.NoArgs}
	done := "Removed drover from the MCP servers of %s."
	if installs {
		cmd.Use, cmd.Short = "install", "Add drover to an agent's MCP servers, for all your projects"
		done = "Added drover to the MCP servers of %s. Start that anew, and ask it to hand drover a task. `drover mcp uninstall -a %[1]s` takes this back."
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, cfg, err := loadConfig()
		if err != nil {
			return err
		}
		// A project's folder could have settings that the agent would load.
		name = cmp.Or(name, launch.DefaultAgent(cfg, "/", os.Environ()))
		plan, cause := launch.Adapters(launch.RealAdapter).Plan(cfg, name, "/", os.Environ())
		if cause.Kind != "" {
			return problem.AgentCannot(name, "be set up", cause)
		}
		registry, err := mcp.RegistryOf(plan)
		if err != nil {
			return usageError("%v", err)
		}
		program, err := manager.Self()
		if err == nil && installs {
			err = registry.Add(cmd.Context(), program, os.Getenv)
		} else if err == nil {
			err = registry.Remove(cmd.Context())
		}
		return a.printResult(mcpReport{name, installs}, err, func(out *stream) { out.say(done, name) })
	}
	cmd.Flags().StringVarP(&name, "agent", "a", "", "the `AGENT` (default: default_agent, or the first found)")
	completeFlag(cmd, "agent", completeAgents)
	return cmd
}
