package proc

import (
	"cmp"
	"errors"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/drover-sh/drover/internal/sys/proc/keeper"
	"github.com/drover-sh/drover/internal/sys/sandbox"
)

// spareFor is how long a keeper waits for another command. Git's commands come in bursts,
// and a keeper takes longer to start than most of them take to run.
const spareFor = 2 * time.Second

// Helper is started as keepers and sandboxes' helpers in place of this binary, unless
// it is empty. Only tests set it; see package proctest.
var Helper string

func helperProgram() (string, error) {
	self, err := executable()
	return cmp.Or(Helper, self), err
}

// A keeperProcess is a running keeper, which serves one command at a time.
type keeperProcess struct {
	*exec.Cmd
	socket *net.UnixConn
}

// newKeeper starts a keeper for a command.
func newKeeper(files keeper.Files) (*keeperProcess, error) {
	self, err := helperProgram()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := sandbox.SocketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	k := &keeperProcess{socket: ours, Cmd: &exec.Cmd{
		Path:       self,
		Args:       keeper.Args(),
		Env:        keeper.Env(),
		Dir:        "/",
		Stderr:     files.Stderr, // If it cannot start, the command's exit says why.
		ExtraFiles: []*os.File{theirs},
		// What is sent to the daemon's group or terminal must spare the keeper.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}}
	if err = k.send(files); err == nil {
		err = k.Start()
	}
	if err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	return k, nil
}

func (k *keeperProcess) send(files keeper.Files) error {
	_, _, err := k.socket.WriteMsgUnix([]byte{0}, files.Rights(), nil)
	return err
}

// end waits for a keeper that has no command.
func (k *keeperProcess) end() {
	_ = k.socket.Close()
	_ = k.Process.Signal(syscall.SIGCONT) // A stopped keeper would not notice.
	_ = k.Wait()
}

// spares are the keepers that have seen their last command and all its descendants end.
var spares sparePool

type sparePool struct {
	mu sync.Mutex
	// waiting has a pointer of its own for each wait, so that a timer can end no later one.
	waiting []*spare
}

type spare struct{ *keeperProcess }

// EndSpareKeepers ends the keepers that wait for another command. Without it they end just after this process.
func EndSpareKeepers() {
	for k := spares.take(); k != nil; k = spares.take() {
		k.end()
	}
}

// keeperFor gives a command to a spare keeper, or else to a new one.
func (s *sparePool) keeperFor(files keeper.Files) (*keeperProcess, error) {
	for k := s.take(); k != nil; k = s.take() {
		if k.send(files) == nil {
			return k, nil
		}
		k.end()
	}
	return newKeeper(files)
}

// take returns the keeper that came last, so that those which are not needed run out.
func (s *sparePool) take() *keeperProcess {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) == 0 {
		return nil
	}
	last := s.waiting[len(s.waiting)-1]
	s.waiting = s.waiting[:len(s.waiting)-1]
	return last.keeperProcess
}

func (s *sparePool) add(k *keeperProcess) {
	wait := &spare{k}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = append(s.waiting, wait)
	time.AfterFunc(spareFor, func() {
		if s.remove(wait) {
			k.end()
		}
	})
}

func (s *sparePool) remove(wait *spare) (found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.waiting, wait)
	if i >= 0 {
		s.waiting = slices.Delete(s.waiting, i, i+1)
	}
	return i >= 0
}
