package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/ops/starter"
	"github.com/drover-sh/drover/internal/sys/durable"
	"github.com/drover-sh/drover/internal/sys/git"
)

type initReport struct {
	File string `json:"file"`
	starter.Project
}

func (a *app) initCommand() *cobra.Command {
	var dir string
	var force bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a .drover.toml with this repository's terms for tasks",
		Long: `Write a .drover.toml at the root of this repository, with a check and a set-up
command that follow from its files: a Makefile, go.mod, package.json,
pyproject.toml, Cargo.toml, a lock file and .env. Nothing is run, and the daemon
is not started. The file's terms count once it is committed.`,
		Example: "  drover init && git add .drover.toml && git commit -m 'Add the terms of tasks'",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			from, err := absoluteDir(cmp.Or(dir, "."))
			if err != nil {
				return err
			}
			root, found := git.FindRoot(from)
			if !isFolder(from) {
				return usageError("%s is not a folder; check the path", from)
			} else if !found {
				return usageError("%s is not in a git repository; go to one, or run `git init`", from)
			}
			report := initReport{filepath.Join(root, config.RepoFile), starter.Detect(os.DirFS(root))}
			if err := writeShared(report.File, report.Project.File(), force); errors.Is(err, fs.ErrExist) && !force {
				return usageError("%s exists already; edit it, or replace it with --force", report.File)
			} else if err != nil {
				return fmt.Errorf("cannot write the settings: %w", err)
			}
			return a.print(report, func(out *stream) { printInit(out, report) })
		},
	}
	cmd.Flags().StringVarP(&dir, "dir", "C", "", "a `DIR` in the repository (default: the current one)")
	cmd.Flags().BoolVar(&force, "force", false, "replace the file if it exists")
	completeFlag(cmd, "dir", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	return cmd
}

// writeShared writes a file that others may read. It never writes through a link, which a repository may aim anywhere.
func writeShared(path, content string, replace bool) error {
	if _, err := os.Lstat(path); err == nil && !replace {
		return fs.ErrExist
	}
	if err := durable.WriteFile(path, []byte(content)); err != nil {
		return err
	}
	return os.Chmod(path, 0o644)
}

func printInit(out *stream, report initReport) {
	out.say("Wrote %s.", shortPath(report.File))
	var rows []row
	for _, found := range report.Found {
		rows = append(rows, row{cells: []string{"found", clean(found)}})
	}
	if report.Setup != "" {
		rows = append(rows, row{cells: []string{"set-up", clean(report.Setup)}})
	}
	out.table(append(rows, row{cells: []string{"check", clean(cmp.Or(report.Verify, "none was found; set verify in the file"))}}))
	out.say("Tasks read the file from the commit that they start from, so it counts once you commit it. `drover doctor` checks it.")
}
