package git_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/drover-sh/drover/internal/review/diff"
	"github.com/drover-sh/drover/internal/sys/git"
)

var oddPaths = []string{"-rf", ":(glob)*", "a b/c b/d.txt", "new\nline", "quote\"and\\", "tab\tbed", "trailing ", "документ/文件.txt"}

func TestDiffParsesWhateverTheConfigSays(t *testing.T) {
	dir, _ := start(t)
	long := strings.Repeat("the same line\n", 20)
	dir.Write("old name.txt", long)
	dir.Write("mode b", "x\n")
	dir.Write("link", "x\n")
	base := dir.Commit("base")

	want := []diff.File{
		{Path: "a.txt", Removed: 1},
		{Path: ".gitattributes", Added: 1},
		{Path: "empty"},
		{Path: "image.png", Binary: true},
		{Path: "latin1", Added: 1},
		{Path: "link", Added: 1, Removed: 1},
		{Path: "mode b"},
		{Path: "new\tимя.txt", OldPath: "old name.txt", Added: 1},
	}
	for _, path := range oddPaths {
		dir.Write(path, "++ b/"+strings.Fields(path)[0]+"\ndiff --git a/x b/x")
		want = append(want, diff.File{Path: path, Added: 2})
	}
	dir.Run("rm", "--quiet", "a.txt", "old name.txt", "link")
	dir.Write("new\tимя.txt", long+"more\n")
	dir.Write(".gitattributes", "* -diff\n")
	dir.Write("empty", "")
	dir.Write("image.png", "\x89PNG\x00\x01")
	dir.Write("latin1", "caf\xe9\n")
	succeeds(t, os.Chmod(filepath.Join(dir.Dir, "mode b"), 0o755))
	succeeds(t, os.Symlink("elsewhere", filepath.Join(dir.Dir, "link")))
	head := dir.Commit("change")
	plain := must(open(t, dir).Diff(t.Context(), base, head))

	for name, value := range map[string]string{
		"color.diff": "always", "diff.noprefix": "true", "diff.external": "false", "diff.renames": "false",
		"diff.context": "9", "core.quotePath": "true", "diff.default.textconv": "false", "core.abbrev": "20",
	} {
		dir.Run("config", name, value)
	}
	patch := must(open(t, dir, "GIT_EXTERNAL_DIFF=false", "GIT_DIFF_OPTS=-u0").Diff(t.Context(), base, head))
	equal(t, patch, plain)
	equal(t, utf8.ValidString(patch), true)
	equal(t, strings.Contains(patch, "+++ b/документ/文件.txt\n"), true)
	slices.SortFunc(want, func(a, b diff.File) int { return strings.Compare(a.Path, b.Path) })
	equal(t, diff.Parse(patch).Files, want)
	equal(t, must(open(t, dir).Diff(t.Context(), head, head)), "")
}

func TestDiffHasALimit(t *testing.T) {
	dir, repo := start(t)
	dir.CommitFile("large", strings.Repeat(strings.Repeat("x", 1023)+"\n", 64<<10))
	fails(t, errorOf(repo.Diff(t.Context(), "HEAD~", "HEAD")), nil, "larger than 64 MiB")
}

func TestChanges(t *testing.T) {
	dir, repo := start(t)
	blob := dir.Run("rev-parse", "HEAD:a.txt")
	dir.Run("mv", "a.txt", "b\n.txt")
	dir.Commit("rename")
	equal(t, must(repo.Changes(t.Context(), "HEAD~", "HEAD")), []git.Change{
		{Path: "a.txt", Before: blob},
		{Path: "b\n.txt", After: blob},
	})
}

func TestReadFileAndFiles(t *testing.T) {
	dir, repo := start(t)
	ctx := t.Context()
	for _, path := range oddPaths {
		dir.Write(path, path+"\n")
	}
	dir.Write("size/fits", strings.Repeat("x", 1<<20))
	dir.Write("size/over", strings.Repeat("x", 1<<20+1))
	succeeds(t, os.Symlink("size", filepath.Join(dir.Dir, "link")))
	dir.Commit("files")
	dir.Write("a.txt", "uncommitted")

	for _, path := range oddPaths {
		equal(t, string(must(repo.ReadFile(ctx, "HEAD", path))), path+"\n")
	}
	equal(t, string(must(repo.ReadFile(ctx, "HEAD", "./a.txt"))), "one\n")
	equal(t, len(must(repo.ReadFile(ctx, "HEAD", "size/fits"))), 1<<20)
	for _, path := range []string{"gone", "*.txt", "../a.txt", dir.Dir + "/a.txt", "link/fits", "a.txt/x", "a\x00"} {
		fails(t, errorOf(repo.ReadFile(ctx, "HEAD", path)), fs.ErrNotExist)
	}
	for path, phrase := range map[string]string{"size/over": "1 MiB", "link": "symbolic link", "size": "folder", ".": "folder"} {
		fails(t, errorOf(repo.ReadFile(ctx, "HEAD", path)), nil, phrase)
	}

	equal(t, must(repo.Files(ctx, "HEAD", "a b/")), []string{"a b/c b/d.txt"})
	equal(t, len(must(repo.Files(ctx, "HEAD", ""))), len(oddPaths)+4)
	for _, path := range []string{"gone", "siz", "..", "link", "a.txt"} {
		equal(t, must(repo.Files(ctx, "HEAD", path)), nil)
	}
}
