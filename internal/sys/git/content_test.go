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
	"github.com/drover-sh/drover/internal/sys/assert"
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
	assert.NoError(t, os.Chmod(filepath.Join(dir.Dir, "mode b"), 0o755))
	assert.NoError(t, os.Symlink("elsewhere", filepath.Join(dir.Dir, "link")))
	head := dir.Commit("change")
	plain := assert.Must(open(t, dir).Diff(t.Context(), base, head))

	for name, value := range map[string]string{
		"color.diff": "always", "diff.noprefix": "true", "diff.external": "false", "diff.renames": "false",
		"diff.context": "9", "core.quotePath": "true", "diff.default.textconv": "false", "core.abbrev": "20",
	} {
		dir.Run("config", name, value)
	}
	patch := assert.Must(open(t, dir, "GIT_EXTERNAL_DIFF=false", "GIT_DIFF_OPTS=-u0").Diff(t.Context(), base, head))
	assert.Equal(t, plain, patch)
	assert.Equal(t, true, utf8.ValidString(patch))
	assert.Equal(t, true, strings.Contains(patch, "+++ b/документ/文件.txt\n"))
	slices.SortFunc(want, func(a, b diff.File) int { return strings.Compare(a.Path, b.Path) })
	got := diff.Parse(patch).Files
	for i := range got {
		got[i].OldMode, got[i].NewMode = "", "" // The parser's own tests have these.
	}
	assert.Equal(t, want, got)
	assert.Equal(t, "", assert.Must(open(t, dir).Diff(t.Context(), head, head)))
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
	assert.Equal(t, []git.Change{
		{Path: "a.txt", Before: blob},
		{Path: "b\n.txt", After: blob},
	}, assert.Must(repo.Changes(t.Context(), "HEAD~", "HEAD")))
}

func TestReadFileAndFiles(t *testing.T) {
	dir, repo := start(t)
	ctx := t.Context()
	for _, path := range oddPaths {
		dir.Write(path, path+"\n")
	}
	dir.Write("size/fits", strings.Repeat("x", 1<<20))
	dir.Write("size/over", strings.Repeat("x", 1<<20+1))
	assert.NoError(t, os.Symlink("size", filepath.Join(dir.Dir, "link")))
	dir.Commit("files")
	dir.Write("a.txt", "uncommitted")

	for _, path := range oddPaths {
		assert.Equal(t, path+"\n", string(assert.Must(repo.ReadFile(ctx, "HEAD", path))))
	}
	assert.Equal(t, "one\n", string(assert.Must(repo.ReadFile(ctx, "HEAD", "./a.txt"))))
	assert.Equal(t, 1<<20, len(assert.Must(repo.ReadFile(ctx, "HEAD", "size/fits"))))
	for _, path := range []string{"gone", "*.txt", "../a.txt", dir.Dir + "/a.txt", "link/fits", "a.txt/x", "a\x00"} {
		fails(t, errorOf(repo.ReadFile(ctx, "HEAD", path)), fs.ErrNotExist)
	}
	for path, phrase := range map[string]string{"size/over": "1 MiB", "link": "symbolic link", "size": "folder", ".": "folder"} {
		fails(t, errorOf(repo.ReadFile(ctx, "HEAD", path)), nil, phrase)
	}

	assert.Equal(t, []string{"a b/c b/d.txt"}, assert.Must(repo.Files(ctx, "HEAD", "a b/")))
	assert.Equal(t, len(oddPaths)+4, len(assert.Must(repo.Files(ctx, "HEAD", ""))))
	for _, path := range []string{"gone", "siz", "..", "link", "a.txt"} {
		assert.Equal(t, nil, assert.Must(repo.Files(ctx, "HEAD", path)))
	}
}
