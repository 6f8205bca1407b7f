package cli

import (
	"github.com/spf13/cobra"

	"github.com/drover-sh/drover/internal/ops/manager"
	"github.com/drover-sh/drover/internal/ui/plugin"
)

type pluginReport struct {
	Installed bool          `json:"installed"`
	Changed   bool          `json:"changed"`
	Dir       plugin.Folder `json:"dir"`
}

func (a *app) pluginCommand() *cobra.Command {
	cmd := parentCommand("plugin", "Continue turns after errors in Claude Code's own interface", a.pluginInstallCommand(), a.pluginUninstallCommand())
	cmd.AddCommand(a.pluginStepCommand())
	return cmd
}

func (a *app) pluginInstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "install",
		Short: "Add the plugin to Claude Code",
		Long: `Add a plugin to Claude Code that continues a turn which an API error ended, by
the settings of "drover continue". It goes in the skills folder of
CLAUDE_CONFIG_DIR or ~/.claude, and no settings file is changed.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			folder, err := plugin.Find()
			if err != nil {
				return usageError("%v", err)
			}
			program, err := manager.Self()
			if err != nil {
				return err
			}
			changed, err := folder.Install(program)
			return a.printResult(pluginReport{Installed: true, Changed: changed, Dir: folder}, err, func(out *stream) {
				if changed {
					out.say("Installed the plugin in %s. Start Claude Code anew, and /drover shows its status.", shortPath(string(folder)))
				} else {
					out.say("The plugin in %s is up to date.", shortPath(string(folder)))
				}
			})
		},
	}
}

func (a *app) pluginUninstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall",
		Short: "Remove the plugin from Claude Code",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			folder, err := plugin.Find()
			if err != nil {
				return usageError("%v", err)
			}
			changed, err := folder.Uninstall()
			return a.printResult(pluginReport{Changed: changed, Dir: folder}, err, func(out *stream) {
				if changed {
					out.say("Removed %s.", shortPath(string(folder)))
				} else {
					out.say("The plugin is not installed in %s.", shortPath(string(folder)))
				}
			})
		},
	}
}
