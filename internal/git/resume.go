package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
)

// mergeResumably is merge with a note in git's folder, by which a later call
// knows that what looks like local changes may be files of a merge that was killed.
func (r *Repo) mergeResumably(ctx context.Context, branch, from, to string) error {
	const name = "drover-merge"
	note := filepath.Join(r.gitDir, name)
	if readLine(note) == to {
		if err := r.adoptWritten(ctx, from, to); err != nil {
			return err
		}
	} else if err := r.writeGitFile(name, to); err != nil {
		return diskError("write to the repository", err)
	}
	err := r.merge(ctx, branch, to)
	if err == nil || answeredNo(err) { // It finished, or refused before it began.
		_ = os.Remove(note)
	}
	return err
}

// adoptWritten stages the files that a killed merge wrote, and removes one that it
// left empty. It does nothing if a person has changed any file of the merge.
func (r *Repo) adoptWritten(ctx context.Context, from, to string) error {
	work, err := r.Snapshot(ctx)
	if err != nil {
		return err
	}
	wanted, err := r.Changes(ctx, from, to)
	if err != nil {
		return err
	}
	local, err := r.Changes(ctx, from, work)
	if err != nil {
		return err
	}
	staged, err := r.ask(ctx, "diff-index", "--cached", "--name-only", "-z", from, "--")
	if err != nil {
		return err
	}

	goals := make(map[string]Change, len(wanted))
	for _, change := range wanted {
		goals[change.Path] = change
	}
	var written, empty []string
	for _, change := range local {
		file := filepath.Join(r.Root, change.Path)
		switch goal, merged := goals[change.Path]; {
		case change == goal:
			written = append(written, change.Path)
		case !merged, change.After == "": // Git removes a file before it writes it.
		case isEmptyFile(file):
			empty = append(empty, file)
		default:
			return nil
		}
	}
	if len(empty) > 1 || slices.ContainsFunc(records(staged), func(path string) bool { return goals[path] != Change{} }) {
		return nil
	}
	for _, file := range empty {
		_ = os.Remove(file) // If it stays, the merge names it.
	}
	_, err = r.run(ctx, command{
		args:   []string{"update-index", "--add", "--remove", "--replace", "-z", "--stdin"},
		access: writesGitDir,
		stdin:  joinRecords(written),
	})
	return err
}

func isEmptyFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() == 0
}
