package handover

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// followEvery is short enough to see a conversation that lasts for one prompt.
const followEvery = 250 * time.Millisecond

// A Seat is the person's side of a visit. The interface does not inherit its
// lock, or a server that it started would keep the session suspended.
type Seat struct {
	// Visit is for a [drover.AttachRequest].
	Visit string
	file  *os.File
	note  note
}

// TakeSeat takes the lock of a new visit.
func TakeSeat(h home.Home) (*Seat, error) {
	s := &Seat{Visit: rand.Text()}
	err := os.MkdirAll(h.Attached(), 0o700)
	if err == nil {
		s.file, err = os.OpenFile(visitPath(h, s.Visit), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	}
	if err == nil {
		if err = syscall.Flock(int(s.file.Fd()), syscall.LOCK_EX); err != nil {
			s.Leave()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot take a lock in %s: %w; set DROVER_HOME to a folder on a local disk", h.Attached(), err)
	}
	return s, nil
}

// Leave gives up the lock. A note stays for the daemon.
func (s *Seat) Leave() {
	if s.note.PID == 0 {
		removeVisit(s.file.Name())
	}
	s.file.Close()
}

// An Interface is an agent's own, ready to open on a session's conversation.
type Interface struct {
	plan launch.Plan
	note note
}

// PlanInterface works out the interface for a visit, or why there is none.
func PlanInterface(cfg config.Config, visit drover.Visit, env []string) (Interface, error) {
	plan, err := adapters().Interface(cfg, visit, env)
	if err != nil {
		return Interface{}, err
	}
	return Interface{plan, note{
		Kind: cfg.Agents[visit.Session.Agent].Kind, Folder: plan.ArchiveFolder(), Conversation: string(visit.Session.Conversation),
	}}, nil
}

// Holder returns the process that has the conversation open, if any.
func (i Interface) Holder() (agent.Holder, bool) {
	if archive := i.note.archive(); archive != nil {
		return archive.Holder(i.note.Conversation)
	}
	return agent.Holder{}, false
}

// Open runs the interface of a free session until the person leaves it.
func (s *Seat) Open(i Interface, keyboard, screen *os.File) error {
	// An interface that is killed leaves the terminal raw.
	if modes, err := term.GetState(int(keyboard.Fd())); err == nil {
		defer term.Restore(int(keyboard.Fd()), modes) //nolint:errcheck // The terminal may be gone.
	}
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	// The parent whose death the kernel tells of is a thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	follow, spec := s.follower(i), i.plan.Process
	cmd := &exec.Cmd{
		Path: i.plan.Path, Args: spec.Command, Dir: spec.Dir, Env: spec.Env,
		Stdin: keyboard, Stdout: screen, Stderr: screen, SysProcAttr: interfaceAttributes(),
	}
	s.note = i.note
	s.note.OpenedAt = time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	s.note.PID = cmd.Process.Pid
	s.note.Born, _ = proc.Born(s.note.PID)
	s.tell()

	exited, look := make(chan error), time.Tick(followEvery)
	go func() { exited <- cmd.Wait() }()
	for {
		select {
		case err := <-exited:
			return err
		case received := <-signals:
			// The terminal sends the other two to the interface itself.
			if received == syscall.SIGTERM || received == syscall.SIGHUP {
				_ = cmd.Process.Signal(received) // It may just have exited.
			}
		case <-look:
			follow()
		}
	}
}

// follower returns a function that notes the conversations that the person has
// begun in the interface, as /clear does. Only a live process shows which are its own.
func (s *Seat) follower(i Interface) func() {
	archive := i.note.archive()
	if archive == nil {
		return func() {}
	}
	known := archive.Transcripts()
	return func() {
		for _, conversation := range archive.Claimed() {
			if _, old := known[conversation]; old {
				continue
			}
			if holder, held := archive.Holder(conversation); held {
				if known[conversation] = ""; proc.Descends(holder.PID, s.note.PID) {
					s.note.Begun = append(s.note.Begun, conversation)
					s.tell()
				}
			}
		}
	}
}

// tell does not disturb the person if it fails, since the lock still holds.
func (s *Seat) tell() { _ = json.NewEncoder(s.file).Encode(s.note) }
