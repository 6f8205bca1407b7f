package git

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/sys/merge"
)

// A Span is the changes from one commit to another.
type Span struct{ From, To string }

// Apply returns a commit on top of tip that has the changes of each span in turn,
// or tip if it has them already. No ref leads to it, and no work tree is touched.
// Where a span collides with what tip has, the span wins and the file is named.
func (r *Repo) Apply(ctx context.Context, tip string, spans []Span, message string) (commit string, collisions []string, err error) {
	original, err := r.Blobs(ctx, tip)
	if err != nil {
		return "", nil, err
	}
	files := maps.Clone(original)
	for _, span := range spans {
		more, err := r.applySpan(ctx, files, span)
		if err != nil {
			return "", nil, err
		}
		collisions = append(collisions, more...)
	}
	if maps.Equal(files, original) {
		return tip, nil, nil
	}
	commit, err = r.commitBlobs(ctx, files, message, tip)
	slices.Sort(collisions)
	return commit, slices.Compact(collisions), err
}

func (r *Repo) applySpan(ctx context.Context, files map[string]Blob, span Span) (collisions []string, err error) {
	from, err := r.Blobs(ctx, span.From)
	if err != nil {
		return nil, err
	}
	to, err := r.Blobs(ctx, span.To)
	if err != nil {
		return nil, err
	}
	paths := maps.Clone(from)
	maps.Copy(paths, to)
	for path := range paths {
		next := to[path]
		if from[path] == next || files[path] == next {
			continue
		}
		if files[path] != from[path] {
			merged, err := r.mergeBlobs(ctx, from[path], next, files[path])
			switch {
			case err != nil:
				return nil, err
			case merged.ID == "":
				collisions = append(collisions, path)
			default:
				next = merged
			}
		}
		if files[path] = next; next.ID == "" {
			delete(files, path)
		}
	}
	// A file and a folder cannot share a name.
	for path := range files {
		for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
			if _, isFile := files[dir]; !isFile {
				continue
			}
			if collisions = append(collisions, dir); to[dir].ID == "" {
				delete(files, dir)
			} else {
				delete(files, path)
			}
		}
	}
	return collisions, nil
}

// mergeBlobs returns no blob if the two edits collide.
func (r *Repo) mergeBlobs(ctx context.Context, base, a, b Blob) (Blob, error) {
	all := []Blob{base, a, b}
	if slices.ContainsFunc(all, func(blob Blob) bool { return !strings.HasPrefix(blob.Mode, "100") }) {
		return Blob{}, nil
	}
	texts, err := r.ReadBlobs(ctx, []string{base.ID, a.ID, b.ID})
	if err != nil || slices.ContainsFunc(all, func(blob Blob) bool { _, read := texts[blob.ID]; return !read }) {
		return Blob{}, err
	}
	text, ok := merge.Texts(texts[base.ID], texts[a.ID], texts[b.ID])
	if !ok {
		return Blob{}, nil
	}
	id, err := r.run(ctx, command{args: []string{"hash-object", "-w", "--no-filters", "--stdin"}, access: writesObjects, stdin: text})
	if b.Mode == base.Mode {
		b.Mode = a.Mode
	}
	return Blob{Mode: b.Mode, ID: strings.TrimSpace(id)}, err
}

// commitBlobs makes an unsigned commit, which is the person's where git knows who that is.
func (r *Repo) commitBlobs(ctx context.Context, files map[string]Blob, message string, parents ...string) (string, error) {
	scratch, err := r.newScratch()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	var list strings.Builder
	for _, path := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&list, "%s %s\t%s\x00", files[path].Mode, files[path].ID, path)
	}
	index := r.useIndex(filepath.Join(scratch, "index"), writesObjects, notSparse)
	index.do(ctx, command{args: []string{"update-index", "-z", "--index-info"}, stdin: list.String(), write: []string{scratch}})
	tree := index.do(ctx, command{args: []string{"write-tree", "--missing-ok"}, write: []string{scratch}})
	if index.err != nil {
		return "", index.err
	}
	return r.commitTree(ctx, strings.TrimSpace(tree), message, parents...)
}

func (r *Repo) commitTree(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	id, err := r.commitAsPerson(ctx, command{args: args, access: writesObjects, stdin: message})
	return strings.TrimSpace(id), err
}

// A FileSize is one file's part in a diff.
type FileSize struct {
	Change
	Insertions, Deletions int
	Binary                bool
}

// FileSizes measures each file that differs in a span. A rename is two of them.
func (r *Repo) FileSizes(ctx context.Context, span Span) ([]FileSize, error) {
	changes, err := r.Changes(ctx, span.From, span.To)
	if err != nil {
		return nil, err
	}
	out, err := r.ask(ctx, "diff-tree", "-r", "-z", "--numstat", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none", span.From, span.To, "--")
	sizes := make([]FileSize, len(changes))
	for i, record := range records(out)[:min(len(records(out)), len(changes))] {
		sizes[i].Change = changes[i]
		_, scanErr := fmt.Sscanf(record, "%d\t%d", &sizes[i].Insertions, &sizes[i].Deletions)
		sizes[i].Binary = scanErr != nil
	}
	return sizes, err
}
