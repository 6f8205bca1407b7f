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
	box := sandbox(t)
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
	succeeds(p.T, err)
	return checkout
}

func (p *pair) make() *pair {
	p.Helper()
	succeeds(p.T, p.open().Make(p.Context(), "HEAD", git.CheckoutOptions{Branch: own}))
	return p
}

// endTurn does what drover does after a turn.
func (p *pair) endTurn() git.Synced {
	p.Helper()
	checkout := p.open()
	succeeds(p.T, checkout.Mend(p.Context(), own))
	succeeds(p.T, errorOf(checkout.CommitAll(p.Context(), "Turn")))
	synced, err := checkout.SyncHead(p.Context())
	succeeds(p.T, err)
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
	person.Run("remote", "set-url", "origin", must(filepath.Rel(person.Dir, origin.Dir)))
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
	equal(t, exists(ran), false)
	equal(t, p.files(own), "a.txt b.txt")
	equal(t, person.Run("log", "-1", "--format=%an %ae", own), "At Work local@example.com")
	equal(t, person.Run("worktree", "list", "--porcelain"), "worktree "+person.Dir+"\nHEAD "+person.Head()+"\nbranch refs/heads/main\n")

	equal(t, p.agent.Run("rev-parse", "--git-common-dir", "--show-toplevel"), ".git\n"+p.agent.Dir)
	equal(t, p.agent.Run("status", "--short", "--branch"), "## "+own)
	equal(t, p.agent.Run("config", "--local", "remote.origin.url"), origin.Dir)
	equal(t, p.agent.Run("config", "alias.odd"), person.Run("config", "alias.odd"))
	equal(t, strings.Contains(p.agent.Run("config", "--list"), "made-up-secret"), false)
	equal(t, p.agent.Run("describe", "origin/HEAD"), "v1")
	p.agent.Run("fetch")
	p.agent.Commit("By the agent")
	equal(t, exists(ran), true)

	// What the agent sets wins, and the rest follows the person's.
	p.agent.Run("config", "user.name", "Agent")
	person.Run("config", "user.email", "later@example.com")
	p.agent.Write("c.txt", "")
	p.endTurn()
	equal(t, p.agent.Run("config", "user.name")+" "+p.agent.Run("config", "user.email"), "Agent later@example.com")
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
	equal(t, p.endTurn().Notes, nil)
	equal(t, strings.Fields(p.agent.Run("for-each-ref", "--format=%(refname:short) %(objectname)")),
		[]string{"current", old, "dir/new", later, own, old, "main", later, "moved", mine, "taken", mine})
	p.agent.Run("switch", "--quiet", own)
	p.endTurn()
	equal(t, p.agent.Run("rev-parse", "current"), later)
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
	succeeds(t, second.open().Make(t.Context(), "HEAD", git.CheckoutOptions{}))
	succeeds(t, second.open().Remove(t.Context()))

	p.agent.Run("merge", "--quiet", "--no-edit", "other")
	person.Run("switch", "--quiet", "main")
	person.Run("branch", "-D", "base", "other", own)
	person.Run("tag", "--delete", "v1")
	collect(person)
	p.agent.Run("fsck", "--full")
	p.endTurn()
	equal(t, p.files(own), "a.txt base.txt other.txt")

	succeeds(t, p.open().Remove(t.Context()))
	equal(t, p.pins(), "")
	equal(t, len(must(os.ReadDir(p.sandbox.Home().Checkouts())))+len(must(os.ReadDir(p.sandbox.Home().Worktrees()))), 0)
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
			succeeds(t, os.Rename(first.Dir, dir.Dir))
			return dir
		},
	} {
		t.Run(name, func(t *testing.T) {
			first := gittest.New(t)
			first.CommitFile("sub/a.txt", "one\n")
			first.CommitFile("sub/a.txt", "two\n")
			p := plan(t, kind(t, first)).make()
			equal(t, p.agent.Read("sub/a.txt"), "two\n")
			p.agent.Run("log")
			p.agent.Write("b.txt", "")
			p.endTurn()
			equal(t, p.files(own), "b.txt sub/a.txt")
			equal(t, p.open().Unshared(t.Context()), nil)
			succeeds(t, p.open().Remove(t.Context()))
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
	equal(t, p.endTurn().Head, main.Run("rev-parse", own))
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
	equal(t, p.open().Whole(), false)
	person.Run("config", "--remove-section", "filter.broken")
	equal(t, p.make().agent.Run("status", "--short", "--branch"), "## "+own)

	p.agent.Write("a.txt", "work\n")
	equal(t, p.make().agent.Read("a.txt"), "work\n")
	p.endTurn()
	succeeds(t, os.RemoveAll(p.agent.Dir))
	equal(t, p.make().agent.Read("a.txt"), "work\n")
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
			succeeds(t, script.Run())

			p.endTurn()
			equal(t, p.files(own), "a.txt b.txt c.txt")
			equal(t, p.person.Run("rev-parse", own+"^"), first)
			equal(t, p.person.Run("status", "--short", "--branch"), "## main\n?? draft")
			equal(t, p.open().Unshared(t.Context()) != nil, tc.kept)
		})
	}
}

func TestTheDaemonFollowsNoLinkOutOfACheckout(t *testing.T) {
	t.Parallel()
	p, outside := newPair(t), gittest.New(t)
	outside.Write("victim", "intact")
	succeeds(t, os.RemoveAll(filepath.Join(p.agent.Dir, ".git/info")))
	succeeds(t, os.Symlink(outside.Dir, filepath.Join(p.agent.Dir, ".git/info")))
	succeeds(t, os.Symlink(filepath.Join(outside.Dir, "victim"), filepath.Join(p.agent.Dir, ".git/drover-merge")))
	p.person.Write(".git/info/exclude", "new\n")
	p.person.Run("switch", "--quiet", own)
	p.person.CommitFile("b.txt", "")
	p.endTurn()
	equal(t, outside.Run("status", "--short")+" "+outside.Read("victim"), "?? victim intact")
	equal(t, p.agent.Head(), p.person.Head())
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
			succeeds(t, os.RemoveAll(dir.Dir+"/.git"))
			dir.Write(".git", "gitdir: "+victim.Dir+"/.git\n")
		},
		"a link": func(dir, victim *gittest.Repo) {
			succeeds(t, errors.Join(os.RemoveAll(dir.Dir+"/.git"), os.Symlink(victim.Dir+"/.git", dir.Dir+"/.git")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			victim, _ := start(t)
			dir := victim.Clone()
			forge(dir, victim)
			repo, err := git.Open(t.Context(), dir.Dir, dir.Env, sandbox(t))
			if err == nil {
				fails(t, errorOf(repo.CheckoutAt(t.TempDir())), nil, "do not belong together")
				err = repo.SetBranch(t.Context(), "new", "HEAD")
			}
			fails(t, err, nil, dir.Dir, victim.Dir)
			equal(t, victim.Run("branch"), "* main")
		})
	}
}

func TestThePathOfADeletedCheckoutIsFreeForAnother(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	succeeds(t, errors.Join(os.RemoveAll(p.agent.Dir), os.RemoveAll(p.person.Dir)))
	p.person = gittest.New(t)
	head := p.person.CommitFile("other.txt", "")
	equal(t, p.make().agent.Head(), head)
}

func TestResetAndRemove(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	p.agent.CommitFile(".gitignore", "cache\n")
	for _, path := range []string{"a.txt", "built/new", "cache/module/file"} {
		p.agent.Write(path, "made")
	}
	succeeds(t, os.Chmod(filepath.Join(p.agent.Dir, "cache/module"), 0o500))
	equal(t, must(p.open().HasWork(t.Context())), true)
	succeeds(t, p.open().Reset(t.Context()))
	equal(t, p.agent.Run("status", "--porcelain", "--ignored"), "!! cache/")
	equal(t, must(p.open().HasWork(t.Context())), false)
	for range 2 {
		succeeds(t, p.open().Remove(t.Context()))
		equal(t, exists(p.agent.Dir), false)
	}
}

func TestCheckoutsAtOnce(t *testing.T) {
	t.Parallel()
	dir, repo := start(t)
	parent := t.TempDir()
	var all sync.WaitGroup
	for i := range 6 {
		all.Go(func() {
			checkout := must(repo.CheckoutAt(fmt.Sprint(parent, "/", i%3)))
			equal(t, checkout.Make(t.Context(), "HEAD", git.CheckoutOptions{Sealed: true}), nil)
		})
	}
	all.Wait()
	for i := range 3 {
		equal(t, dir.At(fmt.Sprint(parent, "/", i)).Read("a.txt"), "one\n")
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
	succeeds(t, os.Symlink("../outside", filepath.Join(dir.Dir, "link")))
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

	succeeds(t, p.open().Make(t.Context(), head, git.CheckoutOptions{Sealed: true}))
	for _, path := range withheld {
		if exists(filepath.Join(tree.Dir, path)) {
			t.Errorf("%q was written", path)
		}
	}
	for _, path := range append(written, "dos.txt") {
		equal(t, strings.HasSuffix(tree.Read(path), "\n"), true)
	}
	succeeds(t, os.Chtimes(filepath.Join(tree.Dir, "data.big"), time.Time{}, time.Unix(1, 0)))
	equal(t, tree.Run("status", "--short"), "")
	equal(t, tree.Read("link"), "../outside")
	equal(t, len(must(os.ReadDir(filepath.Join(tree.Dir, "sub")))), 0)
	equal(t, dir.Read(".git/config"), config)
	equal(t, tree.Head(), head)

	tree.Write("claude.go", "an edit")
	equal(t, must(p.open().Dirt(t.Context())), git.Dirt{Tracked: true})
	tree.Write("claude.go", "content\n")
	equal(t, must(p.open().HasWork(t.Context())), false)
	equal(t, exists(ran), false)
}
