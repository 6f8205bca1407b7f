package git_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

// linkedPair has a worktree as the released drover made it, with .env from its set-up.
func linkedPair(t *testing.T) (p *pair, gitDir *gittest.Repo) {
	t.Helper()
	person, _ := start(t)
	p = plan(t, person)
	person.Run("worktree", "add", "--quiet", "-b", own, p.agent.Dir)
	gitDir = person.At(p.agent.Run("rev-parse", "--absolute-git-dir"))
	p.agent.Write(".env", "made up")
	gitDir.Write("drover-furniture", ".env\x00")
	return p, gitDir
}

func (p *pair) isConverted() {
	p.Helper()
	assert.Equal(p.T, ".git", p.agent.Run("rev-parse", "--git-common-dir"))
	assert.Equal(p.T, false, exists(filepath.Join(p.person.Dir, ".git/worktrees")))
	collect(p.person)
	p.agent.Run("fsck", "--full", "--no-reflogs")
}

func TestALinkedWorktreeIsConvertedWithItsWork(t *testing.T) {
	t.Parallel()
	p, _ := linkedPair(t)
	p.agent.CommitFile("a.txt", "committed\n")
	p.agent.Run("rm", "--quiet", "--cached", ".env")
	p.agent.Run("commit", "--quiet", "--amend", "--no-edit")
	p.agent.Write("a.txt", "staged\n")
	p.agent.Run("add", "a.txt")
	p.agent.Write("a.txt", "unstaged\n")
	p.agent.Write("new", "untracked\n")
	before := p.agent.Run("status", "--short", "--branch")
	assert.Equal(t, true, assert.Must(p.open().HasWork(t.Context())))
	assert.Equal(t, p.person.Dir+"/.git", p.agent.Run("rev-parse", "--git-common-dir"))

	p.make().isConverted()
	assert.Equal(t, before, p.agent.Run("status", "--short", "--branch"))
	assert.Equal(t, "staged", p.agent.Run("show", ":a.txt"))
	assert.Equal(t, true, p.open().Prepared())
	p.endTurn()
	p.person.Run("switch", "--quiet", own)
	assert.Equal(t, "a.txt new unstaged\n", p.files(own)+" "+p.person.Read("a.txt"))
}

func TestAnUnfinishedOperationOutlastsTheConversion(t *testing.T) {
	t.Parallel()
	for _, operation := range []string{"rebase", "merge", "cherry-pick"} {
		t.Run(operation, func(t *testing.T) {
			p, _ := linkedPair(t)
			p.person.Write(".git/info/exclude", ".env\n")
			p.agent.CommitFile("a.txt", "agent\n")
			p.agent.CommitFile("b.txt", "")
			p.person.Branch("theirs")
			p.person.CommitFile("a.txt", "person\n")
			_, err := p.agent.Try(operation, "theirs")
			assert.Equal(t, true, err != nil)
			p.person.Run("switch", "--quiet", "main")
			p.person.Run("branch", "-D", "theirs")

			p.make().isConverted()
			assert.Equal(t, true, p.agent.Run("show", ":2:a.txt", ":3:a.txt") != "")
			p.agent.Write("a.txt", "both\n")
			p.agent.Run("add", "a.txt")
			p.agent.Run("-c", "core.editor=true", operation, "--continue")
			ended := p.endTurn()
			assert.Equal(t, p.person.Run("rev-parse", own), ended.Head)
			assert.Equal(t, "a.txt b.txt both", p.files(own)+" "+p.person.Run("show", own+":a.txt"))
		})
	}
}

func TestSubmodulesOutlastTheConversion(t *testing.T) {
	t.Parallel()
	p, _ := linkedPair(t)
	library, _ := start(t)
	p.agent.Run("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.Dir, "deep/library")
	inner := p.agent.At(filepath.Join(p.agent.Dir, "deep/library"))
	only := inner.CommitFile("b.txt", "")
	before := p.agent.Run("status", "--short")
	p.make().isConverted()
	assert.Equal(t, []string{only, inner.Dir, before}, []string{inner.Head(), inner.Run("rev-parse", "--show-toplevel"), p.agent.Run("status", "--short")})
	assert.Equal(t, true, strings.Contains(p.open().Unshared(t.Context()).Error(), "submodule deep/library has commits"))
}

func TestAConversionThatWasCutOffIsDoneAgain(t *testing.T) {
	t.Parallel()
	for name, rewind := range map[string]func(p *pair, gitDir *gittest.Repo){
		"before the swap": func(p *pair, gitDir *gittest.Repo) {
			assert.NoError(t, os.Rename(filepath.Join(p.agent.Dir, ".git"), filepath.Join(filepath.Dir(p.agent.Dir), ".tree é.git")))
			p.agent.Write(".git", "gitdir: "+gitDir.Dir+"\n")
		},
		"during the swap": func(p *pair, _ *gittest.Repo) { assert.NoError(t, os.RemoveAll(filepath.Join(p.agent.Dir, ".git"))) },
		"after the swap":  func(_ *pair, gitDir *gittest.Repo) { assert.NoError(t, os.Remove(filepath.Join(gitDir.Dir, "HEAD"))) },
	} {
		t.Run(name, func(t *testing.T) {
			p, gitDir := linkedPair(t)
			p.agent.Write("a.txt", "staged\n")
			p.agent.Run("add", "a.txt")
			saved := t.TempDir()
			assert.NoError(t, os.CopyFS(saved, os.DirFS(gitDir.Dir)))
			p.make()

			assert.NoError(t, os.CopyFS(gitDir.Dir, os.DirFS(saved)))
			record := assert.Must(filepath.Glob(filepath.Join(p.sandbox.Home().Checkouts(), "*")))[0]
			linked := `{"linked":` + string(assert.Must(json.Marshal(gitDir.Dir))) + ","
			assert.NoError(t, os.WriteFile(record, []byte(linked+string(assert.Must(os.ReadFile(record)))[1:]), 0o600))
			rewind(p, gitDir)

			p.make().isConverted()
			assert.Equal(t, "## drover/w\nM  a.txt\n?? .env", p.agent.Run("status", "--short", "--branch"))
			assert.Equal(t, nil, p.open().Unshared(t.Context()))
		})
	}
}

func TestTheRemainsOfALinkedWorktreeAreMadeAgainOrRemoved(t *testing.T) {
	t.Parallel()
	for name, missing := range map[string][]string{
		"while writing files": {"record/index", "tree/a.txt"},
		"while registering":   {"record/index", "record/commondir", "record/HEAD", "tree/a.txt"},
		"while removing":      {"record/index", "tree/.git"},
		"folder removed":      {"tree"},
	} {
		t.Run(name, func(t *testing.T) {
			interrupted := func() *pair {
				p, gitDir := linkedPair(t)
				gitDir.Write("locked", "initializing")
				for _, path := range missing {
					assert.NoError(t, os.RemoveAll(strings.NewReplacer("record", gitDir.Dir, "tree", p.agent.Dir).Replace(path)))
				}
				return p
			}
			p := interrupted().make()
			p.isConverted()
			assert.Equal(t, "## "+own, p.agent.Run("status", "--short", "--branch"))
			assert.Equal(t, false, p.open().Prepared())

			p = interrupted()
			assert.NoError(t, p.open().Remove(t.Context()))
			assert.Equal(t, false, exists(p.agent.Dir) || exists(filepath.Join(p.person.Dir, ".git/worktrees")))
		})
	}
}
