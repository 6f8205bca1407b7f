package proc

import (
	"context"
	"errors"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc/family"
)

// killBoth gives neither the daemon nor its keeper a chance to clean up.
func killBoth(s scene, tool string) {
	owner, keeper := s.startOwner(tool)
	keeper.Signal(syscall.SIGSTOP)
	kill(owner)
	keeper.Signal(syscall.SIGKILL)
}

func TestAgentDiesWithDaemonAndKeeper(t *testing.T) {
	s := newScene(t)
	killBoth(s, "trap '' TERM HUP; echo ready")
	s.awaitGone()
}

func TestOpenTrackerEndsLeftovers(t *testing.T) {
	s := newScene(t)
	s.bystander(family.MarkVariable + "=another tracker's")
	killBoth(s, allAtOnce)
	if !s.alive() {
		t.Fatal("nothing was left over")
	}
	s.openTracker()
	s.wantGone()
}

func TestOpenTrackerWaitsForKeepers(t *testing.T) {
	s := newScene(t)
	tracker := s.openTracker()
	p := s.start(`env -i setsid sh -c 'trap "" TERM; echo ready; sleep 60' &`, tracker)
	assert.NoError(t, tracker.Close())

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := OpenTracker(cancelled, s.dir+"/tracker"); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v beside a live keeper", err)
	}
	p.End()
	s.openTracker()
	s.wantGone()
}

func TestClosedTrackerStartsNothing(t *testing.T) {
	s := newScene(t)
	spec := shell(s.dir, "true")
	spec.Tracker = s.openTracker()
	assert.NoError(t, spec.Tracker.Close())
	if _, err := Start(spec); err == nil {
		t.Error("an agent started without the lock")
	}
}

func TestCopiedOrDamagedFileEndsNobody(t *testing.T) {
	s := newScene(t)
	s.bystander(family.MarkVariable + "=" + s.openTracker().newMark())
	original, err := os.ReadFile(s.dir + "/tracker")
	assert.NoError(t, err)
	for _, content := range []string{string(original), string(original[:1]), "", "\x00\x00"} {
		path := t.TempDir() + "/tracker"
		writeFile(t, path, content, 0o600)
		tracker, err := OpenTracker(t.Context(), path)
		assert.NoError(t, err)
		assert.NoError(t, tracker.Close())
	}
}

func TestAgentsEndWithTheLeaseAndNoneStartsAfterIt(t *testing.T) {
	s := newScene(t)
	tracker := s.openTracker()
	tracker.Lease(time.Now().Add(time.Hour))
	s.start(`setsid sh -c 'trap "" TERM HUP; echo ready; sleep 60' &`, tracker)
	tracker.Lease(time.Now())
	s.awaitGone()

	spec := shell(s.dir, "true")
	spec.Tracker = tracker
	if _, err := Start(spec); !errors.Is(err, ErrLeaseOver) {
		t.Errorf("got %v, want ErrLeaseOver", err)
	}
	tracker.Lease(time.Now().Add(time.Hour))
	s.start("echo ready", tracker)
}
