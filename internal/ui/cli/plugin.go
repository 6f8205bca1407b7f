package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover/internal/sys/home"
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
			program, err := lastingPath()
			if err != nil {
				return err
			}
			changed, err := folder.Install(program)
			if err != nil {
				return err
			}
			return a.print(pluginReport{Installed: true, Changed: changed, Dir: folder}, func(out *stream) {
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
			if err != nil {
				return err
			}
			return a.print(pluginReport{Changed: changed, Dir: folder}, func(out *stream) {
				if changed {
					out.say("Removed %s.", shortPath(string(folder)))
				} else {
					out.say("The plugin is not installed in %s.", shortPath(string(folder)))
				}
			})
		},
	}
}

// lastingPath is this program by the name that it was started under. Package
// managers keep that link across upgrades, and remove the file behind it.
func lastingPath() (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot tell where drover is: %w; run it by its full path", err)
	}
	if found, err := exec.LookPath(os.Args[0]); err == nil {
		if link, err := filepath.Abs(found); err == nil && home.Resolve(link) == home.Resolve(executable) {
			return link, nil
		}
	}
	return executable, nil
}
