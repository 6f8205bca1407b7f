package review

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/forges"
	"github.com/drover-sh/drover/internal/review/diff"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

// partBytes is the most diff in one prompt. It leaves a model room to read the code around it.
const partBytes = 120 << 10

// An executor carries out one duty. It holds the review's state as it was when the duty began.
type executor struct {
	*run
	reviewrules.State
	// callerEnv still has drover's own secrets, so no command gets it.
	callerEnv []string
	env       []string
	sandbox   confine.Sandbox
	repo      *git.Repo
	pull      forge.Client
}

// newExecutor returns an executor even if it fails, with whatever it could open, so that tidying can still
// run.
func (r *run) newExecutor(ctx context.Context, state reviewrules.State) (d *executor, err error) {
	d = &executor{run: r, State: state}
	if d.callerEnv, err = envFiles(r.Home, r.Log).Read(string(r.id)); err != nil {
		return d, err
	}
	if d.callerEnv == nil {
		d.callerEnv = r.Env
	}
	cfg := r.Settings()
	d.env, d.sandbox = cfg.WithoutSecrets(d.callerEnv), confine.New(r.Home, cfg, state.Spec.Sandbox)
	d.repo, err = r.openRepo(ctx, state.Spec.Dir, d.env, d.sandbox)
	return d, err
}

// Repo opens the repository of a review, confined as the review is.
func (s *Service) Repo(ctx context.Context, id drover.ReviewID) (*git.Repo, error) {
	state, err := s.Store.Review(ctx, id)
	if err != nil {
		return nil, err
	}
	cfg := s.Settings()
	return git.Open(ctx, state.Spec.Dir, cfg.WithoutSecrets(s.Env), confine.New(s.Home, cfg, state.Spec.Sandbox))
}

// openRepo opens the repository again only when a resume brings another environment.
func (r *run) openRepo(ctx context.Context, dir string, env []string, sandbox confine.Sandbox) (_ *git.Repo, err error) {
	r.gitting.Lock()
	defer r.gitting.Unlock()
	if r.opened == nil || !slices.Equal(env, r.openedWith) {
		r.opened, err = git.Open(ctx, dir, env, sandbox)
		r.openedWith = env
	}
	return r.opened, err
}

func (d *executor) mask(s string) string { return text.Masker(d.env).Replace(s) }

// strangerEnv returns the environment without the forges' tokens, for whatever runs or reads the untrusted
// code under review.
func (d *executor) strangerEnv() []string { return forges.WithoutTokens(d.env) }

func (d *executor) client(ctx context.Context) (forge.Client, error) {
	if d.pull != nil {
		return d.pull, nil
	}
	var err error
	d.pull, d.repo, err = d.connect(ctx, d.Target.Forge, d.repo, d.callerEnv, d.tellOfWait)
	return d.pull, err
}

// connect returns a client for a pull request, and the repository with the same token for its fetches and
// pushes.
func (s *Service) connect(ctx context.Context, at reviewrules.Forge, repo *git.Repo, env []string, onWait func(time.Time, string)) (forge.Client, *git.Repo, error) {
	cfg := s.Settings()
	// The daemon's token serves if the caller has none.
	if name := cfg.ForgeAt(at.Site()).TokenEnv; name != "" && (proc.Spec{Env: env}).Getenv(name) == "" {
		env = append(slices.Clip(env), name+"="+proc.Spec{Env: s.Env}.Getenv(name))
	}
	server, err := forges.Open(ctx, at.Place, cfg, env, s.forgeOptions(onWait))
	if err != nil {
		return nil, repo, err
	}
	return server.Pull(at.Number), repo.WithToken(at.Site(), server.Token()), nil
}

func (s *Service) forgeOptions(onWait func(time.Time, string)) forge.Options {
	return forge.Options{FirstDelay: cmp.Or(s.Settings().Continue.FirstDelay/5, time.Second), OnWait: onWait}
}

func (r *run) tellOfWait(until time.Time, why string) {
	r.stepping.Lock()
	defer r.stepping.Unlock()
	r.waitsFor, r.waitsUntil = why, until
}

// A checkout names one of a round's checkouts by its purpose.
type checkout string

const (
	// forReading is sealed, since the head is not trusted.
	forReading   checkout = "round"
	forFixing    checkout = "fix"
	forVerifying checkout = "verify"
)

func (d *executor) pathOf(purpose checkout) string {
	return filepath.Join(d.folder(d.ID), fmt.Sprint(purpose, d.Round.Number))
}

func (d *executor) checkOut(ctx context.Context, purpose checkout) (*git.Checkout, error) {
	commit, options := d.Round.Head, git.CheckoutOptions{Sealed: purpose == forReading}
	if purpose == forFixing {
		commit, options.Branch = cmp.Or(d.Round.Fix.Head, commit), d.FixerBranch()
	}
	d.gitting.Lock()
	defer d.gitting.Unlock()
	tree, err := d.checkoutFor(purpose)
	if err == nil && !tree.Whole() {
		err = d.repo.Share(ctx, commit)
	}
	if err != nil {
		return nil, err
	}
	if err := tree.Make(ctx, commit, options); err != nil || purpose == forReading || tree.Prepared() {
		return tree, err
	}
	note := func(text string) { d.report(ctx, reviewrules.Noted{Text: d.mask(text)}) }
	return tree, worktree.Preparer{
		Session: string(d.ID), Env: d.strangerEnv(), Sandbox: d.sandbox, Tracker: d.Tracker, Note: note, Starting: func(string) {},
	}.Prepare(ctx, tree)
}

func (d *executor) checkoutFor(purpose checkout) (*git.Checkout, error) {
	tree, err := d.repo.CheckoutAt(d.pathOf(purpose))
	if err == nil {
		tree.UseEnv(d.strangerEnv())
	}
	return tree, err
}

// convertCheckouts gives each linked work tree that an older drover made a git folder of its own. It must
// run before the engine starts, since the engine continues a worker's turn without asking the review.
func (r *run) convertCheckouts(ctx context.Context) {
	d := &executor{run: r, State: r.state}
	for _, purpose := range []checkout{forReading, forFixing} {
		if link, err := os.Lstat(filepath.Join(d.pathOf(purpose), ".git")); err != nil || link.IsDir() {
			continue
		}
		d, err := r.newExecutor(ctx, r.state)
		if err == nil {
			err = d.convert(ctx, purpose)
		}
		if err != nil { // The review's next duty there tries again, and reports it.
			r.Log.Warn("cannot convert a review's checkout", "review", r.id, "error", err)
		}
	}
}

// convert runs no set-up, since the worker has been at work there without one.
func (d *executor) convert(ctx context.Context, purpose checkout) error {
	tree, err := d.checkoutFor(purpose)
	if err != nil {
		return err
	}
	return cmp.Or(tree.Mend(ctx, map[checkout]string{forFixing: d.FixerBranch()}[purpose]), tree.RecordNoSetup(ctx))
}

// repoOf returns the repository that decides where a branch is. A review of a session's
// worktree finds the branch that is checked out in it, and all others in its source.
func (d *executor) repoOf(ctx context.Context, branch string) *git.Repo {
	if source := d.repo.Source(); source != d.repo {
		if current, _ := d.repo.Branch(ctx); current != branch { // The next command meets the error again.
			return source
		}
	}
	return d.repo
}

func (d *executor) tip(ctx context.Context, branch string) (string, error) {
	return d.repoOf(ctx, branch).Resolve(ctx, "refs/heads/"+branch)
}

// syncWorktree does nothing unless repo is a session's worktree.
func syncWorktree(ctx context.Context, repo *git.Repo) error {
	if repo.Source() == repo {
		return nil
	}
	tree, err := repo.CheckoutAt(repo.Root)
	if err == nil {
		_, err = tree.Sync(ctx)
	}
	return err
}

// A patch is the latest diff, kept because every reviewer needs a part of it.
type patch struct {
	base, head string
	diff.Diff
	parts []string
	bytes int
}

func (d *executor) diff(ctx context.Context, base, head string) (patch, error) {
	d.gitting.Lock()
	defer d.gitting.Unlock()
	if d.patch.base == base && d.patch.head == head {
		return d.patch, nil
	}
	whole, err := d.repo.Diff(ctx, base, head)
	if err != nil {
		return patch{}, err
	}
	var fromSetUp []string
	for _, l := range d.LeftOut {
		if l.Reason == drover.LeftOutSetup {
			fromSetUp = append(fromSetUp, l.Path)
		}
	}
	whole = d.repo.HoldBack().MaskPatch(whole, fromSetUp)
	d.patch = patch{base: base, head: head, Diff: diff.Parse(whole), bytes: len(whole)}
	if whole != "" {
		d.patch.parts = d.patch.Split(partBytes)
	}
	return d.patch, nil
}
