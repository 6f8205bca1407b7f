package worktree_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

func TestMain(m *testing.M) { os.Exit(sandbox.Main(m)) }

const secret = "made-up-9f8e7d6c5b4a"

// A rig is a person's repository, and a worktree of it in which the test plays the agent.
type rig struct {
	*testing.T
	person, agent *gittest.Repo
	tree          drover.Worktree
	env           []string
	sandbox       confine.Sandbox
	notes         []string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	person := gittest.New(t)
	person.Run("config", "--global", "protocol.file.allow", "always")
	person.CommitFile("app.txt", "one\n")
	return &rig{
		T: t, person: person, env: append([]string{"MY_API_KEY=" + secret}, person.Env...),
		sandbox: confine.New(home.Home{Dir: gittest.TempDir(t)}, config.Default(), sandbox.Cheapest()),
	}
}

func (r *rig) fails(err error, phrase string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		r.Errorf("got the error %v, want one with %q", err, phrase)
	}
}

func (r *rig) setUpWith(command string) {
	r.person.Write(config.RepoFile, "[worktree]\nsetup = '''"+command+"'''\n")
}

// beginTurn does what drover does before a turn.
func (r *rig) beginTurn() {
	r.Helper()
	if r.agent == nil {
		plan, err := worktree.NewPlan(r.Context(), r.sandbox.Home(), "w", r.person.Dir, "", r.env, r.sandbox)
		assert.NoError(r, err)
		tree, _ := plan.For(r.sandbox.Home(), "w")
		r.tree, r.agent = *tree, r.person.At(tree.Path)
	}
	tracker, err := proc.OpenTracker(r.Context(), filepath.Join(r.TempDir(), "tracker"))
	assert.NoError(r, err)
	defer tracker.Close()
	assert.NoError(r, worktree.Setup{Tree: r.tree, Dir: r.tree.Path, Preparer: worktree.Preparer{
		Env: r.env, Sandbox: r.sandbox, Tracker: tracker, Starting: func(string) {}, Note: func(note string) { r.notes = append(r.notes, note) },
	}}.Run(r.Context()))
}

// endTurn checks the files on the branch, and those that are left out as "path:reason".
func (r *rig) endTurn(onBranch, leftOut string) worktree.Committed {
	r.Helper()
	done, err := worktree.Commit(r.Context(), r.tree, drover.Branch{}, r.env, r.sandbox, worktree.Turn{Message: "Work", Completed: true})
	assert.NoError(r, err)
	var named []string
	for _, l := range done.LeftOut {
		named = append(named, l.Path+":"+string(l.Reason))
	}
	assert.Equal(r, onBranch, strings.Join(strings.Fields(r.person.Run("ls-tree", "-r", "--name-only", r.tree.Branch)), " "))
	assert.Equal(r, leftOut, strings.Join(named, " "))
	return done
}

func (r *rig) remove() error {
	return worktree.Remove(r.Context(), r.tree, r.env, r.sandbox, r.sandbox.Home().Kept())
}

// removeKeeping checks the files that outlive the worktree.
func (r *rig) removeKeeping(want map[string]string) {
	r.Helper()
	assert.NoError(r, r.remove())
	assert.Equal(r, true, worktree.Missing(r.tree.Path))
	kept, got := r.sandbox.Home().Kept(), map[string]string{}
	_ = filepath.WalkDir(kept, func(path string, entry os.DirEntry, err error) error { // There may be no folder.
		if err == nil && entry.Type().IsRegular() {
			name := strings.TrimPrefix(path, kept+"/")
			got[name] = r.person.At(kept).Read(name)
		}
		return err
	})
	assert.Equal(r, want, got)
}
