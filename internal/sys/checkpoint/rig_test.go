package checkpoint_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/checkpoint"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/proc/proctest"
)

func TestMain(m *testing.M) { os.Exit(proctest.Main(m.Run)) }

// A rig is a folder in which scripts play the person and the agent.
type rig struct {
	testing.TB
	*checkpoint.Store
	home home.Home
	caps config.Undo
	env  []string
	// top holds all that scripts make, and dir is the session's folder.
	top, dir string
	sent     int
}

func newRig(t *testing.T, script string) *rig {
	t.Parallel()
	r := &rig{TB: t, caps: config.Default().Undo, home: home.Home{Dir: gittest.TempDir(t)}, top: gittest.TempDir(t)}
	r.Store, r.dir = checkpoint.New(r.home), filepath.Join(r.top, "work")
	r.env = []string{
		"HOME=" + r.top, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_OPTIONAL_LOCKS=0", "GIT_TEMPLATE_DIR=",
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com",
	}
	assert.NoError(r, os.Mkdir(r.dir, 0o755))
	r.sh(script)
	return r
}

// committed makes a repository, and busy one with every kind of work in it.
const (
	committed = `git init -qb main; seq 20 >long; echo a >a; echo b >b; mkdir src; echo c >src/c
		printf '.env\n*.o\ndist/\n' >.gitignore; git add .; git commit -qm first
		`
	busy = committed + `git checkout -qb topic; echo topic >t; git add t; git commit -qm topic; git checkout -q main
		echo stashed once >a; git stash -qm one; echo stashed twice >b; echo loose >s; git stash -qum two
		echo staged >>a; git add a; echo unstaged >>a; sed -i 's/^3$/three/' long
		echo my notes >notes; echo KEY=1 >.env; echo object >x.o; mkdir dist; echo built >dist/x
		`
)

func (r *rig) sh(script string) string {
	r.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = r.dir, r.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

func (r *rig) latest() drover.MessageID { return drover.MessageID(fmt.Sprint("m", r.sent)) }

func (r *rig) begin() drover.MessageID {
	r.Helper()
	r.sent++
	id := r.latest()
	assert.NoError(r, r.Begin(r.Context(), checkpoint.Subject{Message: id, Session: "s", Dir: r.dir, Ignores: checkpoint.IgnoresOf(r.env)}, r.caps))
	return id
}

func (r *rig) finish(id drover.MessageID) drover.Changes {
	r.Helper()
	changes, err := r.Finish(r.Context(), id, r.caps, checkpoint.Git{Env: r.env})
	assert.NoError(r, err)
	return changes
}

// message runs a script between two checkpoints.
func (r *rig) message(script string) drover.Changes {
	r.Helper()
	id := r.begin()
	r.sh(script)
	return r.finish(id)
}

func (r *rig) tryUndo(request drover.UndoRequest, ids ...drover.MessageID) (drover.UndoResult, error) {
	return r.Undo(r.Context(), checkpoint.Undo{Messages: ids, UndoRequest: request, Caps: r.caps, Idle: func() error { return nil }})
}

func (r *rig) undo(request drover.UndoRequest, ids ...drover.MessageID) drover.UndoResult {
	r.Helper()
	result, err := r.tryUndo(request, ids...)
	assert.NoError(r, err)
	return result
}

// refused also makes sure that nothing was changed.
func (r *rig) refused(ids ...drover.MessageID) checkpoint.Refusal {
	r.Helper()
	before := r.files()
	_, err := r.tryUndo(plain, ids...)
	refusal, is := errors.AsType[*checkpoint.Refusal](err)
	if !is {
		r.Fatalf("not refused: %v", err)
	}
	assert.Equal(r, before, r.files())
	return *refusal
}

var plain, force, redo = drover.UndoRequest{}, drover.UndoRequest{Force: true}, drover.UndoRequest{Redo: true}

// files has the mode and the bytes of all there is, but for objects, which an undo only adds.
func (r *rig) files() map[string]string {
	r.Helper()
	files := map[string]string{}
	assert.NoError(r, filepath.WalkDir(r.top, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if d.Name() == "objects" || d.Name() == "dist" {
			return fs.SkipDir
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		files[path[len(r.top):]] = info.Mode().String() + " " + content
		return nil
	}))
	return files
}

func harmsOf(changes drover.Changes) string {
	var harms []string
	for _, harm := range changes.Harms {
		harms = append(harms, string(harm.Kind)+": "+strings.Join(harm.Names.First, ", "))
	}
	return strings.Join(harms, "; ")
}
