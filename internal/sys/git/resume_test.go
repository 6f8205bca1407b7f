package git_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

// cramped has a git that cannot write a large file in some of its commands, which are a pattern of sh.
func cramped(t *testing.T, dir *gittest.Repo, program, commands string) *gittest.Repo {
	t.Helper()
	bin, with := dir.At(gittest.TempDir(t)), dir.At(dir.Dir)
	bin.Write("git", "#!/bin/sh\nfor arg; do case $arg in "+commands+") trap '' XFSZ; ulimit -f 8;; esac; done\nexec "+program+` "$@"`)
	pathFirst(with, bin.Dir)
	return with
}

var large = strings.Repeat("a long line\n", 5000)

// withLargeFix returns main at from, and a commit that changes files in every way, some after a large one.
func withLargeFix(t *testing.T) (dir *gittest.Repo, from, to string) {
	t.Helper()
	dir = gittest.New(t)
	for _, name := range []string{"a.txt", "b.txt", "file", "gone", "m.txt", "z.crlf"} {
		dir.Write(name, name+"\n")
	}
	dir.CommitFile("legacy.txt", "old\r\n")
	dir.Write(".gitattributes", "legacy.txt text\n*.crlf eol=crlf\n")
	dir.Run("add", ".gitattributes")
	dir.Run("commit", "--quiet", "--message=Attributes")
	from = dir.Head()
	fix := dir.At(gittest.TempDir(t))
	dir.Run("worktree", "add", "--quiet", "-b", "fix", fix.Dir)
	fix.Run("rm", "--quiet", "file", "gone")
	assert.NoError(t, os.Symlink("a.txt", filepath.Join(fix.Dir, "link")))
	for _, name := range []string{"a.txt", "file/inner", "legacy.txt", "new/deep/file", "z.crlf"} {
		fix.Write(name, "fixed\n")
	}
	to = fix.CommitFile("m.txt", large)
	dir.Write("z.crlf", "z.crlf\r\n")
	dir.Run("add", "z.crlf")
	dir.Write("b.txt", "mine\n")
	assert.NoError(t, os.Chtimes(filepath.Join(dir.Dir, "legacy.txt"), time.Time{}, time.Unix(1, 0)))
	return dir, from, to
}

// picture is all that a person can see of a work tree.
func picture(dir *gittest.Repo) map[string]string {
	seen := map[string]string{"HEAD": dir.Head(), "index": dir.Run("ls-files", "--stage")}
	_ = filepath.WalkDir(dir.Dir, func(path string, entry os.DirEntry, _ error) error {
		if entry.Name() == ".git" {
			return filepath.SkipDir
		}
		content, _ := os.ReadFile(path)
		seen[path] = string(content)
		return nil
	})
	return seen
}

func TestAMergeThatRunsOutOfRoomIsTakenBack(t *testing.T) {
	t.Parallel()
	for _, version := range []string{gittest.Oldest, gittest.Newest} {
		dir, from, to := withLargeFix(t)
		before := picture(dir)
		err := open(t, cramped(t, dir, gittest.Program(t, version), "merge")).FastForward(t.Context(), "main", from, to)
		fails(t, err, nil, "git merge failed", "m.txt")
		assert.Equal(t, before, picture(dir))

		assert.NoError(t, open(t, dir).FastForward(t.Context(), "main", from, to))
		assert.Equal(t, []string{to, "fixed\n", " M b.txt"}, []string{dir.Head(), dir.Read("legacy.txt"), dir.Run("status", "--short")})
	}
}

func TestATakingBackThatRunsOutOfRoomIsFinishedLater(t *testing.T) {
	t.Parallel()
	dir := gittest.New(t)
	from := dir.CommitFile("m.txt", large)
	to := dir.CommitFile("m.txt", "fixed\n"+large)
	dir.Run("reset", "--quiet", "--hard", from)
	before := picture(dir)
	err := open(t, cramped(t, dir, testtool.Need(t, "git"), "merge|checkout-index")).FastForward(t.Context(), "main", from, to)
	fails(t, err, nil, "drover's merge", "not yet put back")
	assert.NoError(t, open(t, dir).TakeBack(t.Context()))
	assert.Equal(t, before, picture(dir))
}

func TestWhatAPersonWroteSinceAKilledMergeStays(t *testing.T) {
	t.Parallel()
	dir, repo, from, to := withFix(t)
	interrupted(dir)
	dir.Write("a.txt", "fixed\n")
	dir.Write("c.txt", "fixed\nand mine\n")
	dir.Write("new.log", "ne")
	fails(t, repo.FastForward(t.Context(), "main", from, to), git.ErrRefused, "(c.txt)")
	assert.Equal(t, " M c.txtfixed\nand mine\n", dir.Run("status", "--short")+dir.Read("c.txt"))
}

func TestHalfAMergeIsNotTheAgentsWork(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	p.visit(func() { p.person.CommitFile("a.txt", large) })
	head, before := p.person.Run("rev-parse", own), picture(p.agent)
	short := pair{t, cramped(t, p.person, testtool.Need(t, "git"), "checkout"), p.agent, p.sandbox}
	fails(t, errorOf(short.open().Sync(t.Context())), nil, "git checkout failed", "a.txt")
	assert.Equal(t, before, picture(p.agent))

	p.agent.Write(".git/drover-merge", head+" "+p.agent.Head())
	p.agent.Write("a.txt", large[:100])
	assert.Equal(t, head, p.endTurn().Head)
}
