package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/shellcmd"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	// quotedOutput is how much of a failed set-up's output fits into a sentence.
	quotedOutput = 280
	// leftoversLimit bounds what a stop has to wait for.
	leftoversLimit = 5 * time.Second
)

// ErrSetup means that the set-up command ran and failed.
var ErrSetup = errors.New("the worktree's set-up command failed")

// A Preparer gives a checkout what a commit lacks: its submodules, and what the set-up command makes.
type Preparer struct {
	// Session is who the command is to the daemon.
	Session string
	Env     []string
	Sandbox confine.Sandbox
	Tracker *proc.Tracker
	// Starting is told of the set-up command.
	Starting func(command string)
	// Note is told each sentence that the person should read.
	Note func(text string)
}

// Prepare runs the set-up command until it has passed once.
func (f Preparer) Prepare(ctx context.Context, checkout *git.Checkout) error {
	for _, note := range checkout.FillSubmodules(ctx) {
		f.Note(note)
	}
	if checkout.Prepared() {
		return ctx.Err()
	}
	root := checkout.Source().Root
	settings, err := settingsOf(root, f.Sandbox.Config())
	if err != nil {
		return err
	} else if settings.Setup == "" {
		return checkout.RecordNoSetup(ctx)
	}
	f.Starting(settings.Setup)
	result, err := shellcmd.Command{
		Line: settings.Setup, Dir: checkout.Root, Env: append(slices.Clip(f.Env), "DROVER_REPO="+root),
		Sandbox: f.Sandbox, Place: confine.Place{Dir: checkout.Root, From: root},
		Session: f.Session, Tracker: f.Tracker, Limit: settings.SetupTimeout,
	}.Run(ctx)
	if err == nil && result.Passed {
		return checkout.RecordSetupFiles(ctx, true)
	}
	// What it made so far, such as a copy of .env, must not pass for work.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leftoversLimit)
	defer cancel()
	if _ = checkout.RecordSetupFiles(ctx, false); err != nil { // Without that, the worktree is only kept.
		return err
	}
	output := strings.TrimSpace(result.Output)
	output = text.Last(output, quotedOutput)
	return fmt.Errorf("%w: %s", ErrSetup, strings.TrimSuffix(result.Ending+": "+output, ": "))
}

// settingsOf reads the person's checkout, and never a branch that an agent wrote. A clone
// has no files, so there the settings are the config's alone.
func settingsOf(root string, cfg config.Config) (config.Worktree, error) {
	path := filepath.Join(root, config.RepoFile)
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return config.Worktree{}, err
	}
	cfg, err = cfg.WithRepoFile(path, data)
	return cfg.Worktree, err
}

// lacking names what projects often need, and a checkout has but its commit does not.
// With a set-up command it names nothing, since the person has seen to that.
func lacking(ctx context.Context, repo *git.Repo, inside string, cfg config.Config) (names []string) {
	if settings, err := settingsOf(repo.Source().Root, cfg); err != nil || settings.Setup != "" {
		return nil
	}
	for _, dir := range slices.Compact([]string{".", inside}) {
		for _, name := range []string{".env", ".env.local", "node_modules", ".venv", "venv", "vendor"} {
			if name = filepath.Join(dir, name); !Missing(filepath.Join(repo.Root, name)) && !repo.Has(ctx, "HEAD", name) {
				names = append(names, name)
			}
		}
	}
	return names
}
