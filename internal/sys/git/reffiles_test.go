package git_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

func TestRefsAreReadAsGitReadsThem(t *testing.T) {
	link := func(dir *gittest.Repo, target, name string) {
		assert.NoError(t, os.Remove(filepath.Join(dir.Dir, name)))
		assert.NoError(t, os.Symlink(target, filepath.Join(dir.Dir, name)))
	}
	for name, change := range map[string]func(dir *gittest.Repo, old string){
		"moved":             func(dir *gittest.Repo, old string) { dir.Run("update-ref", "refs/heads/main", old) },
		"packed":            func(dir *gittest.Repo, _ string) { dir.Run("pack-refs", "--all") },
		"loose over packed": func(dir *gittest.Repo, old string) { dir.Run("pack-refs", "--all"); dir.Run("update-ref", "HEAD", old) },
		"deleted":           func(dir *gittest.Repo, _ string) { dir.Run("update-ref", "-d", "refs/heads/main") },
		"detached":          func(dir *gittest.Repo, old string) { dir.Run("switch", "--detach", old) },
		"being written":     func(dir *gittest.Repo, old string) { dir.Write(".git/refs/heads/main.lock", old+"\n") },
		"symbolic":          func(dir *gittest.Repo, _ string) { dir.Run("symbolic-ref", "refs/heads/main", "refs/heads/old") },
		"linked":            func(dir *gittest.Repo, _ string) { link(dir, "refs/heads/old", ".git/refs/heads/main") },
		"a linked HEAD":     func(dir *gittest.Repo, _ string) { link(dir, "refs/heads/old", ".git/HEAD") },
		"with CRLF":         func(dir *gittest.Repo, old string) { dir.Write(".git/refs/heads/main", old+"\r\n") },
		"empty over packed": func(dir *gittest.Repo, _ string) {
			dir.Run("pack-refs", "--all")
			dir.Write(".git/refs/heads/main", "")
		},
		"a tree": func(dir *gittest.Repo, _ string) {
			dir.Write(".git/refs/heads/main", dir.Run("rev-parse", "HEAD^{tree}"))
		},
		"a missing object": func(dir *gittest.Repo, old string) { dir.Write(".git/refs/heads/main", old[20:]+old[:20]) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, repo := start(t)
			ctx, old := t.Context(), dir.Head()
			dir.Run("branch", "old")
			dir.Commit("second")
			revs := []string{"HEAD", "refs/heads/main", "refs/heads/old"}
			for _, rev := range revs {
				assert.Must(repo.Resolve(ctx, rev)) // Files are trusted only for commits that git has found.
			}
			change(dir, old)
			for _, rev := range revs {
				want, missing := dir.Try("rev-parse", "--quiet", "--verify", rev+"^{commit}")
				got, err := repo.Resolve(ctx, rev)
				if (err == nil) != (missing == nil) || err == nil && got != want {
					t.Errorf("%s is %q (%v), and git says %q (%v)", rev, got, err, want, missing)
				}
			}
			if want, err := dir.Try("branch", "--show-current"); err == nil {
				assert.Equal(t, want, assert.Must(repo.Branch(ctx)))
			}
		})
	}
}
