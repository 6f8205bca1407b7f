// Package git works on a repository through the git program.
//
// Every operation is safe to repeat, also after it was killed halfway. None
// forces a push, runs a hook, or loses a person's uncommitted work.
package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/pathutil"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// A Repo is one work tree of a repository. It is safe for concurrent use.
type Repo struct {
	// Root is the top of the work tree.
	Root string

	gitDir    string // this work tree's HEAD and index
	commonDir string // what all work trees share
	// located is set if git is told these places, and does not look for them.
	located bool
	// source and notes are set in a [Checkout].
	source   *Repo
	notes    *record
	program  string
	env      []string
	sandbox  confine.Sandbox
	readable []string // what git must read, though it may lie in drover's state
	login    login
	// commits has the ids that are known to be commits, which saves a git for each use.
	commits *sync.Map
}

// Open finds the repository that dir is in. Git is looked up in env, and runs with it.
// All but its fetches and pushes are confined by sandbox.
func Open(ctx context.Context, dir string, env []string, sandbox confine.Sandbox) (*Repo, error) {
	r, err := findGit(dir, env, sandbox)
	if err != nil {
		return nil, err
	}
	switch c, err := r.recorded(topOf(locate("", dir))); {
	case err != nil:
		return nil, err
	case c != nil && c.view() == c.Repo:
		r = c.Repo
	default:
		if r, err = r.at(ctx, dir); err != nil {
			return nil, err
		}
	}
	if _, err := r.Resolve(ctx, "HEAD"); errors.Is(err, ErrUnknown) {
		return nil, fmt.Errorf("%q has no commits yet; make a first commit", r.Root)
	} else if err != nil {
		return nil, err
	}
	return r, nil
}

// findGit returns a Repo that can run git in dir, and knows nothing of it yet.
func findGit(dir string, env []string, sandbox confine.Sandbox) (*Repo, error) {
	program, err := proc.Spec{Command: []string{"git"}, Dir: dir, Env: env}.Resolve()
	switch {
	case errors.Is(err, proc.ErrNoFolder):
		return nil, fmt.Errorf("%w; go to a folder of a git repository", err)
	case err != nil:
		return nil, fmt.Errorf("%w; install git 2.30 or newer", err)
	}
	return &Repo{Root: dir, program: program, env: environment(env), sandbox: sandbox, commits: &sync.Map{}}, nil
}

// SharesWith reports whether two work trees are of one repository.
func (r *Repo) SharesWith(other *Repo) bool { return r.Source().commonDir == other.Source().commonDir }

var errBare = errors.New("bare repository")

// at returns the work tree that dir is in, with the same git and environment.
func (r *Repo) at(ctx context.Context, dir string) (*Repo, error) {
	there := *r
	there.located = false
	there.Root, there.readable = dir, append(slices.Clip(r.readable), topOf(locate("", dir)))
	seen := r.sightOf(dir)
	if at, known := located.get(seen); known {
		there.Root, there.gitDir, there.commonDir = at.Root, at.GitDir, at.CommonDir
		return &there, ctx.Err()
	}
	places, err := there.places(ctx, "--show-toplevel", "--absolute-git-dir", "--git-common-dir")
	switch {
	case said(err, "not a git repository"):
		return nil, fmt.Errorf("%q is not in a git repository; go to one, or run `git init`", dir)
	case said(err, "dubious ownership", "unsafe repository"):
		return nil, fmt.Errorf("the repository at %q belongs to another user; if you trust it, add it to git's safe.directory", dir)
	case said(err, "must be run in a work tree"):
		if bare, _ := there.ask(ctx, "rev-parse", "--is-bare-repository"); bare == "true" {
			return nil, errorf(errBare, "%q is a bare repository; go to a clone that has a work tree", dir)
		}
		return nil, fmt.Errorf("%q is inside git's own folder; go to the work tree", dir)
	case err != nil:
		return nil, err
	}
	there.Root, there.gitDir, there.commonDir = places[0], places[1], locate(locate("", dir), places[2])
	if linkTarget(filepath.Join(there.Root, ".git")) != there.gitDir {
		return nil, fmt.Errorf("the repository at %q takes %q for its work tree; unset its core.worktree", dir, there.Root)
	}
	located.put(seen, location{there.Root, there.gitDir, there.commonDir})
	return &there, nil
}

// located has where git found a repository, by [Repo.sightOf].
var located memo[[sha256.Size]byte, location]

// sightOf sums up what git goes by when it looks for the repository that a folder is in.
func (r *Repo) sightOf(dir string) [sha256.Size]byte {
	dir = locate("", dir)
	top := topOf(dir)
	gitDir := linkTarget(filepath.Join(top, ".git"))
	common := locate(gitDir, cmp.Or(readLine(filepath.Join(gitDir, "commondir")), "."))
	facts := append([]string{r.program, dir, top, gitDir, common}, r.env...)
	for _, file := range []string{filepath.Join(gitDir, "HEAD"), filepath.Join(gitDir, "config.worktree"), filepath.Join(common, "config")} {
		facts = append(facts, readLine(file))
	}
	for _, folder := range []string{dir, top, gitDir, filepath.Join(common, "objects"), filepath.Join(common, "refs")} {
		var stat unix.Stat_t
		err := unix.Stat(folder, &stat)
		facts = append(facts, fmt.Sprint(err, stat.Uid, stat.Ino))
	}
	return sha256.Sum256([]byte(strings.Join(facts, "\x00")))
}

// places has rev-parse's answer to each question. They are asked one by one only
// if a path holds a newline.
func (r *Repo) places(ctx context.Context, questions ...string) ([]string, error) {
	out, err := r.ask(ctx, append([]string{"rev-parse"}, questions...)...)
	answers := strings.Split(out, "\n")
	if err != nil || len(answers) == len(questions) {
		return answers, err
	}
	for i, question := range questions {
		if answers[i], err = r.ask(ctx, "rev-parse", question); err != nil {
			return nil, err
		}
	}
	return answers[:len(questions)], nil
}

// locate returns the real path of a place that need not exist, and may be relative to dir.
func locate(dir, path string) string {
	path = pathutil.From(dir, path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return home.Resolve(path)
}
