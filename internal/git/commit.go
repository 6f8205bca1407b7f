package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sh/drover/internal/durable"
)

// Furniture is the untracked files that a checkout's set-up made, such as .env.
// Like ignored files, they are not work.
const (
	furnitureFile = "drover-furniture"
	// leftoversFile has that of a set-up that did not finish, until one does.
	leftoversFile = "drover-leftovers"
)

// Whole reports whether a checkout was finished, and is not half removed.
func (r *Repo) Whole() bool { return exists(filepath.Join(r.gitDir, "index")) }

// Furnished reports whether [Repo.MarkFurnished] has been called for this checkout.
func (r *Repo) Furnished() bool { return exists(filepath.Join(r.gitDir, furnitureFile)) }

// MarkFurnished takes the files that are untracked now for furniture.
func (r *Repo) MarkFurnished(ctx context.Context) error { return r.noteUntracked(ctx, furnitureFile) }

// MarkLeftovers does the same, but leaves the checkout to be furnished.
func (r *Repo) MarkLeftovers(ctx context.Context) error { return r.noteUntracked(ctx, leftoversFile) }

func (r *Repo) noteUntracked(ctx context.Context, file string) error {
	untracked, err := r.untracked(ctx)
	if err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(r.gitDir, file), []byte(untracked))
}

func (r *Repo) untracked(ctx context.Context) (string, error) {
	return r.run(ctx, command{args: []string{"ls-files", "-z", "--others", "--exclude-standard"}})
}

// InnerRepos lists the untracked repositories in the checkout, but for furniture.
func (r *Repo) InnerRepos(ctx context.Context) ([]string, error) {
	furniture, furnitureErr := r.furniture()
	untracked, err := r.untracked(ctx)
	repos := slices.DeleteFunc(records(untracked), func(path string) bool { return !strings.HasSuffix(path, "/") || furniture[path] })
	return repos, errors.Join(furnitureErr, err)
}

func (r *Repo) furniture() (map[string]bool, error) {
	file := leftoversFile
	if r.Furnished() {
		file = furnitureFile
	}
	list, err := os.ReadFile(filepath.Join(r.gitDir, file))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	paths := map[string]bool{}
	for _, path := range records(string(list)) {
		paths[path] = true
	}
	return paths, err
}

// HasWork reports whether anything but furniture is uncommitted, in submodules too.
func (r *Repo) HasWork(ctx context.Context) (bool, error) {
	furniture, furnitureErr := r.furniture()
	entries, err := r.status(ctx, "--untracked-files=all", "--ignore-submodules=none")
	for _, entry := range entries {
		if path, untracked := strings.CutPrefix(entry, "?? "); !untracked || !furniture[path] {
			return true, nil
		}
	}
	return false, errors.Join(furnitureErr, err)
}

// HasSubmodules reports whether git keeps a submodule's repository in this checkout's
// own folder, where it would go with the checkout.
func (r *Repo) HasSubmodules() bool { return exists(filepath.Join(r.gitDir, "modules")) }

// CommitAll commits the uncommitted work, if there is any. It is the person's
// commit where git knows who that is, and unsigned, since nobody is there to sign.
func (r *Repo) CommitAll(ctx context.Context, message string) error {
	furniture, err := r.furniture()
	if err != nil {
		return err
	}
	tree, err := r.useIndex(filepath.Join(r.gitDir, "index"), writesGitDir, "core.safecrlf=false").stageAll(ctx, furniture)
	if err != nil {
		return err
	}
	if committed, err := r.Tree(ctx, "HEAD"); err != nil || tree == committed {
		return err
	}
	commit := command{args: []string{"commit", "--quiet", "--no-gpg-sign", "--cleanup=whitespace", "--file=-"}, access: writesGitDir, stdin: message}
	commit.config = []string{"i18n.commitEncoding=UTF-8"}
	if _, err = r.run(ctx, commit); said(err, "Please tell me who you are", "empty ident name") {
		commit.config = append(commit.config, "user.name=drover", "user.email=drover@localhost")
		_, err = r.run(ctx, commit)
	}
	return err
}

// A Size measures a diff. A binary file has no lines.
type Size struct{ Files, Insertions, Deletions int }

// Size measures the diff from base to head, and finds renames.
func (r *Repo) Size(ctx context.Context, base, head string) (size Size, err error) {
	out, err := r.ask(ctx, "diff-tree", "-r", "--numstat", "--find-renames", "--no-ext-diff", "--no-textconv", base, head, "--")
	for line := range strings.Lines(out) {
		fields := strings.SplitN(line, "\t", 3)
		if len(fields) < 3 {
			continue
		}
		insertions, _ := strconv.Atoi(fields[0])
		deletions, _ := strconv.Atoi(fields[1])
		size = Size{size.Files + 1, size.Insertions + insertions, size.Deletions + deletions}
	}
	return size, err
}
