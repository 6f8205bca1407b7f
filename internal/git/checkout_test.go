package git_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/git"
	"github.com/drover-sh/drover/internal/git/gittest"
)

func place(t *testing.T, dir *gittest.Repo) *gittest.Repo {
	t.Helper()
	return dir.At(filepath.Join(gittest.TempDir(t), "new", "tree é"))
}

func workTrees(dir *gittest.Repo) int {
	return strings.Count(dir.Run("worktree", "list", "--porcelain"), "worktree /")
}

func TestCheckoutLeavesAWholeOneAlone(t *testing.T) {
	dir, repo := start(t)
	ran := filepath.Join(t.TempDir(), "ran")
	for _, hook := range []string{"post-checkout", "post-index-change", "reference-transaction"} {
		dir.Write("hooks/"+hook, "#!/bin/sh\ntouch "+ran)
	}
	head, tree, options := dir.Commit("hooks"), place(t, dir), git.CheckoutOptions{Branch: "drover/fix"}
	dir.Run("config", "core.hooksPath", dir.Dir+"/hooks")
	succeeds(t, repo.Checkout(t.Context(), tree.Dir, head, options))
	equal(t, exists(ran), false)
	equal(t, tree.Run("status", "--short", "--branch"), "## drover/fix")

	fix := tree.CommitFile("a.txt", "fixed\n")
	tree.Write("draft", "work")
	succeeds(t, repo.Checkout(t.Context(), tree.Dir, head, options))
	equal(t, tree.Head(), fix)
	equal(t, tree.Read("draft"), "work")

	succeeds(t, os.RemoveAll(tree.Dir))
	succeeds(t, repo.Checkout(t.Context(), tree.Dir, head, options))
	equal(t, tree.Read("a.txt"), "fixed\n")
	fails(t, repo.Checkout(t.Context(), place(t, dir).Dir, head, options), git.ErrRefused, "in use")
	fails(t, repo.Checkout(t.Context(), place(t, dir).Dir, head, git.CheckoutOptions{Branch: "-f"}), nil, "not a valid name")
}

func TestAHalfMadeCheckoutIsMadeAgainOrRemoved(t *testing.T) {
	for name, missing := range map[string][]string{
		"while writing files": {"record/index", "tree/a.txt"},
		"while registering":   {"record/index", "record/commondir", "record/HEAD", "tree/a.txt"},
		"while removing":      {"record/index", "tree/.git"},
		"folder emptied":      {"tree/.git", "tree/a.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, repo := start(t)
			tree := place(t, dir)
			interrupt := func() {
				record := tree.Run("rev-parse", "--absolute-git-dir")
				dir.At(record).Write("locked", "initializing")
				dir.At(record).Write("index.draft.lock", "")
				for _, path := range missing {
					succeeds(t, os.Remove(strings.NewReplacer("record", record, "tree", tree.Dir).Replace(path)))
				}
			}
			succeeds(t, repo.Checkout(t.Context(), tree.Dir, "HEAD", git.CheckoutOptions{}))
			interrupt()
			succeeds(t, repo.Checkout(t.Context(), tree.Dir, "HEAD", git.CheckoutOptions{}))
			equal(t, tree.Run("status", "--short", "--branch"), "## HEAD (no branch)")
			equal(t, tree.Read("a.txt"), "one\n")
			equal(t, workTrees(dir), 2)
			interrupt()
			equal(t, must(repo.RemoveCheckout(t.Context(), tree.Dir, false)), true)
			equal(t, workTrees(dir), 1)
		})
	}
}

func TestOtherFoldersAreNeverRemoved(t *testing.T) {
	dir, repo := start(t)
	notes := place(t, dir)
	notes.Write("notes", "mine")
	for _, path := range []string{notes.Dir, dir.Dir, dir.Clone().Dir, filepath.Join(dir.Dir, "a.txt"), ""} {
		fails(t, repo.Checkout(t.Context(), path, "HEAD", git.CheckoutOptions{}), nil)
		fails(t, errorOf(repo.RemoveCheckout(t.Context(), path, true)), nil)
	}
	equal(t, notes.Read("notes")+dir.Read("a.txt"), "mineone\n")
}

func TestRemoveCheckout(t *testing.T) {
	dir, repo := start(t)
	dir.CommitFile(".gitignore", "cache\n")
	ctx, tree, unmounted := t.Context(), place(t, dir), place(t, dir)
	dir.Run("worktree", "add", "--detach", unmounted.Dir)
	succeeds(t, os.RemoveAll(unmounted.Dir))

	for work, kept := range map[string]bool{"a.txt": true, "new": true, "cache/module/file": false} {
		succeeds(t, repo.Checkout(ctx, tree.Dir, "HEAD", git.CheckoutOptions{}))
		tree.Write(work, "work")
		succeeds(t, os.Chmod(filepath.Dir(filepath.Join(tree.Dir, work)), 0o500))
		equal(t, must(repo.RemoveCheckout(ctx, tree.Dir, false)), !kept)
		equal(t, exists(filepath.Join(tree.Dir, work)), kept)
		equal(t, must(repo.RemoveCheckout(ctx, tree.Dir, true)), true)
		equal(t, exists(tree.Dir), false)
		equal(t, workTrees(dir), 2)
	}
}

func TestResetCheckout(t *testing.T) {
	dir, repo := start(t)
	dir.CommitFile(".gitignore", "cache\n")
	tree := place(t, dir)
	succeeds(t, repo.Checkout(t.Context(), tree.Dir, "HEAD", git.CheckoutOptions{}))
	for _, path := range []string{"a.txt", "built/new", "cache"} {
		tree.Write(path, "made")
		dir.Write(path, "work")
	}
	succeeds(t, repo.ResetCheckout(t.Context(), tree.Dir))
	equal(t, tree.Run("status", "--porcelain", "--ignored"), "!! cache")

	equal(t, repo.ResetCheckout(t.Context(), dir.Dir) != nil, true)
	equal(t, dir.Read("a.txt")+dir.Read("built/new"), "workwork")
}

func TestCheckoutsFromAnyFolderOfAnyName(t *testing.T) {
	for _, name := range []string{"plain", "two\nlines"} {
		first, _ := start(t)
		dir := first.At(filepath.Join(gittest.TempDir(t), name))
		succeeds(t, os.Rename(first.Dir, dir.Dir))
		dir.CommitFile("sub/b.txt", "b\n")
		repo, tree := must(git.Open(t.Context(), filepath.Join(dir.Dir, "sub"), dir.Env, sandbox(t))), place(t, dir)
		equal(t, repo.Root, dir.Dir)
		succeeds(t, repo.Checkout(t.Context(), tree.Dir, "HEAD", git.CheckoutOptions{}))
		equal(t, must(repo.RemoveCheckout(t.Context(), tree.Dir, false)), true)
		equal(t, workTrees(dir), 1)
	}
}

func TestCheckoutsAtOnce(t *testing.T) {
	dir, repo := start(t)
	parent := t.TempDir()
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			equal(t, repo.Checkout(t.Context(), fmt.Sprint(parent, "/", i%4), "HEAD", git.CheckoutOptions{Sealed: true}), nil)
		})
	}
	all.Wait()
	equal(t, workTrees(dir), 5)
}

func TestSealedCheckout(t *testing.T) {
	dir, repo := start(t)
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
	config, tree := dir.Read(".git/config"), place(t, dir)

	succeeds(t, repo.Checkout(t.Context(), tree.Dir, head, git.CheckoutOptions{Sealed: true}))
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
	equal(t, must(open(t, tree).Dirt(t.Context())), git.Dirt{Tracked: true})
	tree.Write("claude.go", "content\n")
	equal(t, must(repo.RemoveCheckout(t.Context(), tree.Dir, false)), true)
	equal(t, exists(ran), false)
}
