package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/audit/trail"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/auth/keys"
	"github.com/drover-sh/drover/internal/auth/tokens"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/notify"
	"github.com/drover-sh/drover/internal/ops/metrics"
	"github.com/drover-sh/drover/internal/ops/prune"
	"github.com/drover-sh/drover/internal/report"
	"github.com/drover-sh/drover/internal/review"
	"github.com/drover-sh/drover/internal/schedule"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/checkpoint"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/task"
	"github.com/drover-sh/drover/internal/ui/handover"
	"github.com/drover-sh/drover/internal/undo"
)

// A rig is the API on a real engine and store, with a fake clock. Its sessions
// "mine" and "theirs" each have an open message and an approval, which are both
// called "m-mine" or "m-theirs".
type rig struct {
	*testing.T
	handler http.Handler
	engine  *engine.Engine
	key     *keys.Key
	agents  *stuckAdapter
	dir     string
	log     bytes.Buffer
}

// A caller is a connection, and the Authorization header that it brings.
type caller struct {
	peer          identity.Peer
	authorization string
}

func owner() caller { return caller{peer: identity.Peer{Kind: identity.PeerOwner}} }

func bearer(secret string) caller { return caller{authorization: "Bearer " + secret} }

func agentOf(session string) caller {
	return caller{peer: identity.Peer{Kind: identity.PeerAgent, Session: session}}
}

// A stuckAdapter's agents never get ready, so their messages stay open.
type stuckAdapter struct{ envs sync.Map }

func (a *stuckAdapter) Traits() agent.Traits { return agent.Traits{} }

func (a *stuckAdapter) Start(ctx context.Context, launch agent.Launch) (agent.Conn, error) {
	a.envs.Store(launch.Process.Getenv("DROVER_SESSION"), launch.Process.Getenv("WHO"))
	<-ctx.Done()
	return nil, ctx.Err()
}

func withRig(t *testing.T, test func(r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, dir: t.TempDir(), agents: &stuckAdapter{}}
		h, err := home.At(t.TempDir())
		assert.NoError(r, err)
		assert.NoError(r, os.WriteFile(h.Config, []byte(`default_agent = "a"
			start_timeout = "24h"
			agents.a = { kind = "acp", command = ["/bin/sh"] }`), 0o600))
		db, err := store.Open(t.Context(), h.Store())
		assert.NoError(r, err)
		defer db.Close()
		log := slog.New(slog.NewTextHandler(&r.log, nil))
		r.engine, err = engine.New(t.Context(), engine.Options{
			Store: db, Config: config.NewFile(h.Config), Adapters: func(config.Agent) agent.Adapter { return r.agents },
			EnvDir: h.Environments(), Env: []string{"WHO=daemon"}, Home: h, Log: log,
		})
		assert.NoError(r, err)
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()

		r.key = keys.At(filepath.Join(r.dir, "keys"), "token")
		deps := engine.Deps{Engine: r.engine, Store: db, Checkpoints: checkpoint.New(h), Config: config.NewFile(h.Config), Home: h, Log: log}
		revs, err := review.Open(ctx, deps)
		assert.NoError(r, err)
		defer revs.Close()
		handovers := handover.New(deps)
		plans := schedule.New(deps, nil)
		tasks := task.New(deps, revs)
		notifier := notify.New(deps)
		r.handler = New(Options{
			Engine: r.engine, Reviews: revs, Schedules: plans, Notifier: notifier, Handovers: handovers,
			Undo: undo.New(deps), Tasks: tasks,
			Recaps: &report.Service{Deps: deps, Reviews: revs, Schedules: plans, Tasks: tasks, Warnings: plans.Warnings},
			Page:   closedPage{}, Tokens: &tokens.Service{Deps: deps, Key: r.key},
			Trails:  &trail.Service{Store: db, Signer: keys.At(h.Keys(), keys.Audit), Now: r.engine.Now},
			Metrics: metrics.New(db), Pruner: prune.New(deps, tasks.CatchUp),
			Daemon: func() drover.Daemon { return drover.Daemon{} }, Stop: func() {}, Log: log,
		})
		running.Go(func() { r.engine.Run(ctx) })
		running.Go(func() { tasks.Run(ctx) })
		for _, name := range []string{"mine", "theirs"} {
			r.wants(200, owner(), "POST /v1/messages", r.sendBody("m-"+name, name))
			asked := store.NewChanges(time.Now())
			asked.Events = []drover.Event{{Time: asked.At, Type: drover.EventApproval, Session: name, Approval: &drover.Approval{
				ID: drover.ApprovalID("m-" + name), Session: name, State: drover.ApprovalPending,
			}}}
			assert.NoError(r, db.Commit(ctx, asked))
		}
		synctest.Wait()
		test(r)
	})
}

func (r *rig) sendBody(id, session string) string {
	return fmt.Sprintf(`{"id":%q,"session":%q,"dir":%q,"prompt":"p"}`, id, session, r.dir)
}

func (r *rig) request(who caller, route, body string) *http.Request {
	method, target, _ := strings.Cut(route, " ")
	request := httptest.NewRequestWithContext(identity.WithPeer(r.Context(), who.peer), method, target, strings.NewReader(body))
	if who.authorization != "" {
		request.Header.Set("Authorization", who.authorization)
	}
	return request
}

func (r *rig) serve(request *http.Request) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	r.handler.ServeHTTP(response, request)
	return response
}

func (r *rig) wants(status int, who caller, route, body string) *httptest.ResponseRecorder {
	r.Helper()
	response := r.serve(r.request(who, route, body))
	if response.Code != status {
		r.Fatalf("%s: got %d %s, want %d", route, response.Code, response.Body, status)
	}
	return response
}

func decode[T any](r *rig, response *httptest.ResponseRecorder) (value T) {
	r.Helper()
	assert.NoError(r, json.Unmarshal(response.Body.Bytes(), &value))
	return value
}

// token lasts an hour.
func (r *rig) token(scope drover.Scope, sessions ...string) drover.Token {
	r.Helper()
	body, err := json.Marshal(drover.TokenRequest{Holder: "ci", TTLSeconds: 3600, Grants: []drover.Grant{{Scope: scope, Sessions: sessions}}})
	assert.NoError(r, err)
	return decode[drover.Token](r, r.wants(200, owner(), "POST /v1/tokens", string(body)))
}

func (r *rig) revoke(token drover.Token) {
	r.Helper()
	r.wants(200, owner(), "POST /v1/tokens/"+string(token.ID)+"/revoke", "")
}

func (r *rig) refusals() (events []drover.Event) {
	r.Helper()
	for page, err := range r.engine.Events(r.Context(), drover.EventQuery{}) {
		assert.NoError(r, err)
		for _, event := range page {
			if event.Type == drover.EventRefused {
				events = append(events, event)
			}
		}
	}
	return events
}

func (r *rig) lastRefusal() drover.Event {
	r.Helper()
	events := r.refusals()
	if len(events) == 0 {
		r.Fatal("no refusal is on record")
	}
	return events[len(events)-1]
}

func (r *rig) mentions(want bool, text, part string) {
	r.Helper()
	if strings.Contains(text, part) != want {
		r.Fatalf("mentions %q: got %t in %s", part, !want, text)
	}
}

// A closedPage stands in for the real one, which would listen on a port.
type closedPage struct{}

func (closedPage) Open(context.Context) (drover.PageLink, error) { return drover.PageLink{}, nil }
func (closedPage) Close(context.Context) ([]drover.Token, error) { return []drover.Token{}, nil }
