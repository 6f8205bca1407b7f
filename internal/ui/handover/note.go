package handover

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/jsonl"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// A note is what a seat tells the daemon about the interface. Each change adds
// a line to the visit's file. A visit without one opened no interface.
type note struct {
	// PID and Born name the interface, which may outlive the lock.
	PID      int       `json:"pid"`
	Born     int64     `json:"born"`
	OpenedAt time.Time `json:"openedAt"`

	Kind   config.Kind `json:"kind"`
	Folder string      `json:"folder,omitempty"`
	// Conversation is the session's, and Begun has those that the person has
	// begun in the interface since.
	Conversation string   `json:"conversation"`
	Begun        []string `json:"begun,omitempty"`
}

func isVisit(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"
	return name != "" && strings.Trim(name, letters) == ""
}

func visitPath(h home.Home, visit string) string { return filepath.Join(h.Attached(), visit) }

// removeVisit may fail, since a later daemon removes what is left behind.
func removeVisit(path string) { _ = os.Remove(path) }

// locked errs on the side of the person: only proof ends a visit.
func locked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return !errors.Is(err, os.ErrNotExist) && !errors.Is(err, syscall.ENAMETOOLONG)
	}
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

func readNote(path string) (last note) {
	for n := range jsonl.Rows[note](path) {
		if n.PID != 0 {
			last = n
		}
	}
	return last
}

// archive is nil for an agent whose files drover cannot read.
func (n note) archive() agent.Archive { return adapters().Archive(n.Kind, n.Folder) }

// inUse reports whether the interface lives, or has left a conversation to some
// other process, as when a person sends it to the background.
func (n note) inUse() bool {
	if born, alive := proc.Born(n.PID); alive && born == n.Born {
		return true
	}
	archive := n.archive()
	return archive != nil && slices.ContainsFunc(append([]string{n.Conversation}, n.Begun...), func(conversation string) bool {
		_, held := archive.Holder(conversation)
		return held
	})
}

func (n note) worked() bool {
	archive := n.archive()
	return archive != nil && archive.AnsweredSince(archive.Transcripts()[n.Conversation], n.OpenedAt)
}

// movedTo returns the latest conversation that the person began and gave a
// prompt, unless they went back to the session's own after that.
func (n note) movedTo() string {
	if len(n.Begun) == 0 {
		return ""
	}
	archive := n.archive()
	transcripts := archive.Transcripts()
	for _, conversation := range slices.Backward(n.Begun) {
		path := transcripts[conversation]
		if _, prompted := archive.Opening(path, anyDir); !prompted {
			continue
		}
		if info, err := os.Stat(path); err == nil && !archive.AnsweredSince(transcripts[n.Conversation], info.ModTime()) {
			return conversation
		}
		break
	}
	return ""
}

func anyDir(string) bool { return true }
