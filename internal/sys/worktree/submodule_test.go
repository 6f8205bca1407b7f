package worktree_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

const withLibrary = ".gitmodules app.txt lib"

// addLibrary gives the person the submodule lib, which has the submodule inner. It returns lib's remote.
func (r *rig) addLibrary() *gittest.Repo {
	inner, library := r.person.At(gittest.New(r.T).Dir), r.person.At(gittest.New(r.T).Dir)
	inner.CommitFile("inner.txt", "inner\n")
	library.Run("submodule", "--quiet", "add", inner.Dir, "inner")
	library.CommitFile("lib.txt", "lib\n")
	r.person.Run("submodule", "--quiet", "add", library.Dir, "lib")
	r.person.Run("submodule", "--quiet", "update", "--init", "--recursive")
	r.person.Commit("Add lib")
	return library
}

func TestSubmodulesComeFromThePersonsObjectsAndEditsInThemAreKept(t *testing.T) {
	r := newRig(t)
	assert.NoError(r, os.RemoveAll(r.addLibrary().Dir))
	r.beginTurn()
	assert.Equal(r, []string(nil), r.notes)
	assert.Equal(r, "lib\ninner\n", r.agent.Read("lib/lib.txt")+r.agent.Read("lib/inner/inner.txt"))
	r.endTurn(withLibrary, "")

	r.agent.Write("lib/lib.txt", "edited")
	r.agent.Write("lib/inner/new.txt", "new")
	assert.Equal(r, 0, r.endTurn(withLibrary, "lib/inner/new.txt:submodule lib/lib.txt:submodule").Branch.Files)
	r.removeKeeping(map[string]string{"lib/lib.txt": "edited", "lib/inner/new.txt": "new"})
	assert.Equal(r, "", r.person.Run("status", "--short"))
}

func TestASubmoduleThatThePersonLacksComesFromItsRemote(t *testing.T) {
	r := newRig(t)
	r.addLibrary()
	r.person = r.person.Clone()
	r.beginTurn()
	assert.Equal(r, []string(nil), r.notes)
	assert.Equal(r, "lib\ninner\n", r.agent.Read("lib/lib.txt")+r.agent.Read("lib/inner/inner.txt"))
}

func TestASubmoduleThatCannotBeHadIsSaidAndFilesInItsFolderAreKept(t *testing.T) {
	r := newRig(t)
	assert.NoError(r, os.RemoveAll(r.addLibrary().Dir))
	r.person = r.person.Clone()
	r.beginTurn()
	assert.Equal(r, true, strings.HasPrefix(strings.Join(r.notes, ""), "The submodule lib is not checked out"))
	r.agent.Write("lib/patch.c", "text")
	r.endTurn(withLibrary, "lib/patch.c:submodule")
	r.removeKeeping(map[string]string{"lib/patch.c": "text"})
}

func TestASubmoduleMovesOnlyToACommitThatItsRemoteHas(t *testing.T) {
	r := newRig(t)
	library := r.addLibrary()
	r.beginTurn()
	newer, inside := library.CommitFile("lib.txt", "newer\n"), r.agent.At(filepath.Join(r.agent.Dir, "lib"))
	inside.Run("fetch", "--quiet")
	inside.Run("checkout", "--quiet", "origin/main")
	r.endTurn(withLibrary, "")
	assert.Equal(r, newer, r.person.Run("rev-parse", r.tree.Branch+":lib"))

	inside.CommitFile("lib.txt", "the agent's\n")
	r.agent.Run("add", "--all")
	r.endTurn(withLibrary, "lib/:submodule")
	assert.Equal(r, newer, r.person.Run("rev-parse", r.tree.Branch+":lib"))
	r.fails(r.remove(), "submodule lib has commits that exist nowhere else")
}
