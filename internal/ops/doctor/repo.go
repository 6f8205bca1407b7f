package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/textfile"
)

// A Repo is what a check found out about a repository's own settings.
type Repo struct {
	File   string `json:"file"`
	Exists bool   `json:"exists"`
	// Verify is the check that a new task would get.
	Verify string `json:"verify,omitempty"`
	// Error is set if the file is refused, and Problem if its check could not run.
	Error    drover.OptionalText `json:"error"`
	Problem  drover.OptionalText `json:"problem"`
	Warnings []string            `json:"warnings"`
}

// CheckRepo looks at the settings file of the repository that dir is in. It returns nil outside one.
func CheckRepo(ctx context.Context, cfg config.Config, box confine.Sandbox, dir string, env []string) *Repo {
	root, found := git.FindRoot(dir)
	if !found {
		return nil
	}
	r := &Repo{File: filepath.Join(root, config.RepoFile), Warnings: []string{}}
	data, err := config.ReadFile(r.File)
	if r.Exists = !errors.Is(err, fs.ErrNotExist); err == nil || !r.Exists {
		cfg, err = cfg.WithRepoFile(r.File, data)
	}
	if err != nil {
		r.Error = drover.OptionalText(err.Error())
		return r
	}
	r.Verify, r.Warnings = cfg.Task.Verify, append(r.Warnings, cfg.Ignored...)

	repo, err := git.Open(ctx, root, env, box)
	var committed []byte
	if err == nil {
		committed, err = repo.ReadFile(ctx, "HEAD", config.RepoFile)
	}
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case err != nil && !r.Exists:
	case absent:
		r.Warnings = append(r.Warnings, "It is not committed, so tasks do not get its terms; commit it.")
	case err != nil:
		r.Warnings = append(r.Warnings, fmt.Sprintf("Tasks read it from their base commit, and that fails: %v.", err))
	case !r.Exists || !sameText(data, committed):
		r.Warnings = append(r.Warnings, "It differs from the one in HEAD, whose terms tasks get; commit the change.")
	}

	for _, command := range slices.Compact([]string{cfg.Task.Verify, cmp.Or(cfg.Review.Verify, cfg.Task.Verify)}) {
		if err := findPrograms(ctx, command, cfg.Worktree.Setup != "", root, env); err != nil {
			r.Problem = drover.OptionalText(err.Error())
		}
	}
	return r
}

// sameText disregards line ends, which git may change on checkout.
func sameText(a, b []byte) bool {
	first, _ := textfile.Decode(a)
	second, _ := textfile.Decode(b)
	return first == second
}

// findPrograms asks the shell for the programs of a check, and runs none of them.
func findPrograms(ctx context.Context, command string, hasSetup bool, root string, env []string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return fmt.Errorf("the check is not a valid shell command (%w); correct it", err)
	}
	for i, program := range programsOf(file) {
		if strings.Contains(program, "/") && !filepath.IsAbs(program) && (hasSetup || i > 0) {
			continue // What runs before it may make it.
		}
		// Some shells take any path that exists for a program.
		look := exec.CommandContext(ctx, "/bin/sh", "-c", `case $1 in */*) test -x "$1" ;; *) command -v "$1" ;; esac`, "sh", program)
		look.Dir, look.Env = root, env
		if look.Run() != nil {
			return fmt.Errorf("the check runs %q, which is not a program here; install it, or change verify", program)
		}
	}
	return nil
}

// programsOf lists the programs that a script needs in order to pass. It stops where the
// script branches, or may change where programs are found.
func programsOf(file *syntax.File) (programs []string) {
	done := false
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil, *syntax.File, *syntax.Stmt:
		case *syntax.Redirect:
			return false
		case *syntax.BinaryCmd:
			done = done || node.Op == syntax.OrStmt
		case *syntax.CallExpr:
			setsPath := slices.ContainsFunc(node.Assigns, func(a *syntax.Assign) bool { return a.Name != nil && a.Name.Value == "PATH" })
			done = done || setsPath || len(node.Args) > 0 && slices.Contains([]string{"cd", ".", "source", "eval"}, node.Args[0].Lit())
			if !done && len(node.Args) > 0 {
				if name := node.Args[0].Lit(); name != "" && !strings.ContainsAny(name, `~*?\`) {
					programs = append(programs, name)
				}
			}
			return false
		default:
			done = true
		}
		return !done
	})
	return programs
}
