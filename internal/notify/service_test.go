package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/home"
)

// hangs is the status of a host that never answers.
const hangs = -1

// A rig is the service on a real store and a fake clock. It plays the network, in
// which the webhooks a and b have hosts of those names.
type rig struct {
	*testing.T
	service *Service
	engine  *engine.Engine
	home    home.Home
	db      *store.Store
	stop    func()

	mu       sync.Mutex
	statuses map[string]int
	headers  http.Header
	requests []string
}

func withRig(t *testing.T, test func(r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, statuses: map[string]int{"a": 200, "b": 204}}
		var err error
		r.home, err = home.At(t.TempDir())
		r.settle(err)
		r.db, err = store.Open(t.Context(), r.home.Store())
		r.settle(err)
		defer r.db.Close()
		r.configure("a", "b")
		r.engine = assert.Must(engine.New(t.Context(), engine.Options{
			Store: r.db, Config: config.NewFile(r.home.Config), EnvDir: r.home.Environments(), Log: slog.New(slog.DiscardHandler),
		}))
		ctx, stopEngine := context.WithCancel(t.Context())
		go r.engine.Run(ctx)
		defer synctest.Wait()
		defer stopEngine()
		r.start()
		defer func() { r.stop() }()
		test(r)
	})
}

func (r *rig) configure(targets ...string) {
	var settings strings.Builder
	for _, name := range targets {
		fmt.Fprintf(&settings, "notify.%s = { kind = 'webhook', url = 'https://%[1]s/hook' }\n", name)
	}
	r.settle(os.WriteFile(r.home.Config, []byte(settings.String()), 0o600))
}

func (r *rig) start() {
	synctest.Wait() // The engine must be at rest while the service adds its hook.
	r.service = New(engine.Deps{Engine: r.engine, Store: r.db, Config: config.NewFile(r.home.Config), Home: r.home, Log: slog.New(slog.DiscardHandler)})
	r.service.http.Transport = r
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { r.service.Run(ctx) })
	r.stop = func() {
		cancel()
		running.Wait()
	}
	synctest.Wait()
}

func (r *rig) RoundTrip(request *http.Request) (*http.Response, error) {
	var n drover.Notification
	if err := json.NewDecoder(request.Body).Decode(&n); err != nil {
		return nil, err
	}
	r.mu.Lock()
	status, headers := r.statuses[request.Host], r.headers
	r.requests = append(r.requests, request.Host+" "+n.Title)
	r.mu.Unlock()
	if status == hangs {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	return &http.Response{StatusCode: status, Header: headers, Body: http.NoBody}, nil
}

func (r *rig) answers(host string, status int, headers http.Header) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.statuses[host], r.headers = status, headers
}

func (r *rig) post(target string, titles ...string) {
	r.settle(r.engine.Update(r.Context(), func(tx *engine.Tx) error {
		for _, title := range titles {
			n := drover.Notification{ID: drover.NotificationID(title), Title: title, Timestamp: now()}
			tx.Changes().Outbox = append(tx.Changes().Outbox, store.Letter{Target: target, Notification: n})
		}
		return nil
	}))
	synctest.Wait()
}

// after lets time pass, and checks the requests since it was last called.
func (r *rig) after(d time.Duration, want ...string) {
	r.Helper()
	time.Sleep(d)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	assert.Equal(r, want, r.requests)
	r.requests = nil
}

func (r *rig) lists(want ...string) {
	r.Helper()
	deliveries, err := r.service.List(r.Context(), true)
	r.settle(err)
	var got []string
	for _, d := range deliveries {
		got = append(got, strings.TrimSpace(fmt.Sprint(d.Notification.Title, " ", d.State, " ", d.Tries, " ", d.Error)))
	}
	assert.Equal(r, want, got)
}

func TestATargetGetsItsNotificationsInOrderOnceItIsBack(t *testing.T) {
	withRig(t, func(r *rig) {
		r.answers("a", 429, http.Header{"Retry-After": {"100"}})
		r.post("a", "one", "two")
		r.after(0, "a one")
		assert.Equal(r, []string{"Notifications to a are held up: it answered 429 Too Many Requests. drover keeps trying; see `drover notify list`."}, r.service.Warnings())

		r.answers("a", 200, nil)
		r.stop()
		r.start()
		r.post("a", "three", "one")
		r.after(100*time.Second - time.Millisecond)
		r.after(time.Millisecond, "a one", "a two", "a three")
		r.lists("one sent 2", "two sent 1", "three sent 1")
		assert.Equal(r, []string(nil), r.service.Warnings())
	})
}

func TestAHangingTargetDelaysNeitherAnotherNorAShutdown(t *testing.T) {
	withRig(t, func(r *rig) {
		r.answers("a", hangs, nil)
		r.post("a", "one")
		r.post("b", "two")
		tested := make(chan error)
		go func() {
			_, err := r.service.Test(r.Context(), "a")
			tested <- err
		}()
		r.after(0, "a one", "b two", "a A test from drover")
		began := time.Now()
		r.stop()
		assert.Equal(r, problem.ShuttingDown(), <-tested)
		assert.Equal(r, time.Duration(0), time.Since(began))

		r.start()
		r.after(30*time.Second, "a one")
		r.lists("one pending 1 it did not answer within 30s", "two sent 1")
	})
}

func TestARefusalIsFinalAndShowsUntilSomethingGetsThrough(t *testing.T) {
	withRig(t, func(r *rig) {
		r.answers("a", 307, http.Header{"Location": {"https://b/hook"}})
		r.post("a", "one")
		r.answers("a", 410, nil)
		r.post("a", "two")
		r.after(time.Hour, "a one", "a two")
		r.lists("one failed 1 it answered 307 Temporary Redirect, and drover follows no redirect; put the final URL in the config", "two failed 1 it answered 410 Gone")
		assert.Equal(r, 1, len(r.service.Warnings()))

		// A test that gets through also ends a backoff.
		r.answers("a", 503, http.Header{"Retry-After": {"3600"}})
		r.post("a", "three")
		r.answers("a", 200, nil)
		_, err := r.service.Test(r.Context(), "a")
		r.settle(err)
		r.after(0, "a three", "a A test from drover", "a three")
		assert.Equal(r, []string(nil), r.service.Warnings())
	})
}

func TestADeadTargetsWholeLineIsGivenUpAfterADay(t *testing.T) {
	withRig(t, func(r *rig) {
		r.stop()
		r.answers("a", 502, nil)
		r.post("a", "one", "two")
		time.Sleep(24 * time.Hour)
		r.post("a", "fresh")
		r.start()
		r.after(200*time.Second-time.Millisecond, "a one", "a one", "a one", "a one")
		r.answers("a", 502, http.Header{"Retry-After": {"3600"}})
		r.after(time.Minute, "a one", "a fresh")
		r.lists("one failed 5 it answered 502 Bad Gateway",
			"two failed 0 it waited a day behind others, for which it answered 502 Bad Gateway", "fresh pending 1 it answered 502 Bad Gateway")
	})
}

func TestARemovedTargetsNotificationsFailAndAreLaterPruned(t *testing.T) {
	withRig(t, func(r *rig) {
		r.answers("a", 503, nil)
		r.post("a", "one", "two")
		r.configure("b")
		r.after(time.Minute, "a one")
		r.lists("one failed 1 its target was removed from the config", "two failed 0 its target was removed from the config")
		assert.Equal(r, []string(nil), r.service.Warnings())

		time.Sleep(keptFor)
		r.post("b", "three", "four")
		r.lists("three sent 1", "four sent 1")
		r.answers("b", hangs, nil)
		r.post("b", "five", "six")
		r.settle(r.db.PruneDeliveries(r.Context(), time.Time{}, 1))
		r.lists("five pending 0", "six pending 0")
	})
}

// settle follows a call that must succeed, and returns once all that it set going is at rest.
func (r *rig) settle(err error) {
	r.Helper()
	assert.NoError(r, err)
	synctest.Wait()
}
