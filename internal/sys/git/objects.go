package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git/gitfile"
)

// Objects are some of a repository's, apart from its refs and its config.
type Objects struct {
	// Dir is a folder of drover's own, whose objects/ may hold some already.
	Dir string
	// Borrowed is a folder with more.
	Borrowed string
	Format   gitfile.Format
	// Shallow is the content of the repository's file of that name.
	Shallow string
}

// Open makes Dir a bare repository in which to look at commits by their ids. No
// config of the person's or of an agent's applies there.
func (o Objects) Open(env []string, sandbox confine.Sandbox) (*Repo, error) {
	err := errors.Join(os.MkdirAll(filepath.Join(o.Dir, "refs"), 0o700), os.MkdirAll(filepath.Join(o.Dir, "objects", "info"), 0o700))
	for name, content := range map[string]string{
		"HEAD": "ref: refs/heads/none\n", "shallow": o.Shallow, "objects/info/alternates": o.Borrowed + "\n",
		"config": "[core]\nrepositoryformatversion = 1\nbare = true\ncommitgraph = false\n[extensions]\nobjectformat = " + string(o.Format) + "\n",
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(o.Dir, name), []byte(content), 0o600))
	}
	if err != nil {
		return nil, err
	}
	r, err := findGit(o.Dir, env, sandbox)
	if err != nil {
		return nil, err
	}
	r.gitDir, r.commonDir, r.readable = o.Dir, o.Dir, []string{o.Dir}
	r.env = append(r.env, "GIT_DIR="+o.Dir, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	return r, nil
}

// A Blob is a file in a commit. The zero value is none.
type Blob struct{ Mode, ID string }

// Blobs returns the files of a commit by their paths: all of them, or those that are named.
func (r *Repo) Blobs(ctx context.Context, commit string, paths ...string) (map[string]Blob, error) {
	if !isOperand(commit) {
		return nil, ErrUnknown
	}
	entries, err := r.listTree(ctx, append([]string{"-r", "--full-tree", commit, "--"}, paths...)...)
	blobs := map[string]Blob{}
	for _, e := range entries {
		blobs[e.path] = Blob{Mode: e.mode, ID: e.id}
	}
	return blobs, err
}

// ReadBlobs returns contents by their ids. It leaves out what is missing, what is
// larger than 1 MiB, and what comes after the first 64 MiB.
func (r *Repo) ReadBlobs(ctx context.Context, ids []string) (map[string]string, error) {
	contents := map[string]string{}
	if len(ids) == 0 {
		return contents, nil
	}
	sizes, err := r.run(ctx, command{args: []string{"cat-file", "--batch-check"}, stdin: strings.Join(ids, "\n") + "\n"})
	if err != nil {
		return nil, err
	}
	header := func(line string) (id string, size int, isBlob bool) {
		id, rest, isBlob := strings.Cut(strings.TrimSpace(line), " blob ")
		size, _ = strconv.Atoi(rest)
		return id, size, isBlob
	}
	var wanted strings.Builder
	room := maxDiff
	for line := range strings.Lines(sizes) {
		if id, size, isBlob := header(line); isBlob && size <= min(maxFile, room) {
			room -= size
			wanted.WriteString(id + "\n")
		}
	}
	out, err := r.run(ctx, command{args: []string{"cat-file", "--batch"}, stdin: wanted.String()})
	for err == nil && out != "" {
		line, rest, _ := strings.Cut(out, "\n")
		id, size, isBlob := header(line)
		if !isBlob || size >= len(rest) {
			break
		}
		contents[id], out = rest[:size], rest[size+1:]
	}
	return contents, err
}

// A Logged is a commit, with what it changed unless it is a merge.
type Logged struct {
	ID, Tree string
	Parents  []string
	// Authored is who wrote it and when, which a rebase and an amend both keep.
	Authored, Subject string
	Changes           []Change
}

// maxLogged bounds the work on a branch with a long history of its own.
const maxLogged = 500

// Log lists the latest commits that some tips lead to and others do not, each
// before its parents. It takes ids, and passes over one that is missing.
func (r *Repo) Log(ctx context.Context, tips, others []string) (commits []Logged, err error) {
	if len(tips) == 0 {
		return nil, nil
	}
	revisions := strings.Join(append([]string{strings.Join(tips, "\n")}, others...), "\n^") + "\n"
	out, err := r.run(ctx, command{stdin: revisions, args: []string{
		"log", "--ignore-missing", "--stdin", "--topo-order", "--max-count=" + strconv.Itoa(maxLogged), "--no-show-signature",
		"-z", "--raw", "--root", "--no-abbrev", "--no-renames", "--format=%H %T %P%n%ae %at%n%s",
	}})
	for rest := records(out); len(rest) > 0; rest = rest[1:] {
		lines := strings.SplitN(strings.TrimPrefix(rest[0], "\n"), "\n", 3)
		switch f := strings.Fields(lines[0]); {
		case len(f) == 5 && f[0][0] == ':' && len(rest) > 1 && len(commits) > 0:
			rest = rest[1:]
			last := &commits[len(commits)-1]
			last.Changes = append(last.Changes, Change{Path: rest[0], Before: blobID(f[2]), After: blobID(f[3])})
		case len(f) >= 2 && len(lines) == 3:
			commits = append(commits, Logged{ID: f[0], Tree: f[1], Parents: f[2:], Authored: lines[1], Subject: lines[2]})
		}
	}
	return commits, err
}
