package gate

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/drover-sh/drover/internal/policy"
)

// A disk is the real [policy.World]. It keeps nothing from one question to the next.
type disk struct {
	// near is the session's directory. If that does not answer, nor does the agent.
	near       string
	gitConfigs []string
}

func (d *disk) Link(path string) (target string, exists bool, err error) {
	if rest, ok := strings.CutPrefix(path, d.near); ok && (rest == "" || rest[0] == '/') {
		target, err = os.Readlink(path)
	} else {
		target, err = inTime(time.After(patience), func() (string, error) { return os.Readlink(path) })
	}
	if err == nil || errors.Is(err, syscall.EINVAL) {
		return target, true, nil
	}
	return "", false, unlessAbsent(err)
}

func (d *disk) List(dir string, limit int) ([]string, error) {
	return inTime(time.After(patience), func() ([]string, error) {
		folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
		if err != nil {
			return nil, unlessAbsent(err)
		}
		defer folder.Close()
		names, err := folder.Readdirnames(limit)
		return names, unlessAbsent(err)
	})
}

func (d *disk) Repo(dir string) (policy.Repo, error) {
	return inTime(time.After(patience), func() (policy.Repo, error) { return readRepo(dir, d.gitConfigs) })
}

// unlessAbsent drops the errors that say there is nothing that the agent could reach.
func unlessAbsent(err error) error {
	for _, absent := range [...]error{syscall.ENOENT, syscall.ENOTDIR, syscall.EACCES, syscall.EPERM, syscall.ENAMETOOLONG, syscall.ELOOP, io.EOF} {
		if errors.Is(err, absent) {
			return nil
		}
	}
	return err
}

// patience is how long a file system gets to answer, since a dead mount never does.
const patience = 5 * time.Second

// inTime gives up on ask at the deadline, and leaves it to end when it can.
func inTime[T any](deadline <-chan time.Time, ask func() (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		var a answer
		defer func() {
			if fault := recover(); fault != nil {
				a.err = fmt.Errorf("it met a fault of its own (%v)", fault)
			}
			answered <- a
		}()
		a.value, a.err = ask()
	}()
	select {
	case a := <-answered:
		return a.value, a.err
	case <-deadline:
		return *new(T), errors.New("the file system did not answer")
	}
}
