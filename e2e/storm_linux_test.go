package e2e_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc/proctest"
)

// A storm kills a user's daemon, keepers and agents while messages flow.
type storm struct {
	*user
	random *rand.Rand
	client *drover.Client
	// prompt gives the text of the message with this id.
	prompt func(id string, n int) string
	points []string
	// window is about as long as the part of a turn that is worth hitting.
	window time.Duration

	daemon *exec.Cmd
	exited chan struct{}
	// doomed are the processes that the last daemon had when it was killed.
	doomed    []process
	handovers chan struct{}
	kills     map[string]int
	left      int

	mu sync.Mutex
	// acknowledged has each session's ids, in the order of sending.
	acknowledged map[string][]string
}

// rage returns once every acknowledged message has its outcome.
func (s *storm) rage(kills int, sessions ...string) {
	s.kills, s.acknowledged, s.handovers = map[string]int{}, map[string][]string{}, make(chan struct{})
	ctx, stopAll := context.WithCancel(s.Context())
	var err error
	s.client, err = drover.NewClient(drover.Options{
		Home: s.home, Caller: &drover.Caller{Dir: s.box.Work, Env: s.env},
		Start: func(ctx context.Context, _ bool) error { return s.awaitDaemon(ctx, nil) },
	})
	assert.NoError(s, err)
	var watcher, feeders sync.WaitGroup
	defer func() {
		stopAll()
		feeders.Wait()
		watcher.Wait()
	}()

	s.serve("")
	_, err = s.client.SetContinue(ctx, drover.ContinueChange{Limit: new(999)})
	assert.NoError(s, err)
	calm := make(chan struct{})
	watcher.Go(func() { s.watch(ctx) })
	for _, session := range sessions {
		feeders.Go(func() { s.feed(ctx, session, calm) })
	}
	for done := 0; done < kills; {
		done += s.strike(kills - done)
	}
	close(calm)
	giveUp := time.AfterFunc(patience, stopAll)
	defer giveUp.Stop()
	feeders.Wait()
	assert.NoError(s, ctx.Err())
}

// strike makes one kill, or two at a crash point, and returns how many.
func (s *storm) strike(most int) int {
	switch roll := s.random.IntN(10); {
	case roll < 3 && most > 1:
		s.awaitMoment()
		s.killDaemon()
		point := s.points[s.kills["daemon at a commit"]%len(s.points)]
		s.serve(point)
		s.awaitExit("the crash point " + point)
		s.kills["daemon at a commit"]++
		s.serve("")
		return 2
	case roll < 6:
		s.awaitMoment()
		s.killDaemon()
		s.serve("")
		return 1
	case roll < 9:
		return s.killUnderDaemon("agent", 1)
	}
	return s.killUnderDaemon("keeper", 0)
}

// awaitMoment mostly aims at the time after a handover, where the danger is.
func (s *storm) awaitMoment() {
	if s.random.IntN(4) > 0 {
		select {
		case <-s.handovers:
		case <-time.After(patience):
			s.Fatal("messages have stopped flowing")
		}
	}
	share := s.random.Float64()
	time.Sleep(time.Duration(share * share * float64(s.window)))
}

func (s *storm) killDaemon() {
	// A daemon that is frozen first starts nothing between the look and the kill.
	assert.NoError(s, s.daemon.Process.Signal(syscall.SIGSTOP))
	s.doomed = descendants(s.daemon.Process.Pid)
	assert.NoError(s, s.daemon.Process.Kill())
	s.awaitExit("its kill")
	s.kills["daemon at random"]++
}

func (s *storm) killUnderDaemon(what string, generation int) int {
	s.awaitMoment()
	tree := generations(s.daemon.Process.Pid)
	if len(tree) <= generation || !tree[generation][s.random.IntN(len(tree[generation]))].signal(syscall.SIGKILL) {
		return 0
	}
	s.kills[what]++
	return 1
}

func (s *storm) awaitExit(cause string) {
	select {
	case <-s.exited:
	case <-time.After(patience):
		s.Fatalf("the daemon did not die of %s", cause)
	}
	if status := s.daemon.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGKILL {
		s.Fatalf("the daemon ended with %s, and not of %s", s.daemon.ProcessState, cause)
	}
}

// serve starts a daemon at once, without giving the last one's agents any time.
func (s *storm) serve(crashPoint string) {
	daemon := exec.Command(shippedBinary(), "serve")
	daemon.Env = append([]string{"DROVER_HOME=" + s.home}, s.env...)
	if crashPoint != "" {
		self, err := os.Executable()
		assert.NoError(s, err)
		daemon.Path, daemon.Env = self, append(daemon.Env, proctest.Variable(), crashVariable+"="+crashPoint)
	}
	log, err := os.OpenFile(filepath.Join(s.home, "daemon.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	assert.NoError(s, err)
	defer log.Close()
	daemon.Stderr = log
	assert.NoError(s, daemon.Start())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = daemon.Wait()
	}()
	s.daemon, s.exited = daemon, exited

	assert.NoError(s, s.awaitDaemon(s.Context(), exited))
	s.left += len(survivors(s.doomed))
	s.doomed = nil
}

func (s *storm) awaitDaemon(ctx context.Context, exited <-chan struct{}) error {
	probe, err := drover.NewClient(drover.Options{Home: s.home})
	if err != nil {
		return err
	}
	defer probe.Close()
	// A process that a killed daemon left with its socket would never answer.
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		if _, err := probe.Daemon(ctx); err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-exited:
			return nil
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// watch tells of handovers, and plays the person who resumes a paused session.
func (s *storm) watch(ctx context.Context) {
	for event, err := range s.client.Events(ctx, drover.EventQuery{Follow: true}) {
		if event.Type == drover.EventPaused {
			_, err = s.client.Resume(ctx, event.Session)
		}
		if err != nil && ctx.Err() == nil {
			s.Errorf("watching: %v", err)
		}
		if event.Type == drover.EventHandover {
			select {
			case s.handovers <- struct{}{}:
			default:
			}
		}
	}
}

// feed keeps three messages open in a session until the storm is over.
func (s *storm) feed(ctx context.Context, session string, calm <-chan struct{}) {
	var open []drover.MessageID
	for n, sending := 0, true; sending || len(open) > 0; n++ {
		var err error
		if sending {
			id := fmt.Sprintf("%s-%05d", session, n)
			var message drover.Message
			message, err = s.client.Send(ctx, drover.Request{ID: drover.MessageID(id), Session: session, Prompt: s.prompt(id, n)})
			if err == nil && !message.Disposition.Admitted() {
				err = fmt.Errorf("%s is %s: %s", id, message.Disposition, message.Reason)
			}
			open = append(open, message.ID)
			s.mu.Lock()
			s.acknowledged[session] = append(s.acknowledged[session], id)
			s.mu.Unlock()
		}
		if err == nil && (len(open) == 3 || !sending) {
			_, err = s.client.Wait(ctx, open[0])
			open = slices.Delete(open, 0, 1)
		}
		if err != nil {
			s.Errorf("feeding %s: %v", session, err)
			return
		}
		select {
		case <-calm:
			sending = false
		default:
		}
	}
}
