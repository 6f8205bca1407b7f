package codex

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/uuid"

	"github.com/drover-sh/drover/internal/agent"
)

// locks has a file for each loaded thread, on which its one writer holds an flock.
func (a archive) locks() string { return filepath.Join(string(a), "thread-writer-locks") }

func (a archive) Claimed() (conversations []string) {
	files, _ := os.ReadDir(a.locks())
	for _, file := range files {
		if id, found := strings.CutSuffix(file.Name(), ".lock"); found && uuid.Validate(id) == nil {
			conversations = append(conversations, id)
		}
	}
	return conversations
}

func (a archive) Holder(conversation string) (agent.Holder, bool) {
	lock, err := os.Open(filepath.Join(a.locks(), conversation+".lock"))
	if err != nil {
		return agent.Holder{}, false
	}
	held := errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
	if lock.Close(); !held {
		return agent.Holder{}, false
	}
	return agent.Holder{
		Program: "Codex", PID: lockOwner(lock.Name()),
		Advice: "leave it with /quit, after which its background server lets go in about a minute",
	}, true
}
