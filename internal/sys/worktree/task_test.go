package worktree_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

func (r *rig) repo() *git.Repo {
	r.Helper()
	repo, err := git.Open(r.Context(), r.person.Dir, r.env, r.sandbox)
	assert.NoError(r, err)
	return repo
}

func (r *rig) commit(last drover.Branch, turn worktree.Turn) (worktree.Committed, error) {
	turn.Message = "Work"
	return worktree.Commit(r.Context(), r.tree, last, r.env, r.sandbox, turn)
}

// complete ends a turn that completed.
func (r *rig) complete(last drover.Branch) drover.Branch {
	r.Helper()
	done, err := r.commit(last, worktree.Turn{Completed: true})
	assert.NoError(r, err)
	return *done.Branch
}

func (r *rig) observe(last drover.Branch) worktree.Look {
	r.Helper()
	look, err := worktree.Observe(r.Context(), r.tree, last, r.env, r.sandbox)
	assert.NoError(r, err)
	return look
}

func (r *rig) beginMerge(base, commit string) error {
	_, err := worktree.BeginMerge(r.Context(), r.tree, git.Span{From: base, To: commit}, false, r.env, r.sandbox)
	return err
}

func TestAPlanStartsFromItsBase(t *testing.T) {
	r := newRig(t)
	first := r.person.Head()
	second := r.person.CommitFile("app.txt", "two\n")
	r.person.Remote("origin")
	r.person.Run("reset", "--hard", first)
	r.person.Branch("topic")
	for base, want := range map[string][]any{"": {first, "topic", 0}, "main": {first, "main", 1}, "origin/main": {second, "main", 0}} {
		plan, err := worktree.NewPlan(t.Context(), r.sandbox.Home(), "w", r.person.Dir, base, r.env, r.sandbox)
		assert.NoError(t, err)
		tree, _ := plan.For(r.sandbox.Home(), "w")
		assert.Equal(t, want, []any{tree.Base, tree.Onto, plan.Behind})
	}
	_, err := worktree.NewPlan(t.Context(), r.sandbox.Home(), "w", r.person.Dir, "mian", r.env, r.sandbox)
	r.fails(err, `"mian" names no commit`)
}

func TestObserveSeesThePersonsCommits(t *testing.T) {
	r := newRig(t)
	r.beginTurn()
	r.agent.Write("agent.txt", "a\n")
	last := r.complete(drover.Branch{})
	assert.Equal(t, worktree.Look{Branch: last}, r.observe(last))

	head := r.agent.CommitFile("there.txt", "b\n")
	last = r.observe(last).Branch
	assert.Equal(t, []any{head, head, 2}, []any{last.Head, r.person.Run("rev-parse", r.tree.Branch), last.Files})

	r.person.Run("branch", "-D", r.tree.Branch)
	assert.Equal(t, worktree.Look{Branch: last, Gone: true}, r.observe(last))
	assert.Equal(t, "* main", r.person.Run("branch"))

	assert.NoError(t, os.RemoveAll(r.tree.Path))
	tip := r.person.CommitFile("main.txt", "c\n")
	r.person.Run("switch", "--create", r.tree.Branch, head)
	r.person.Run("merge", "--no-edit", "main")
	last = r.observe(last).Branch
	assert.Equal(t, []any{tip, r.person.Head(), 2}, []any{last.Base, last.Head, last.Files})
}

func TestDiscard(t *testing.T) {
	r := newRig(t)
	r.beginTurn()
	r.agent.Write("agent.txt", "a\n")
	r.complete(drover.Branch{})
	r.agent.Write("more.txt", "b\n")
	r.person.Run("switch", r.tree.Branch)
	r.fails(worktree.Discard(t.Context(), r.tree, r.env, r.sandbox), "is checked out in")
	assert.Equal(t, "b\n", r.agent.Read("more.txt"))
	r.person.Run("switch", "main")
	for range 2 {
		assert.NoError(t, worktree.Discard(t.Context(), r.tree, r.env, r.sandbox))
	}
	assert.Equal(t, []any{true, "refs/heads/main"}, []any{worktree.Missing(r.tree.Path), r.person.Run("for-each-ref", "--format=%(refname)")})
}

func TestScratchReplacesWhatIsThere(t *testing.T) {
	r := newRig(t)
	first, second := r.person.Head(), r.person.CommitFile("app.txt", "two\n")
	r.setUpWith("cat app.txt >>made")
	there := r.person.At(filepath.Join(r.sandbox.Home().Worktrees(), "scratch"))
	there.Write("made", "remains\n")
	scratch := func(commit string) (func(), error) {
		_, remove, err := worktree.Scratch(t.Context(), r.repo(), there.Dir, commit, worktree.Preparer{Env: r.env, Sandbox: r.sandbox})
		return remove, err
	}
	assert.NoError(t, errorOf(scratch(first)))
	assert.Equal(t, "one\n", there.Read("made"))
	remove, err := scratch(second)
	assert.NoError(t, err)
	assert.Equal(t, "two\n", there.Read("made"))
	remove()
	assert.Equal(t, true, worktree.Missing(there.Dir))
	r.setUpWith("false")
	r.fails(errorOf(scratch(first)), "set-up command failed")
	assert.Equal(t, []any{true, "refs/heads/main"}, []any{worktree.Missing(there.Dir), r.person.Run("for-each-ref", "--format=%(refname)")})
}

func errorOf[T any](_ T, err error) error { return err }

// withConflict has a follower whose predecessor was squashed into main and then changed, and whose
// app.txt and old.txt conflict with main's.
func withConflict(r *rig) (last drover.Branch, tip string) {
	r.person.CommitFile("old.txt", "old\n")
	r.person.Branch("drover/before")
	r.person.Write("dropped.txt", "dropped\n")
	r.person.CommitFile("app.txt", "Title\n=======\nbefore\n")
	r.beginTurn()
	r.agent.Write("app.txt", "Title\n=======\nagent\n")
	r.agent.Write("old.txt", "edited\n")
	last = r.complete(drover.Branch{})

	r.person.Run("switch", "main")
	r.person.Run("merge", "--squash", "drover/before")
	r.person.Commit("Before")
	r.person.Run("rm", "dropped.txt", "old.txt")
	r.person.Write("main.txt", "main\n")
	tip = r.person.CommitFile("app.txt", "Title\n=======\nperson\n")
	r.beginTurn()
	return last, tip
}

func TestTheAgentResolvesAMergeThatDroverBegan(t *testing.T) {
	t.Parallel()
	for _, version := range []string{gittest.Oldest, gittest.Newest} {
		t.Run(version, func(t *testing.T) {
			r := newRig(t)
			r.env = append(r.env, "PATH="+filepath.Dir(gittest.Program(t, version))+":"+os.Getenv("PATH"))
			last, tip := withConflict(r)
			r.agent.Write("main.txt", "mine\n")
			r.fails(r.beginMerge(last.Base, tip), "in the way (main.txt)")
			assert.NoError(t, os.Remove(filepath.Join(r.tree.Path, "main.txt")))

			assert.NoError(t, r.beginMerge(last.Base, tip))
			assert.Equal(t, "UU app.txt\nD  dropped.txt\nA  main.txt\nUD old.txt", r.agent.Run("status", "--short"))
			assert.Equal(t, "Title\n=======\n<<<<<<< HEAD\nagent\n=======\nperson\n>>>>>>> "+tip+"\n", r.agent.Read("app.txt"))
			r.fails(errorOf(r.commit(last, worktree.Turn{Completed: true})), "conflict markers in app.txt")
			r.agent.Run("add", "app.txt")
			r.fails(errorOf(r.commit(last, worktree.Turn{Completed: true})), "conflict markers in app.txt")

			r.agent.Write("app.txt", "Title\n=======\nboth\n")
			r.fails(errorOf(r.commit(last, worktree.Turn{})), "unresolved conflicts")
			r.beginTurn()
			assert.NoError(t, r.beginMerge(last.Base, tip))
			checked := worktree.Content(t.Context(), r.tree, r.env, r.sandbox)
			done, err := r.commit(last, worktree.Turn{Completed: true, Checked: checked})
			assert.NoError(t, err)
			merged := *done.Branch
			assert.Equal(t, []any{last.Head + " " + tip, tip, true}, []any{r.person.Run("log", "-1", "--format=%P", merged.Head), merged.Base, done.AsChecked})
			assert.Equal(t, "app.txt\nold.txt", r.person.Run("diff", "--name-only", merged.Base, merged.Head))

			assert.NoError(t, r.beginMerge(last.Base, tip))
			r.agent.Write("later.txt", "later\n")
			later := r.complete(merged)
			assert.Equal(t, []any{merged.Head, tip, 3}, []any{r.person.Run("log", "-1", "--format=%P", later.Head), later.Base, later.Files})
		})
	}
}

func TestAMergeThatChangesNoFileIsConcluded(t *testing.T) {
	r := newRig(t)
	r.beginTurn()
	r.agent.Write("app.txt", "agent\n")
	last, tip := r.complete(drover.Branch{}), r.person.CommitFile("app.txt", "person\n")
	assert.NoError(t, r.beginMerge(last.Base, tip))
	r.agent.Write("app.txt", "agent\n")
	assert.Equal(t, last.Head+" "+tip, r.person.Run("log", "-1", "--format=%P", r.complete(last).Head))
}

func TestAMergeThatWasCutOffIsBegunAgain(t *testing.T) {
	r := newRig(t)
	last, tip := withConflict(r)
	assert.NoError(t, r.beginMerge(last.Base, tip))
	begun := r.agent.Run("status", "--short")
	draft := r.person.Run("log", "--all", "--format=%H", "--grep=^Begin a merge")
	assert.NoError(t, os.Remove(filepath.Join(r.tree.Path, ".git/MERGE_HEAD")))
	r.agent.Write(".git/drover-merge", draft+" "+last.Head)
	r.beginTurn()
	assert.Equal(t, "", r.agent.Run("status", "--short"))
	assert.NoError(t, r.beginMerge(last.Base, tip))
	assert.Equal(t, begun, r.agent.Run("status", "--short"))
}

func TestAMergeDoesNotLoseTheTargetsChangeToAFileThatIsLeftOut(t *testing.T) {
	r := newRig(t)
	last, tip := withConflict(r)
	assert.NoError(t, r.beginMerge(last.Base, tip))
	r.agent.Write("app.txt", secret+"\n")
	r.fails(errorOf(r.commit(last, worktree.Turn{Completed: true})), "without app.txt, which drover leaves out")
	assert.Equal(t, last.Head, r.agent.Head())
}

func TestAMergeOfOddConflicts(t *testing.T) {
	r := newRig(t)
	change := func(dir *gittest.Repo, digit, file string) string {
		dir.Write("binary", "\x00"+digit)
		dir.Write(file, digit)
		dir.Run("add", "binary", file)
		assert.NoError(t, os.MkdirAll(filepath.Join(dir.Dir, "sub"), 0o755))
		dir.Run("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat(digit, 40)+",sub")
		dir.Run("commit", "--message=Change")
		return dir.Head()
	}
	change(r.person, "1", "app.txt")
	r.beginTurn()
	change(r.agent, "2", "both")
	last, tip := r.complete(drover.Branch{}), change(r.person, "3", "both/file")
	_, conflicts, err := r.repo().Land(t.Context(), tip, git.Landing{Span: git.Span{From: last.Base, To: last.Head}})
	assert.NoError(t, err)
	assert.Equal(t, []any{"binary", "sub"}, []any{conflicts[0], conflicts[len(conflicts)-1]})
	assert.NoError(t, r.beginMerge(last.Base, tip))
	r.agent.Run("update-index", "--cacheinfo", "160000,"+strings.Repeat("3", 40)+",sub")
	assert.Equal(t, "3", r.person.Run("show", r.complete(last).Head+":both/file"))
}

func TestACheckCountsOnlyForTheContentThatItSaw(t *testing.T) {
	r := newRig(t)
	r.person.CommitFile(".gitignore", "*.local\n")
	r.setUpWith("touch made")
	r.beginTurn()
	asChecked := func(meanwhile func()) bool {
		r.agent.Write("app.txt", r.agent.Read("app.txt")+"more\n")
		checked := worktree.Content(t.Context(), r.tree, r.env, r.sandbox)
		meanwhile()
		done, err := r.commit(drover.Branch{}, worktree.Turn{Completed: true, Checked: checked})
		assert.NoError(t, err)
		return done.AsChecked
	}
	assert.Equal(t, true, asChecked(func() {}))
	assert.Equal(t, false, asChecked(func() { r.agent.Write("written-by-the-check", "") }))
	assert.Equal(t, false, asChecked(func() {
		r.person.Run("switch", r.tree.Branch)
		r.person.CommitFile("person.txt", "")
		r.person.Run("switch", "main")
	}))
	r.agent.Write("needed.local", "")
	assert.Equal(t, false, asChecked(func() {}))
}
