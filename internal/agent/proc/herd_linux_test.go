package proc

import (
	"context"
	"errors"
	"os"
	"syscall"
	"testing"
	"time"
)

// killBoth gives neither the daemon nor its keeper a chance to clean up.
func killBoth(s scene, tool string) {
	owner, keeper := s.startOwner(tool)
	keeper.signal(syscall.SIGSTOP)
	kill(owner)
	keeper.signal(syscall.SIGKILL)
}

func TestAgentDiesWithDaemonAndKeeper(t *testing.T) {
	s := newScene(t)
	killBoth(s, "trap '' TERM HUP; echo ready")
	s.awaitGone()
}

func TestOpenHerdEndsLeftovers(t *testing.T) {
	s := newScene(t)
	s.bystander(markVariable + "=another herd's")
	killBoth(s, allAtOnce)
	if !s.alive() {
		t.Fatal("nothing was left over")
	}
	s.openHerd()
	s.wantGone()
}

func TestOpenHerdWaitsForKeepers(t *testing.T) {
	s := newScene(t)
	herd := s.openHerd()
	p := s.start(`env -i setsid sh -c 'trap "" TERM; echo ready; sleep 60' &`, herd)
	check(t, herd.Close())

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := OpenHerd(cancelled, s.dir+"/herd"); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v beside a live keeper", err)
	}
	p.End()
	s.openHerd()
	s.wantGone()
}

func TestClosedHerdStartsNothing(t *testing.T) {
	s := newScene(t)
	spec := shell(s.dir, "true")
	spec.Herd = s.openHerd()
	check(t, spec.Herd.Close())
	if _, err := Start(spec); err == nil {
		t.Error("an agent started without the lock")
	}
}

func TestCopiedOrDamagedFileEndsNobody(t *testing.T) {
	s := newScene(t)
	s.bystander(markVariable + "=" + s.openHerd().newMark())
	original, err := os.ReadFile(s.dir + "/herd")
	check(t, err)
	for _, content := range []string{string(original), string(original[:1]), "", "\x00\x00"} {
		path := t.TempDir() + "/herd"
		writeFile(t, path, content, 0o600)
		herd, err := OpenHerd(t.Context(), path)
		check(t, err)
		check(t, herd.Close())
	}
}

func TestAgentsEndWithTheLeaseAndNoneStartsAfterIt(t *testing.T) {
	s := newScene(t)
	herd := s.openHerd()
	herd.Lease(time.Now().Add(time.Hour))
	s.start(`setsid sh -c 'trap "" TERM HUP; echo ready; sleep 60' &`, herd)
	herd.Lease(time.Now())
	s.awaitGone()

	spec := shell(s.dir, "true")
	spec.Herd = herd
	if _, err := Start(spec); !errors.Is(err, ErrLeaseOver) {
		t.Errorf("got %v, want ErrLeaseOver", err)
	}
	herd.Lease(time.Now().Add(time.Hour))
	s.start("echo ready", herd)
}
