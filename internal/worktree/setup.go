package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/proc"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/confine"
	"github.com/drover-sh/drover/internal/git"
	"github.com/drover-sh/drover/internal/shellcmd"
)

const (
	// quotedOutput is how much of a failed set-up's output fits into a sentence.
	quotedOutput = 280
	// leftoversLimit bounds what a stop has to wait for.
	leftoversLimit = 5 * time.Second
)

// A Setup makes sure that a session's worktree is there and ready.
type Setup struct {
	Session string
	Tree    drover.Worktree
	// Dir is the session's folder in it.
	Dir     string
	Env     []string
	Sandbox confine.Sandbox
	Config  config.Config
	Herd    *proc.Herd
	// Based must store the base and the branch of a worktree that had no base, since the branch is made next.
	Based func(commit, branch string)
	// Starting is told of the set-up command.
	Starting func(command string)
	// Note is told each sentence that the person should read.
	Note func(text string)
}

// Run brings a worktree that is ready up to date with the person's repository.
func (s Setup) Run(ctx context.Context) error {
	checkout, err := open(ctx, s.Tree, s.Env, s.Sandbox)
	if err != nil || !checkout.Whole() {
		checkout, err = s.make(ctx)
	}
	if err != nil {
		return err
	}
	notes, err := catchUp(ctx, checkout, s.Tree.Branch)
	for _, note := range notes {
		s.Note(note)
	}
	if err != nil || checkout.Furnished() {
		return err
	}
	// A folder that git does not track is not in a checkout.
	if err := os.MkdirAll(s.Dir, 0o777); err != nil {
		return err
	}
	if err := s.furnish(ctx, checkout.Source().Root); err != nil {
		// What it made so far, such as a copy of .env, must not pass for work.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leftoversLimit)
		defer cancel()
		_ = checkout.NoteFurniture(ctx, false) // Without that, the worktree is only kept.
		return err
	}
	return checkout.NoteFurniture(ctx, true)
}

func (s *Setup) make(ctx context.Context) (*git.Checkout, error) {
	from, base, err := s.source(ctx)
	if err != nil {
		return nil, err
	}
	if s.Tree.Base == "" {
		if s.Tree.Branch, err = from.FreeName(ctx, s.Tree.Branch); err != nil {
			return nil, err
		}
		s.Tree.Base = base
		s.Based(base, s.Tree.Branch)
	}
	checkout, err := from.CheckoutAt(s.Tree.Path)
	if err != nil {
		return nil, err
	}
	return checkout, checkout.Make(ctx, s.Tree.Base, git.CheckoutOptions{Branch: s.Tree.Branch})
}

// source returns the repository that the worktree is of, and where a new one would start.
func (s Setup) source(ctx context.Context) (from *git.Repo, base string, err error) {
	if s.Tree.Repo != "" {
		return git.Clone(ctx, s.Tree.From, s.Tree.Repo, cmp.Or(s.Tree.Base, s.Tree.Ref, "HEAD"), s.Env, s.Sandbox)
	}
	if from, err = git.Open(ctx, s.Tree.From, s.Env, s.Sandbox); err == nil && s.Tree.Base == "" {
		base, err = from.Resolve(ctx, "HEAD")
	}
	return from, base, err
}

// furnish takes its command from the person's checkout, and never from a branch that an
// agent wrote. A clone has no files, so there it is the config's alone.
func (s Setup) furnish(ctx context.Context, root string) error {
	path := filepath.Join(root, config.RepoFile)
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	cfg, err := s.Config.WithRepoFile(path, data)
	if err != nil || cfg.Worktree.Setup == "" {
		return err
	}
	s.Starting(cfg.Worktree.Setup)
	result, err := shellcmd.Command{
		Line: cfg.Worktree.Setup, Dir: s.Tree.Path, Env: append(slices.Clip(s.Env), "DROVER_REPO="+root),
		Sandbox: s.Sandbox, Place: confine.Place{Dir: s.Tree.Path, From: root},
		Session: s.Session, Herd: s.Herd, Limit: cfg.Worktree.SetupTimeout,
	}.Run(ctx)
	if err != nil || result.Passed {
		return err
	}
	output := strings.TrimSpace(result.Output)
	output = strings.ToValidUTF8(output[max(len(output)-quotedOutput, 0):], "")
	return errors.New(strings.TrimSuffix(fmt.Sprintf("the worktree's set-up command failed: %s: %s", result.Ending, output), ": "))
}
