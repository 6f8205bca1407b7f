package git

import (
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // It is how git ends an index.
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/drover-sh/drover/internal/sys/sleep"
)

// A git that moves a branch is let finish when the daemon dies, and so it removes its own locks.
// They stay only if git itself is killed, as by a power cut, and git puts no owner's name on them.

const (
	// finishLimit is how long such a git may go on after it should have ended.
	finishLimit = 5 * time.Second
	// lockSpan is how soon after its note a merge has taken its locks, at the latest.
	lockSpan = 30 * time.Second
	// lockRest is longer than any git leaves a lock unfinished.
	lockRest = 2 * time.Second
)

// holdNote opens the note of a merge once no git of an earlier daemon's has it open.
func (r *Repo) holdNote(ctx context.Context) (*os.File, error) {
	note, err := openRegular(os.OpenFile, filepath.Join(r.gitDir, mergeNote))
	if err != nil {
		return nil, diskError("read the repository", err)
	}
	ctx, cancel := context.WithTimeout(ctx, 4*finishLimit)
	defer cancel()
	for errors.Is(syscall.Flock(int(note.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		if err := sleep.For(ctx, 20*time.Millisecond); err != nil {
			return nil, errors.Join(fmt.Errorf("another merge of drover's still runs in %q (%w); try again", r.Root, err), note.Close())
		}
	}
	return note, nil
}

// clearLocks removes the locks that a killed merge left. Those are the ones that were made just after
// its note, and that nobody is working on.
func (r *Repo) clearLocks(ctx context.Context, note *os.File) error {
	began, err := note.Stat()
	if err != nil {
		return diskError("read the repository", err)
	}
	branch, err := r.Branch(ctx)
	if err != nil {
		return err
	}
	locked := map[string][]string{r.gitDir: {"index", "HEAD", "ORIG_HEAD", "AUTO_MERGE", "reftable/tables.list"}}
	locked[r.commonDir] = append(locked[r.commonDir], heads+branch, "packed-refs", "reftable/tables.list")
	for dir, names := range locked {
		root, err := r.openDir(dir)
		if err != nil {
			return diskError("read the repository", err)
		}
		for _, name := range names {
			err = errors.Join(err, clearLock(ctx, root, name+".lock", began.ModTime()))
		}
		if err := errors.Join(err, root.Close()); err != nil {
			return diskError("remove the locks of a merge that was cut off", err)
		}
	}
	return nil
}

func clearLock(ctx context.Context, dir *os.Root, name string, began time.Time) error {
	found, err := dir.Lstat(name)
	if err != nil || found.ModTime().Before(began) || found.ModTime().Sub(began) > lockSpan {
		return nil //nolint:nilerr // Git names a lock that is in its way.
	}
	if err := sleep.For(ctx, min(lockRest, lockRest-time.Since(found.ModTime()))); err != nil {
		return err
	}
	// A person's commit keeps a finished index locked for as long as their editor is open.
	content, _ := readStart(dir, name, maxOutput)
	if now, err := dir.Lstat(name); err != nil || !os.SameFile(found, now) || !now.ModTime().Equal(found.ModTime()) || isWholeIndex(content) {
		return nil //nolint:nilerr // It was somebody's, who is done.
	}
	if err := dir.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// isWholeIndex reports whether an index ends in its checksum, or in the zeros that git may write for that.
func isWholeIndex(content []byte) bool {
	if !bytes.HasPrefix(content, []byte("DIRC")) || len(content) < sha256.Size {
		return false
	}
	short, long := sha1.Sum(content[:len(content)-sha1.Size]), sha256.Sum256(content[:len(content)-sha256.Size]) //nolint:gosec // See the import.
	return bytes.HasSuffix(content, short[:]) || bytes.HasSuffix(content, long[:]) || bytes.HasSuffix(content, make([]byte, sha1.Size))
}
