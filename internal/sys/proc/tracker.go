package proc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"

	"github.com/drover-sh/drover/internal/sys/proc/family"
	"github.com/drover-sh/drover/internal/sys/proc/keeper"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

// A Tracker is the agents of one daemon. Its file holds the secret from which
// their marks are made. The daemon locks that file and every keeper gets a share of
// the lock, so it lasts until the last of their agents is gone.
type Tracker struct {
	mark    string
	keepers roll
	lease   lease
	// scratch has the files of running agents, and a copy of this binary once one needs that.
	scratch string
	copying sync.Mutex
	copied  bool

	mu   sync.RWMutex
	lock *os.File // nil once closed
}

// OpenTracker waits until the tracker's earlier owner has closed it or died and all
// its keepers are gone. It then ends whatever their agents left running.
func OpenTracker(ctx context.Context, lockPath string) (_ *Tracker, err error) {
	lock, err := os.OpenFile(lockPath, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the agents' lock: %w", err)
	}
	defer func() {
		if err != nil {
			_ = lock.Close()
		}
	}()
	if err := acquire(ctx, lock); err != nil {
		return nil, fmt.Errorf("wait for an earlier daemon and its agents to release %s: %w", lockPath, err)
	}
	mark, fresh, err := loadMark(lock)
	if err != nil {
		return nil, fmt.Errorf("record the agents' mark: %w", err)
	}
	if !fresh {
		// A survivor of SIGKILL must not keep every later daemon from starting.
		(&family.Family{Mark: mark}).Sweep()
	}
	if !runsDeletedBinaries {
		pin(filepath.Join(filepath.Dir(lockPath), "drover-running"))
	}
	h := &Tracker{mark: mark, lock: lock, scratch: filepath.Join(filepath.Dir(lockPath), "run")}
	_ = os.RemoveAll(h.scratch) // What a killed daemon left does no harm.
	return h, nil
}

// Close gives up the daemon's share of the lock. It ends no agent.
func (h *Tracker) Close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.lock == nil {
		return nil
	}
	lock := h.lock
	h.lock = nil
	if !runsDeletedBinaries {
		unpin()
	}
	_ = os.RemoveAll(h.scratch)
	EndSpareKeepers()
	return lock.Close()
}

// Secret is the same for every daemon of one folder, and for none of a copy of it.
func (h *Tracker) Secret() string { return h.mark }

// newMark returns a mark for one agent, which begins with the tracker's own.
func (h *Tracker) newMark() string {
	if h == nil {
		return rand.Text()
	}
	return h.mark + rand.Text()
}

// keeperFor gives a tracked command a keeper of its own, with a share of the lock. A keeper's pid names a
// session's agent, so it must have served no other.
func (h *Tracker) keeperFor(files keeper.Files) (*keeperProcess, error) {
	if h == nil {
		return spares.keeperFor(files)
	}
	h.mu.RLock()
	defer h.mu.RUnlock()
	if h.lock == nil {
		return nil, errors.New("the daemon is stopping, and starts no more processes")
	}
	files.Hold = h.lock
	return newKeeper(files)
}

// acquire polls, because nothing can cancel a blocking flock.
func acquire(ctx context.Context, lock *os.File) error {
	for {
		err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		if err := sleep.For(ctx, family.LongestPause); err != nil {
			return err
		}
	}
}

// loadMark returns the tracker's mark, which is fresh if no agent can carry it
// yet. It includes the file's identity, so that a daemon on a copy of the
// folder leaves the original's agents alone.
func loadMark(lock *os.File) (mark string, fresh bool, err error) {
	var file syscall.Stat_t
	if err := syscall.Fstat(int(lock.Fd()), &file); err != nil {
		return "", false, err
	}
	secret, err := io.ReadAll(io.LimitReader(lock, 256))
	if err != nil {
		return "", false, err
	}
	if fresh = !regexp.MustCompile(`^[A-Z2-7]{26,128}$`).Match(secret); fresh {
		// No fsync: what loses this write ends every process too.
		secret = []byte(rand.Text())
		if err := lock.Truncate(0); err != nil {
			return "", false, err
		}
		if _, err := lock.WriteAt(secret, 0); err != nil {
			return "", false, err
		}
	}
	return fmt.Sprintf("%s.%x.%x.", secret, file.Dev, file.Ino), fresh, nil
}
