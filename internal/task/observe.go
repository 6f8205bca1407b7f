package task

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/sys/worktree"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

const (
	// messagesObserved is enough, since each message carries the standing terms forward.
	messagesObserved = 200
	detailLength     = 500
)

// A sight is what git last said of a task's branch. It holds while the files that stamp came from are the same.
type sight struct {
	tree  drover.Worktree
	onto  string
	stamp fingerprint
	last  drover.Branch
	// old is set for a session from before a worktree recorded its target. It gets the branch that is checked out.
	old bool
	// moved is set if last was made on another host, and lost if the branch then lacks it.
	moved, lost bool

	repo          string
	branch        drover.Branch
	tip, mergedAt string
	trouble       string
	at            time.Time
}

// A fingerprint changes when the task's own branch moves, or its target.
type fingerprint struct{ own, target string }

func (v sight) fingerprint() fingerprint {
	return fingerprint{git.Peek(v.tree.From, v.tree.Branch) + git.Peek(v.tree.Path, v.tree.Branch), git.Peek(v.tree.From, v.onto)}
}

// peek reports whether the task's branch or its target has moved since git was last asked.
func (d *driver) peek() (stamp fingerprint, changed bool) {
	d.observing.Lock()
	defer d.observing.Unlock()
	if d.sight.tree.Path == "" {
		return stamp, false
	}
	stamp = d.sight.fingerprint()
	return stamp, stamp != d.sight.stamp || d.sight.trouble != "" && time.Since(d.sight.at) > retryEvery
}

// observe brings a task's record up to date, and returns it. Its error is [store.ErrNotFound] if the session
// is no task of this host.
func (d *driver) observe(ctx context.Context) (state taskrules.State, err error) {
	d.observing.Lock()
	defer d.observing.Unlock()
	d.upToDate.Store(true)
	stored, err := d.Store.Session(ctx, d.name)
	if errors.Is(err, store.ErrNotFound) || err == nil && (stored.Worktree == nil || stored.Host != d.Engine.Cluster.Host()) {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.tasks, d.name)
		return state, store.ErrNotFound
	} else if err != nil {
		return state, err
	}
	before, err := d.current(ctx, d.name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return state, err
	}
	if err != nil {
		d.driversMu.Lock()
		before.Dormant = d.adopted && !stored.Busy()
		d.driversMu.Unlock()
	}
	facts, err := d.gather(ctx, stored.State, before)
	if err != nil {
		return state, err
	}
	// A message that arrived between the reads must not be seen without its session at work.
	if !stored.Busy() && slices.ContainsFunc(facts.Messages, func(m *session.Message) bool { return m.Open() }) {
		d.wake.Notify()
		return before, nil
	}

	err = d.update(ctx, func(all taskrules.Tasks) ([]taskrules.State, error) {
		was, err := d.find(ctx, d.name)
		if errors.Is(err, store.ErrNotFound) {
			if was.Dormant = before.Dormant; was.Dormant {
				facts.Now = stored.UpdatedAt
			}
		} else if err != nil {
			return nil, err
		}
		if was.Arrival != before.Arrival {
			facts.Branch, facts.MergedAt = drover.Branch{}, "" // It has landed since git was asked.
		}
		state = was
		state.Repo, state.Onto = cmp.Or(d.sight.repo, was.Repo), cmp.Or(was.Onto, d.sight.onto)
		if tree := stored.Worktree; state.Repo == "" && tree.Repo == "" {
			state.Repo, _ = git.FindRoot(tree.From) // Git is not asked until its first work has ended.
		}
		state = taskrules.Observe(state, facts, all.With(facts.Elsewhere))
		if !state.Settled() && !state.Dormant && (state.Number == 0 || taken(all, state)) {
			state.Number = freeNumber(all)
		}
		if state.Settled() && reflect.DeepEqual(was, state) {
			return nil, nil
		}
		return []taskrules.State{state}, nil
	})
	return state, err
}

func (d *driver) gather(ctx context.Context, state session.State, was taskrules.State) (f taskrules.Facts, err error) {
	f = taskrules.Facts{Now: d.Engine.Now(), Session: state, NewReview: drover.NewReviewID()}
	if f.Messages, err = d.Store.LatestMessages(ctx, d.name, messagesObserved); err != nil {
		return f, err
	}
	if f.After, err = d.predecessors(ctx, f.Messages, was.After); err != nil {
		return f, err
	}
	for _, name := range f.After {
		before, err := d.Store.Task(ctx, name)
		switch {
		case errors.Is(err, store.ErrNotFound):
		case err != nil:
			return f, err
		case before.State.Ended():
			f.Before = append(f.Before, before)
		case before.Host != state.Host:
			f.Elsewhere = append(f.Elsewhere, before)
		}
		if tree := state.Worktree; tree.Repo != "" && tree.Ref == "" {
			d.sight.onto = cmp.Or(d.sight.onto, before.Onto)
		}
	}
	d.followsElsewhere.Store(len(f.Elsewhere) > 0)
	if err := cmp.Or(d.gatherReviews(ctx, was, &f), d.gatherFamily(ctx, &f)); err != nil {
		return f, err
	}
	last := taskrules.LastBranch(f.Messages)
	switch {
	case state.Busy() && !state.Paused() || last.Head == "" && !worktree.Exists(state.Worktree):
	case state.Closed || was.Dormant || was.Tidy && was.Seen == state.LastMessage && !worktree.Exists(state.Worktree):
		if was.Head == "" || was.Seen != state.LastMessage {
			f.Branch = last
		}
	case was.End == "" && d.lacksBranch(ctx, state):
		f.Absent = true
	default:
		d.look(ctx, state, was, sight{last: last, moved: taskrules.HasMoved(f), old: len(f.Messages) > 0 && f.Messages[0].SentWith().Land == ""})
		f.Branch, f.Tip, f.MergedAt, f.Trouble, f.Lost = d.sight.branch, d.sight.tip, d.sight.mergedAt, d.sight.trouble, d.sight.lost
		if f.Branch.Head == was.Arrival.Head {
			f.Branch = drover.Branch{} // It keeps the size that it landed with.
		}
	}
	return f, ctx.Err()
}

// predecessors adds to known the tasks that some messages come after.
func (d *driver) predecessors(ctx context.Context, messages []*session.Message, known []string) ([]string, error) {
	names := slices.Clone(known)
	for _, m := range messages {
		for _, id := range m.SentWith().Predecessors() {
			name, err := d.Store.SessionOf(ctx, id)
			if err != nil {
				return nil, err
			} else if m.Unapplied || name == d.name || slices.Contains(names, name) {
				continue
			}
			if before, err := d.Store.SessionAlone(ctx, name); err == nil && before.Worktree != nil {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

func (d *driver) gatherReviews(ctx context.Context, was taskrules.State, f *taskrules.Facts) error {
	var ids []drover.ReviewID
	for _, own := range was.OwnReviews {
		ids = append(ids, own.ID)
	}
	for _, m := range f.Messages {
		if m.Review != "" && !slices.Contains(ids, m.Review) {
			ids = append(ids, m.Review)
		}
	}
	for _, id := range ids {
		spent, err := d.Store.ReviewSpent(ctx, id)
		if err != nil {
			return err
		}
		f.ReviewUsage = f.ReviewUsage.Plus(spent.Usage)
	}
	if id := taskrules.LatestReview(was, f.Messages); id != "" {
		review, err := d.Store.Review(ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		f.Review = review.View()
		return err
	}
	return nil
}

// look asks git about what has moved since it last did. Each landing moves the target of all the other
// tasks, so that alone must cost little.
func (d *driver) look(ctx context.Context, state session.State, was taskrules.State, v sight) {
	tree := *state.Worktree
	if was.Arrival.Head != "" { // Only what came after its landing is still its own.
		tree.Base, v.last.Base = was.Arrival.Head, ""
	}
	v.at, v.tree, v.onto = time.Now(), tree, cmp.Or(was.Onto, tree.Onto, d.sight.onto)
	v.stamp = v.fingerprint()
	unmoved := v.stamp.own == d.sight.stamp.own && d.sight.trouble == ""
	switch same := unmoved && v.tree == d.sight.tree && v.last == d.sight.last; {
	case same && v.stamp == d.sight.stamp && v.onto == d.sight.onto:
		return
	case unmoved && was.End != "" && was.Arrival.Head != "" && d.sight.branch.Head == was.Arrival.Head: // All of it has landed.
		d.sight.stamp, d.sight.mergedAt = v.stamp, ""
		return
	case same:
		v.branch = d.sight.branch
	}
	if d.looks.Acquire(ctx, 1) != nil {
		return
	}
	defer d.looks.Release(1)
	env, sandbox := d.tools(state)
	if err := v.ask(git.Hurry(ctx), was, env, sandbox); err != nil {
		v.trouble = gitLine(env, err)
	}
	d.sight = v
}

// ask measures the branch, unless v has it already, and looks for its work on the target.
func (v *sight) ask(ctx context.Context, was taskrules.State, env []string, sandbox confine.Sandbox) error {
	// What was once measured as the task's work stays its own, though the person has merged it since.
	known := v.last
	if was.Base != "" && v.last.Base != "" && was.Measured == v.last.Head {
		known = drover.Branch{Name: was.Branch, Base: was.Base, Head: string(was.Head), Files: was.Files, Insertions: was.Insertions, Deletions: was.Deletions}
	}
	if v.branch.Head == "" {
		look, err := worktree.Observe(ctx, v.tree, known, env, sandbox)
		if v.branch = look.Branch; err != nil {
			return err
		}
	}
	repo, err := git.Open(ctx, v.tree.From, env, sandbox)
	if err != nil {
		return err
	}
	if v.moved && was.Arrival.Head == "" {
		has, err := repo.Contains(ctx, v.branch.Head, v.last.Head)
		if v.lost = !has; err != nil {
			return err
		}
	}
	if v.repo = repo.Root; v.tree.Repo != "" {
		v.onto = copyTarget(ctx, repo, v.onto, v.tree.Ref)
	} else if v.onto == "" && v.old {
		v.onto = repo.Target(ctx, "")
	}
	if v.onto == "" || v.onto == v.tree.Branch {
		return nil
	}
	if v.tip, err = repo.Resolve(ctx, "refs/heads/"+v.onto); errors.Is(err, git.ErrUnknown) {
		return nil
	}
	// A commit that the person added and merged at once counts as taken in from the target, with all before it.
	if err == nil && v.branch.Files == 0 && known.Files > 0 && v.branch.Base == v.branch.Head {
		v.mergedAt, err = repo.HasLanded(ctx, v.tip, git.Span{From: known.Base, To: known.Head})
		if v.mergedAt != "" {
			known.Head = v.branch.Head
			v.branch = known
		}
		return err
	}
	// A task in the queue is found there, if the person was quicker.
	if err == nil && v.branch.Files > 0 && v.tip != v.branch.Base && was.Landing == nil {
		v.mergedAt, err = repo.HasLanded(ctx, v.tip, git.Span{From: v.branch.Base, To: v.branch.Head})
	}
	return err
}

// tools returns the environment and the sandbox for git and checks in a task's repository.
func (s *Service) tools(state session.State) (env []string, sandbox confine.Sandbox) {
	how := s.Engine.Git(state)
	if kept, _ := s.envs.Read(state.Name); kept != nil { // Without it, the daemon's must do.
		how.Env = how.Sandbox.Config().WithoutSecrets(kept)
	}
	return how.Env, how.Sandbox
}

// gitLine makes what git or an agent may have worded fit to show.
func gitLine(env []string, err error) string {
	return text.Line(text.Masker(env).Replace(err.Error()), detailLength)
}
