package e2e_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

// A shape is a way in which people keep a repository.
type shape struct {
	git string // its version, if not the machine's
	// seed adds to the first commit. init and clone are options for those commands.
	seed        func(a *author, first *gittest.Repo)
	init, clone []string
	// prepare has the person's checkout.
	prepare func(a *author)
	// task is what the agent does too. It adds files to the branch, or leaves them out, by their content.
	task          string
	adds, leftOut map[string]string
	check         func(a *author, clone *gittest.Repo)
}

var shapes = map[string]shape{
	"submodules": {
		seed: func(a *author, first *gittest.Repo) {
			lib := first.At(gittest.TempDir(a.T))
			lib.Run("init", "--quiet")
			lib.CommitFile("lib.txt", "lib\n")
			first.Run("config", "--global", "protocol.file.allow", "always")
			first.Run("submodule", "--quiet", "add", lib.Dir, "lib")
		},
		clone: []string{"--recurse-submodules"},
		task:  "echo edited >> lib/lib.txt", leftOut: map[string]string{"lib/lib.txt": "lib\nedited\n"},
		check: func(a *author, _ *gittest.Repo) { assert.Equal(a, "lib\n", a.read("lib/lib.txt")) },
	},
	"LFS": {
		seed: func(a *author, first *gittest.Repo) {
			a.box.Link(a.T, "git-lfs", testtool.Need(a.T, "git-lfs"))
			first.Run("lfs", "install")
			first.Write(".gitattributes", "*.bin filter=lfs -text\nold.txt filter=lfs -text\n")
		},
		task: "cp old.txt copy.bin; echo large >> copy.bin", adds: map[string]string{"copy.bin": "old\nlarge\n"},
		check: func(a *author, clone *gittest.Repo) {
			assert.Contains(a, clone.Run("show", "HEAD:copy.bin", "HEAD:old.txt"), "size 10\n")
		},
	},
	"CRLF": {
		seed: func(_ *author, first *gittest.Repo) {
			first.Write("idle.txt", "idle\r\n")
			first.CommitFile("old.txt", "old\r\n")
			first.Write(".gitattributes", "* text\n")
			first.Run("add", ".gitattributes")
			first.Run("commit", "--quiet", "--message=Call all files text")
		},
		prepare: func(a *author) {
			assert.NoError(a, os.Chtimes(a.path("old.txt"), time.Time{}, time.Unix(1, 0)))
			assert.Contains(a, a.Repo.Run("status", "--short"), "M old.txt")
		},
		check: func(a *author, clone *gittest.Repo) { assert.Equal(a, "idle\r\n", clone.Read("idle.txt")) },
	},
	"SHA-256": {init: []string{"--object-format=sha256"}},
	"sparse and blobless": {
		seed: func(_ *author, first *gittest.Repo) {
			for i := range 30 {
				first.Write(fmt.Sprint("far/", i, "/file"), fmt.Sprintln(i))
				first.Write(fmt.Sprint("far/", i, "/.gitattributes"), fmt.Sprintln("#", i))
			}
		},
		clone: []string{"--filter=blob:none", "--sparse"},
		task:  "echo edited >> far/7/file", adds: map[string]string{"far/7/file": "7\nedited\n"},
		check: func(a *author, _ *gittest.Repo) {
			fetched, _ := filepath.Glob(a.path(".git/objects/pack/*.promisor"))
			assert.Equal(a, []any{3, false}, []any{len(fetched), a.exists("far")}) // The clone made two.
		},
	},
	"signing": {
		seed: func(a *author, first *gittest.Repo) {
			keygen, key := testtool.Need(a.T, "ssh-keygen"), filepath.Join(a.box.Home, ".ssh", "id_ed25519")
			a.box.Link(a.T, "ssh-keygen", keygen)
			assert.NoError(a, os.Mkdir(filepath.Dir(key), 0o700))
			assert.NoError(a, exec.Command(keygen, "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
			for name, value := range map[string]string{"gpg.format": "ssh", "user.signingKey": key, "commit.gpgSign": "true", "merge.verifySignatures": "true"} {
				first.Run("config", "--global", name, value)
			}
		},
		git:  gittest.Newest,
		task: "git commit -qam 'Add a line'",
	},
	"hooks of both kinds": {
		git: gittest.Newest,
		prepare: func(a *author) {
			hook := "touch " + filepath.Join(a.Stage, "hooked") + "; false"
			a.Repo.Run("config", "hook.lint.command", hook)
			for _, event := range []string{"pre-commit", "commit-msg", "post-checkout", "post-merge", "pre-push", "reference-transaction"} {
				a.Repo.Write(".git/hooks/"+event, "#!/bin/sh\n"+hook)
				a.Repo.Run("config", "--add", "hook.lint.event", event)
			}
		},
		check: func(a *author, _ *gittest.Repo) { assert.Equal(a, false, a.exists(filepath.Join(a.Stage, "hooked"))) },
	},
	"the oldest git": {git: gittest.Oldest},
}

// newShapedAuthor works in a clone of a remote. The fixer commits nothing itself.
func newShapedAuthor(t *testing.T, s shape) (a *author, origin *gittest.Repo) {
	a = newAuthor(t, cast{Fixer: `sed s/BUG/fine/ app.txt > mended && mv mended app.txt; echo fixed > old.txt; tackled "" F1`}).confined()
	if s.git != "" {
		assert.NoError(a, os.Remove(filepath.Join(a.box.Bin, "git")))
		a.box.Link(t, "git", gittest.Program(t, s.git))
	}
	a.Repo.Env = a.box.Env()
	for name, value := range map[string]string{"init.defaultBranch": "main", "uploadpack.allowFilter": "true", "uploadpack.allowAnySHA1InWant": "true"} {
		a.Repo.Run("config", "--global", name, value)
	}
	first, origin := a.Repo.At(gittest.TempDir(t)), a.Repo.At(gittest.TempDir(t))
	first.Run(append([]string{"init", "--quiet"}, s.init...)...)
	origin.Run(append([]string{"init", "--quiet", "--bare"}, s.init...)...)
	for name, content := range map[string]string{"app.txt": "one\n", "old.txt": "old\n", ".gitignore": "out/\n"} {
		first.Write(name, content)
	}
	if s.seed != nil {
		s.seed(a, first)
	}
	if first.Run("branch") == "" {
		first.Commit("First")
	}
	first.Run("push", "--quiet", "file://"+origin.Dir, "main")
	assert.NoError(a, os.RemoveAll(a.path(".git")))
	assert.NoError(a, os.Remove(a.path("app.txt")))
	a.Repo.Run(slices.Concat([]string{"clone", "--quiet"}, s.clone, []string{"file://" + origin.Dir, "."})...)
	return a, origin
}

func TestEveryShapeOfRepositoryKeepsItsWork(t *testing.T) {
	t.Parallel()
	for name, s := range shapes {
		t.Run(name, func(t *testing.T) {
			a, origin := newShapedAuthor(t, s)
			adds := map[string]string{"app.txt": "one\nfine\n", "old.txt": "fixed\n"}
			leftOut := map[string]string{"out/findings.md": "found\n"}
			maps.Copy(adds, s.adds)
			maps.Copy(leftOut, s.leftOut)
			a.write("draft", "the person's\n")
			if s.prepare != nil {
				s.prepare(a)
			}

			task := a.message(0, "run", "--worktree", "-s", "w", "echo BUG >> app.txt; mkdir out; echo found > out/findings.md\n"+s.task+"\necho Done.")
			var named []string
			for _, l := range task.LeftOut {
				named = append(named, l.Path)
			}
			assert.Equal(a, slices.Sorted(maps.Keys(leftOut)), slices.Sorted(slices.Values(named)))
			assert.Equal(a, len(adds)-1, task.Branch.Files)

			a.Repo.Run("-c", "core.hooksPath=/dev/null", "switch", "--quiet", "drover/w")
			assert.Equal(a, drover.VerdictClean, a.review(0, "--fix").Verdict)
			assert.Equal(a, []string{adds["app.txt"], adds["old.txt"], "the person's\n"}, []string{a.read("app.txt"), a.read("old.txt"), a.read("draft")})

			pushed := a.message(0, "run", "-s", "w", "--push", "echo Done.").Branch
			clone := a.Repo.At(gittest.TempDir(t))
			clone.Run("clone", "--quiet", "--branch=drover/w", "file://"+origin.Dir, ".")
			assert.Equal(a, []any{true, clone.Head(), clone.Run("rev-parse", "origin/main"), len(adds)}, []any{pushed.Pushed, pushed.Head, pushed.Base, pushed.Files})
			assert.Equal(a, slices.Sorted(maps.Keys(adds)), strings.Fields(clone.Run("diff", "--name-only", pushed.Base, pushed.Head)))
			for path, content := range adds {
				assert.Equal(a, content, clone.Read(path))
			}

			closed := a.session("close", "w").Worktree
			assert.Equal(a, []any{true, ""}, []any{closed.Removed, closed.Kept})
			for path, content := range leftOut {
				assert.Equal(a, content, a.read(filepath.Join(closed.KeptFiles, path)))
			}
			a.LeftNothingBut("drover/w")
			if s.check != nil {
				s.check(a, clone)
			}
		})
	}
}
