package git_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

// A pair is a person's repository, and a checkout of it on the branch drover/w.
type pair struct {
	*testing.T
	person, agent *gittest.Repo
	sandbox       confine.Sandbox
}

const own = "drover/w"

// plan returns a pair whose checkout is yet to be made.
func plan(t *testing.T, person *gittest.Repo) *pair {
	t.Helper()
	box := newSandbox(t)
	return &pair{t, person, person.At(filepath.Join(box.Home().Worktrees(), "tree é")), box}
}

func newPair(t *testing.T) *pair {
	t.Helper()
	person := gittest.New(t)
	person.CommitFile("a.txt", "one\n")
	return plan(t, person).make()
}

func (p *pair) open() *git.Checkout {
	p.Helper()
	checkout, err := git.OpenCheckout(p.Context(), p.agent.Dir, p.person.Dir, p.person.Env, p.sandbox)
	assert.NoError(p.T, err)
	return checkout
}

func (p *pair) make() *pair {
	p.Helper()
	assert.NoError(p.T, p.open().Make(p.Context(), "HEAD", git.CheckoutOptions{Branch: own}))
	return p
}

// endTurn does what drover does after a turn.
func (p *pair) endTurn() git.Synced {
	p.Helper()
	checkout := p.open()
	assert.NoError(p.T, checkout.Mend(p.Context(), own))
	assert.NoError(p.T, errorOf(checkout.CommitAll(p.Context(), "Turn")))
	synced, err := checkout.SyncHead(p.Context())
	assert.NoError(p.T, err)
	return synced
}

func (p *pair) files(rev string) string {
	p.Helper()
	return strings.Join(strings.Fields(p.person.Run("ls-tree", "-r", "--name-only", rev)), " ")
}

func (p *pair) pins() string { return p.person.Run("for-each-ref", "refs/drover") }

func collect(dir *gittest.Repo) {
	dir.Run("reflog", "expire", "--expire=now", "--all")
	dir.Run("gc", "--quiet", "--prune=now")
}

func TestACheckoutIsARepositoryOfItsOwn(t *testing.T) {
	t.Parallel()
	person, ran := gittest.New(t), filepath.Join(t.TempDir(), "ran")
	person.CommitFile("a.txt", "one\n")
	origin := person.Remote("origin")
	person.Run("remote", "set-url", "origin", assert.Must(filepath.Rel(person.Dir, origin.Dir)))
	person.Run("remote", "set-head", "origin", "main")
	person.Run("tag", "--message=First", "v1")
	person.Run("config", "user.email", "local@example.com")
	person.Run("config", "alias.odd", " a \"b\" \\ # c\nd")
	person.Run("config", "http.https://example.com/.extraheader", "made-up-secret")
	person.Write(".git/work", "[user]\nname = At Work\n")
	person.Run("config", "--global", "includeIf.gitdir:"+person.Dir+"/.path", person.Dir+"/.git/work")
	person.Write(".git/info/exclude", "scratch\n")
	for _, hook := range []string{"post-checkout", "post-index-change", "reference-transaction", "post-commit"} {
		person.Write(".git/hooks/"+hook, "#!/bin/sh\ntouch "+ran)
	}
	p := plan(t, person).make()
	p.agent.Write("scratch", "")
	p.agent.Write("b.txt", "")
	p.endTurn()
	assert.Equal(t, false, exists(ran))
	assert.Equal(t, "a.txt b.txt", p.files(own))
	assert.Equal(t, "At Work local@example.com", person.Run("log", "-1", "--format=%an %ae", own))
	assert.Equal(t, "worktree "+person.Dir+"\nHEAD "+person.Head()+"\nbranch refs/heads/main\n", person.Run("worktree", "list", "--porcelain"))

	assert.Equal(t, ".git\n"+p.agent.Dir, p.agent.Run("rev-parse", "--git-common-dir", "--show-toplevel"))
	assert.Equal(t, "## "+own, p.agent.Run("status", "--short", "--branch"))
	assert.Equal(t, origin.Dir, p.agent.Run("config", "--local", "remote.origin.url"))
	assert.Equal(t, person.Run("config", "alias.odd"), p.agent.Run("config", "alias.odd"))
	assert.Equal(t, false, strings.Contains(p.agent.Run("config", "--list"), "made-up-secret"))
	assert.Equal(t, "v1", p.agent.Run("describe", "origin/HEAD"))
	p.agent.Run("fetch")
	p.agent.Commit("By the agent")
	assert.Equal(t, true, exists(ran))

	// What the agent sets wins, and the rest follows the person's.
	p.agent.Run("config", "user.name", "Agent")
	person.Run("config", "user.email", "later@example.com")
	p.agent.Write("c.txt", "")
	p.endTurn()
	assert.Equal(t, "Agent later@example.com", p.agent.Run("config", "user.name")+" "+p.agent.Run("config", "user.email"))
}

func TestACheckoutsCopiesOfBranchesStayFresh(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	for _, name := range []string{"gone", "moved", "current", "dir"} {
		p.person.Run("branch", name)
	}
	p.endTurn()
	mine := p.agent.Run("commit-tree", "-m", "Mine", "HEAD^{tree}")
	p.agent.Run("branch", "--force", "moved", mine)
	p.agent.Run("branch", "taken", mine)
	p.agent.Run("switch", "--quiet", "current")
	old, later := p.person.Head(), p.person.CommitFile("b.txt", "")
	p.person.Run("branch", "--delete", "gone", "dir")
	for _, name := range []string{"moved", "current", "dir/new", "taken/new"} {
		p.person.Run("branch", "--force", name)
	}
	assert.Equal(t, nil, p.endTurn().Notes)
	assert.Equal(t, []string{"current", old, "dir/new", later, own, old, "main", later, "moved", mine, "taken", mine}, strings.Fields(p.agent.Run("for-each-ref", "--format=%(refname:short) %(objectname)")))
	p.agent.Run("switch", "--quiet", own)
	p.endTurn()
	assert.Equal(t, later, p.agent.Run("rev-parse", "current"))
}

func TestWhatACheckoutBorrowsOutlastsACollection(t *testing.T) {
	t.Parallel()
	person := gittest.New(t)
	person.CommitFile("a.txt", "one\n")
	person.Branch("other")
	person.CommitFile("other.txt", "other\n")
	person.Run("tag", "--message=Tag", "v1")
	person.Run("switch", "--quiet", "--create", "base", "main")
	person.CommitFile("base.txt", "base\n")
	p := plan(t, person).make()
	second := &pair{t, person, person.At(p.agent.Dir + "2"), p.sandbox}
	assert.NoError(t, second.open().Make(t.Context(), "HEAD", git.CheckoutOptions{}))
	assert.NoError(t, second.open().Remove(t.Context()))

	p.agent.Run("merge", "--quiet", "--no-edit", "other")
	person.Run("switch", "--quiet", "main")
	person.Run("branch", "-D", "base", "other", own)
	person.Run("tag", "--delete", "v1")
	collect(person)
	p.agent.Run("fsck", "--full")
	p.endTurn()
	assert.Equal(t, "a.txt base.txt other.txt", p.files(own))

	assert.NoError(t, p.open().Remove(t.Context()))
	assert.Equal(t, "", p.pins())
	assert.Equal(t, 0, len(assert.Must(os.ReadDir(p.sandbox.Home().Checkouts())))+len(assert.Must(os.ReadDir(p.sandbox.Home().Worktrees()))))
	person.Run("fsck", "--full")
}

func TestCheckoutsOfOtherKindsOfRepository(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]func(*testing.T, *gittest.Repo) *gittest.Repo{
		"shallow": func(_ *testing.T, first *gittest.Repo) *gittest.Repo { return first.Clone("--depth=1") },
		"partial": func(_ *testing.T, first *gittest.Repo) *gittest.Repo {
			first.Run("config", "uploadpack.allowFilter", "true")
			first.Run("config", "uploadpack.allowAnySHA1InWant", "true")
			return first.Clone("--filter=tree:0", "--no-checkout")
		},
		"SHA-256": func(t *testing.T, first *gittest.Repo) *gittest.Repo {
			dir := first.At(gittest.TempDir(t))
			dir.Run("init", "--quiet", "--object-format=sha256")
			dir.CommitFile("sub/a.txt", "two\n")
			return dir
		},
		"linked": func(t *testing.T, first *gittest.Repo) *gittest.Repo {
			dir := first.At(gittest.TempDir(t))
			first.Run("worktree", "add", "--quiet", "--detach", dir.Dir)
			return dir
		},
		"a name of two lines": func(t *testing.T, first *gittest.Repo) *gittest.Repo {
			dir := first.At(filepath.Join(gittest.TempDir(t), "two\nlines"))
			assert.NoError(t, os.Rename(first.Dir, dir.Dir))
			return dir
		},
	} {
		t.Run(name, func(t *testing.T) {
			first := gittest.New(t)
			first.CommitFile("sub/a.txt", "one\n")
			first.CommitFile("sub/a.txt", "two\n")
			p := plan(t, kind(t, first)).make()
			assert.Equal(t, "two\n", p.agent.Read("sub/a.txt"))
			p.agent.Run("log")
			p.agent.Write("b.txt", "")
			p.endTurn()
			assert.Equal(t, "b.txt sub/a.txt", p.files(own))
			assert.Equal(t, nil, p.open().Unshared(t.Context()))
			assert.NoError(t, p.open().Remove(t.Context()))
		})
	}
}

func TestACheckoutOutlastsTheLinkedTreeThatItCameFrom(t *testing.T) {
	t.Parallel()
	main, _ := start(t)
	linked := main.At(gittest.TempDir(t))
	main.Run("worktree", "add", "--quiet", "--detach", linked.Dir)
	p := plan(t, linked).make()
	main.Run("worktree", "remove", linked.Dir)
	p.agent.Write("b.txt", "")
	ended := p.endTurn()
	assert.Equal(t, main.Run("rev-parse", own), ended.Head)
}

func TestACheckoutIsMadeAgainOnlyIfItIsNotWhole(t *testing.T) {
	t.Parallel()
	person := gittest.New(t)
	person.Write(".gitattributes", "b.txt filter=broken\n")
	person.Write("a.txt", "one\n")
	person.CommitFile("b.txt", "")
	person.Run("config", "filter.broken.required", "true")
	person.Run("config", "filter.broken.smudge", "false")
	p := plan(t, person)
	fails(t, p.open().Make(t.Context(), "HEAD", git.CheckoutOptions{Branch: "-f"}), nil, "not a valid name")
	fails(t, p.open().Make(t.Context(), "HEAD", git.CheckoutOptions{Branch: own}), nil, "broken")
	assert.Equal(t, false, p.open().Whole())
	person.Run("config", "--remove-section", "filter.broken")
	assert.Equal(t, "## "+own, p.make().agent.Run("status", "--short", "--branch"))

	p.agent.Write("a.txt", "work\n")
	assert.Equal(t, "work\n", p.make().agent.Read("a.txt"))
	p.endTurn()
	assert.NoError(t, os.RemoveAll(p.agent.Dir))
	assert.Equal(t, "work\n", p.make().agent.Read("a.txt"))
}

func TestADestroyedGitFolderIsMadeAgain(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		script string
		kept   bool
	}{
		"removed":                        {"rm -rf .git", false},
		"without objects":                {"rm -rf .git/objects", false},
		"without an index":               {"rm .git/index", false},
		"without its branch":             {"git update-ref -d HEAD", false},
		"a link to the person's":         {`rm -rf .git; ln -s "$0/.git" .git`, false},
		"a file that names the person's": {`rm -rf .git; echo "gitdir: $0/.git" > .git`, false},
		"with the person's work tree":    {`git config core.worktree "$0"`, false},
		"sharing the person's":           {`echo "$0/.git" > .git/commondir`, true},
		"another repository":             {"rm -rf .git; git init -q; git commit -q --allow-empty -m Anew", true},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t)
			p.person.Write("draft", "the person's")
			p.agent.Write("b.txt", "")
			first := p.endTurn().Head
			p.agent.Write("c.txt", "")
			script := exec.CommandContext(t.Context(), "sh", "-ec", tc.script, p.person.Dir)
			script.Dir, script.Env = p.agent.Dir, p.agent.Env
			assert.NoError(t, script.Run())

			p.endTurn()
			assert.Equal(t, "a.txt b.txt c.txt", p.files(own))
			assert.Equal(t, first, p.person.Run("rev-parse", own+"^"))
			assert.Equal(t, "## main\n?? draft", p.person.Run("status", "--short", "--branch"))
			assert.Equal(t, tc.kept, p.open().Unshared(t.Context()) != nil)
		})
	}
}

func TestTheDaemonFollowsNoLinkOutOfACheckout(t *testing.T) {
	t.Parallel()
	p, outside := newPair(t), gittest.New(t)
	outside.Write("victim", "intact")
	assert.NoError(t, os.RemoveAll(filepath.Join(p.agent.Dir, ".git/info")))
	assert.NoError(t, os.Symlink(outside.Dir, filepath.Join(p.agent.Dir, ".git/info")))
	assert.NoError(t, os.Symlink(filepath.Join(outside.Dir, "victim"), filepath.Join(p.agent.Dir, ".git/drover-merge")))
	p.person.Write(".git/info/exclude", "new\n")
	p.person.Run("switch", "--quiet", own)
	p.person.CommitFile("b.txt", "")
	p.endTurn()
	assert.Equal(t, "?? victim intact", outside.Run("status", "--short")+" "+outside.Read("victim"))
	assert.Equal(t, p.person.Head(), p.agent.Head())
}

func TestOtherFoldersAreNeverTakenForACheckout(t *testing.T) {
	t.Parallel()
	dir, repo := start(t)
	notes := dir.At(gittest.TempDir(t))
	notes.Write("notes", "mine")
	for _, path := range []string{notes.Dir, dir.Dir, dir.Clone().Dir, filepath.Join(dir.Dir, "a.txt"), ""} {
		fails(t, errorOf(repo.CheckoutAt(path)), nil)
	}
}

func TestAForgedGitFolderOpensNothingElseForWriting(t *testing.T) {
	t.Parallel()
	for name, forge := range map[string]func(dir, victim *gittest.Repo){
		"core.worktree": func(dir, victim *gittest.Repo) { dir.Run("config", "core.worktree", victim.Dir) },
		"commondir":     func(dir, victim *gittest.Repo) { dir.Write(".git/commondir", victim.Dir+"/.git\n") },
		"a file": func(dir, victim *gittest.Repo) {
			assert.NoError(t, os.RemoveAll(dir.Dir+"/.git"))
			dir.Write(".git", "gitdir: "+victim.Dir+"/.git\n")
		},
		"a link": func(dir, victim *gittest.Repo) {
			assert.NoError(t, errors.Join(os.RemoveAll(dir.Dir+"/.git"), os.Symlink(victim.Dir+"/.git", dir.Dir+"/.git")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			victim, _ := start(t)
			dir := victim.Clone()
			forge(dir, victim)
			repo, err := git.Open(t.Context(), dir.Dir, dir.Env, newSandbox(t))
			if err == nil {
				fails(t, errorOf(repo.CheckoutAt(t.TempDir())), nil, "do not belong together")
				err = repo.SetBranch(t.Context(), "new", "HEAD")
			}
			fails(t, err, nil, dir.Dir, victim.Dir)
			assert.Equal(t, "* main", victim.Run("branch"))
		})
	}
}

func TestThePathOfADeletedCheckoutIsFreeForAnother(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	assert.NoError(t, errors.Join(os.RemoveAll(p.agent.Dir), os.RemoveAll(p.person.Dir)))
	p.person = gittest.New(t)
	head := p.person.CommitFile("other.txt", "")
	assert.Equal(t, head, p.make().agent.Head())
}

func TestResetAndRemove(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	p.agent.CommitFile(".gitignore", "cache\n")
	for _, path := range []string{"a.txt", "built/new", "cache/module/file"} {
		p.agent.Write(path, "made")
	}
	assert.NoError(t, os.Chmod(filepath.Join(p.agent.Dir, "cache/module"), 0o500))
	assert.Equal(t, true, assert.Must(p.open().HasWork(t.Context())))
	assert.NoError(t, p.open().Reset(t.Context()))
	assert.Equal(t, "!! cache/", p.agent.Run("status", "--porcelain", "--ignored"))
	assert.Equal(t, false, assert.Must(p.open().HasWork(t.Context())))
	for range 2 {
		assert.NoError(t, p.open().Remove(t.Context()))
		assert.Equal(t, false, exists(p.agent.Dir))
	}
}

func TestCheckoutsAtOnce(t *testing.T) {
	t.Parallel()
	dir, repo := start(t)
	parent := t.TempDir()
	var all sync.WaitGroup
	for i := range 6 {
		all.Go(func() {
			checkout := assert.Must(repo.CheckoutAt(fmt.Sprint(parent, "/", i%3)))
			assert.Equal(t, nil, checkout.Make(t.Context(), "HEAD", git.CheckoutOptions{Sealed: true}))
		})
	}
	all.Wait()
	for i := range 3 {
		assert.Equal(t, "one\n", dir.At(fmt.Sprint(parent, "/", i)).Read("a.txt"))
	}
}

func TestSealedCheckout(t *testing.T) {
	t.Parallel()
	dir, _ := start(t)
	withheld := []string{
		"CLAUDE.md", "deep/er/Claude.Local.MD", "AGENTſ.md", "x/AGENTS.override.md", "GEMINI.md", "CONTEXT.md",
		".claude/settings.json", "pkg/.Codex/config.toml", ".gemini/a", ".opencode/a", "opencode.jsonc", ".agents/skills/a",
		".mcp.json", ".cursorrules", ".env", "web/.env.local", ".github/copilot-instructions.md", "bare/HEAD", ".drover.toml",
	}
	written := append([]string{".github/workflows/ci.yml", "claude.go", "agents/env.go", "far/file", "data.big"}, oddPaths...)
	for _, path := range append(withheld, written...) {
		dir.Write(path, "content\n")
	}
	assert.NoError(t, os.Symlink("../outside", filepath.Join(dir.Dir, "link")))
	dir.CommitFile("dos.txt", "a\r\n")
	dir.Write(".gitattributes", "*.big filter=big\ndos.txt text\n")
	dir.Write(".gitmodules", "[submodule \"sub\"]\npath = sub\nurl = "+dir.Dir+"\n")
	dir.Run("add", ".gitattributes", ".gitmodules")
	dir.Run("update-index", "--add", "--cacheinfo", "160000,"+dir.Head()+",sub")
	dir.Run("commit", "--message", "untrusted")
	head := dir.Head()
	dir.Run("switch", "--discard-changes", "--detach", "HEAD~2")
	dir.Run("sparse-checkout", "init", "--cone")
	ran := filepath.Join(t.TempDir(), "ran")
	for _, name := range []string{"clean", "smudge", "process"} {
		dir.Run("config", "filter.big."+name, "touch "+ran)
	}
	dir.Run("config", "filter.big.required", "true")
	dir.Run("config", "submodule.recurse", "true")
	config, p := dir.Read(".git/config"), plan(t, dir)
	tree := p.agent

	assert.NoError(t, p.open().Make(t.Context(), head, git.CheckoutOptions{Sealed: true}))
	for _, path := range withheld {
		if exists(filepath.Join(tree.Dir, path)) {
			t.Errorf("%q was written", path)
		}
	}
	for _, path := range append(written, "dos.txt") {
		assert.Equal(t, true, strings.HasSuffix(tree.Read(path), "\n"))
	}
	assert.NoError(t, os.Chtimes(filepath.Join(tree.Dir, "data.big"), time.Time{}, time.Unix(1, 0)))
	assert.Equal(t, "", tree.Run("status", "--short"))
	assert.Equal(t, "../outside", tree.Read("link"))
	assert.Equal(t, 0, len(assert.Must(os.ReadDir(filepath.Join(tree.Dir, "sub")))))
	assert.Equal(t, config, dir.Read(".git/config"))
	assert.Equal(t, head, tree.Head())

	tree.Write("claude.go", "an edit")
	assert.Equal(t, git.Dirt{Tracked: true}, assert.Must(p.open().Dirt(t.Context())))
	tree.Write("claude.go", "content\n")
	assert.Equal(t, false, assert.Must(p.open().HasWork(t.Context())))
	assert.Equal(t, false, exists(ran))
}
