package awake

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover-sh/drover/internal/config"
)

// A rig plays the engine, the inhibitor and the log, on a fake clock.
type rig struct {
	*testing.T
	service *Service
	path    string
	changed chan struct{}
	lose    chan struct{}

	working, held, missing, refuses atomic.Bool
	tries, logged                   atomic.Int32
}

func withRig(t *testing.T, test func(r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, path: filepath.Join(t.TempDir(), "config.toml"), changed: make(chan struct{}), lose: make(chan struct{})}
		r.service = &Service{
			working: func() (bool, <-chan struct{}) { return r.working.Load(), r.changed },
			config:  config.NewFile(r.path), inhibitor: r, log: slog.New(slog.NewTextHandler(r, nil)),
		}
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { r.service.Run(ctx) })
		defer func() {
			stop()
			running.Wait()
			if r.held.Load() {
				t.Error("the hold outlives the service")
			}
		}()
		test(r)
	})
}

func (r *rig) Write(line []byte) (int, error) {
	r.logged.Add(1)
	return len(line), nil
}

func (r *rig) check() error {
	if r.missing.Load() {
		return errors.New("no such program")
	}
	return nil
}

func (r *rig) hold(context.Context) (release func(), lost <-chan struct{}, err error) {
	if r.tries.Add(1); r.refuses.Load() {
		return nil, nil, errors.New("access denied")
	}
	r.held.Store(true)
	return func() { r.held.Store(false) }, r.lose, nil
}

func (r *rig) work(open bool, d time.Duration) {
	r.working.Store(open)
	r.changed <- struct{}{}
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) keepAwake(value string) {
	if err := os.WriteFile(r.path, []byte("keep_awake = "+value), 0o600); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) wants(held bool, tries int32, warning string) {
	r.Helper()
	got := strings.Join(r.service.Warnings(), "")
	if r.held.Load() != held || r.tries.Load() != tries || !strings.Contains(got, warning) || warning == "" && got != "" {
		r.Fatalf("held is %t after %d tries, with the warning %q", r.held.Load(), r.tries.Load(), got)
	}
}

func TestOneHoldSpansAStretchOfWork(t *testing.T) {
	withRig(t, func(r *rig) {
		for range 5 {
			r.work(true, time.Second)
			r.work(false, time.Second)
		}
		r.wants(false, 0, "")
		r.work(true, startDelay)
		r.work(false, linger-time.Second)
		r.work(true, time.Minute)
		r.wants(true, 1, "")

		r.lose <- struct{}{}
		r.work(true, recheckEvery)
		r.wants(true, 2, "")
		r.work(false, linger)
		r.wants(false, 2, "")
	})
}

func TestTheConfigAppliesToOpenWork(t *testing.T) {
	withRig(t, func(r *rig) {
		r.keepAwake("false")
		r.work(true, time.Minute)
		r.wants(false, 0, "")
		r.keepAwake("true")
		r.work(true, recheckEvery)
		r.wants(true, 1, "")
		r.keepAwake("false")
		r.work(true, recheckEvery)
		r.wants(false, 1, "")
	})
}

func TestAFailureIsLoggedOnceAndShownWhileWorkIsOpen(t *testing.T) {
	withRig(t, func(r *rig) {
		r.missing.Store(true)
		r.work(true, 0)
		r.wants(false, 0, "(no such program)")
		r.work(false, 0)
		r.wants(false, 0, "")

		r.missing.Store(false)
		r.refuses.Store(true)
		r.work(true, 2*retryAfter+time.Minute)
		r.wants(false, 2, "(access denied)")
		r.keepAwake("false")
		r.wants(false, 2, "")

		r.keepAwake("true")
		r.refuses.Store(false)
		r.work(true, retryAfter)
		r.wants(true, 3, "")
		if lines := r.logged.Load(); lines != 1 {
			r.Errorf("the log has %d lines", lines)
		}
	})
}
