package api

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/danielgtaylor/huma/v2"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// A span is how far a route's grant must reach.
type span int

const (
	oneSession span = iota
	// anySession routes show each caller its own part.
	anySession
	wholeDaemon
)

type expectation struct {
	routes string
	scope  drover.Scope
	span   span
}

// expected is kept apart from the routes on purpose. The first match counts.
func expected(route string) (expectation, bool) {
	for _, e := range []expectation{
		{`\w+ /v1/tokens.*|POST /v1/accounts/{name}/resume|PATCH /v1/continue|POST /v1/daemon/stop`, drover.ScopeAdmin, wholeDaemon},
		{`GET /v1/(schedules.*|report|hosts)|GET /metrics`, drover.ScopeRead, wholeDaemon},
		{`\w+ /v1/(schedules|notifications|ui).*|POST /v1/sessions/{name}/(adopt|attach|detach)|POST /v1/conversations/search`, drover.ScopeAdmin, wholeDaemon},
		{`GET /v1/daemon/(audit|receipt)|POST /v1/prune|POST /v1/hosts/{name}/(drain|resume|retire)`, drover.ScopeAdmin, wholeDaemon},
		{`POST /v1/messages(/{id}/(cancel|retry))?|POST /v1/sessions/{name}/(stop|close)`, drover.ScopeSend, oneSession},
		{`POST /v1/approvals/{id}/(approve|deny)|POST /v1/sessions/{name}/resume`, drover.ScopeApprove, oneSession},
		{`POST /v1/(messages/{id}|sessions/{name})/undo`, drover.ScopeApprove, oneSession},
		{`GET /v1/(messages/{id}|sessions/{name})/diff`, drover.ScopeRead, oneSession},
		{`GET /v1/tasks`, drover.ScopeRead, anySession},
		{`GET /v1/tasks/{name}`, drover.ScopeRead, oneSession},
		{`POST /v1/tasks/{name}/(undo|discard)`, drover.ScopeApprove, oneSession},
		{`POST /v1/(land|issues|pulls)`, drover.ScopeApprove, wholeDaemon},
		{`POST /v1/tasks/{name}/subtasks.*`, "delegate", oneSession},
		{`POST /v1/reviews(/{id}/stop)?|POST /v1/tasks`, drover.ScopeSend, wholeDaemon},
		{`POST /v1/(reviews/{id}/resume|needs/{name}/dismiss)`, drover.ScopeApprove, wholeDaemon},
		{`GET /v1/reviews/{id}`, drover.ScopeRead, wholeDaemon},
		{`GET /v1/(status|daemon|approvals|audit/key)`, drover.ScopeRead, anySession},
		{`GET /v1/(events|(messages|approvals)/{id}|sessions/{name}(/audit|/receipt)?)`, drover.ScopeRead, oneSession},
	} {
		if regexp.MustCompile(`^(` + e.routes + `)$`).MatchString(route) {
			return e, true
		}
	}
	return expectation{}, false
}

// described returns the scopes of each route in the OpenAPI document.
func (r *rig) described() map[string][]string {
	type description struct {
		Paths map[string]map[string]struct{ Security []map[string][]string }
	}
	routes := map[string][]string{}
	for path, methods := range decode[description](r, r.wants(200, owner(), "GET /v1/openapi.json", "")).Paths {
		for method, operation := range methods {
			var scopes []string
			for _, requirement := range operation.Security {
				scopes = append(scopes, requirement[bearerScheme]...)
			}
			routes[strings.ToUpper(method)+" "+path] = scopes
		}
	}
	return routes
}

// verdict makes a route's request about the session "mine", and returns 401, 403
// or, if it was let in, 200.
func (r *rig) verdict(who caller, route string) int {
	r.Helper()
	body := ""
	if route == "POST /v1/messages" {
		body = r.sendBody("", "mine")
	}
	target := strings.NewReplacer("{name}", "mine", "{id}", "m-mine").Replace(route) + "?session=mine&follow=false"
	response := r.serve(r.request(who, target, body))
	switch status := response.Code; {
	case status >= 500:
		r.Fatalf("%s: %d %s", route, status, response.Body)
	case status == 401 || status == 403:
		assert.Equal(r, problemType, response.Header().Get("Content-Type"))
		r.mentions(true, response.Header().Get("WWW-Authenticate"), "Bearer ")
		return status
	}
	return 200
}

func TestEveryRouteWithEveryScope(t *testing.T) {
	var routes map[string][]string
	withRig(t, func(r *rig) { routes = r.described() })
	if len(routes) < 17 {
		t.Fatalf("only %d routes are described", len(routes))
	}
	for _, route := range slices.Sorted(maps.Keys(routes)) {
		t.Run(route, func(t *testing.T) {
			want, listed := expected(route)
			if !listed || !slices.Equal(routes[route], []string{string(want.scope)}) {
				t.Fatalf("it declares the scopes %q, and this test expects %q", routes[route], want.scope)
			}
			withRig(t, func(r *rig) { r.walk(route, want) })
		})
	}
}

func (r *rig) walk(route string, want expectation) {
	check := func(name string, who caller, allowed bool) {
		status := map[bool]int{true: 200, false: 403}[allowed]
		if got := r.verdict(who, route); got != status {
			r.Errorf("%s: got %d, want %d", name, got, status)
		}
	}
	inMine := want.span != wholeDaemon

	assert.Equal(r, 401, r.verdict(caller{}, route))
	for _, scope := range []drover.Scope{drover.ScopeRead, drover.ScopeSend, drover.ScopeApprove, drover.ScopeAdmin} {
		has := scope == want.scope || scope == drover.ScopeAdmin
		check(string(scope), bearer(r.token(scope).Secret), has)
		check(string(scope)+" in the session", bearer(r.token(scope, "mine").Secret), has && inMine)
		check(string(scope)+" in another", bearer(r.token(scope, "theirs").Secret), has && want.span == anySession)
	}
	reads := want.scope == drover.ScopeRead
	check("the owner", owner(), true)
	check("the owner with a token to read", caller{owner().peer, "Bearer " + r.token(drover.ScopeRead).Secret}, reads)
	check("its agent", agentOf("mine"), reads && inMine)
	check("its agent with an admin's token", caller{agentOf("mine").peer, "Bearer " + r.token(drover.ScopeAdmin).Secret}, reads && inMine)
	check("its agent with a token for another", caller{agentOf("mine").peer, "Bearer " + r.token(drover.ScopeAdmin, "theirs").Secret}, false)
	check("another's agent", agentOf("theirs"), reads && want.span == anySession)
}

func TestARouteCannotGoWithoutAScope(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("it was accepted")
		}
	}()
	new(server).mustBeDeclared(nil, &huma.Operation{Method: http.MethodGet, Path: "/v1/new"})
}

func TestWhatIsNoRouteNeedsATokenToo(t *testing.T) {
	withRig(t, func(r *rig) {
		holder := bearer(r.token(drover.ScopeSend, "mine").Secret)
		for route, status := range map[string]int{
			"GET /v1/openapi.json": 200, "GET /v1/openapi.yaml": 200, "GET /": 404, "GET /v2/status": 404, "DELETE /v1/status": 404,
			"GET /v1//status": 404, "GET /v1/x/../status": 404, "OPTIONS *": 404, "HEAD /v1/status": 403,
		} {
			r.wants(401, caller{}, route, "")
			r.wants(status, holder, route, "")
		}
	})
}

func TestALimitedGrantLearnsNothingOfOthers(t *testing.T) {
	withRig(t, func(r *rig) {
		// Only an id of the form that drover makes can be shortened.
		made := func(start string) string { return start + string(drover.NewMessageID())[len(start):] }
		mine, more := made("abcdm"), made("abcdo")
		r.wants(200, owner(), "POST /v1/messages", r.sendBody(mine, "mine"))
		r.wants(200, owner(), "POST /v1/messages", r.sendBody(made("abcdt"), "theirs"))
		limited := bearer(r.token(drover.ScopeAdmin, "mine", "unopened").Secret)
		for _, route := range []string{
			"GET /v1/status?all=true", "GET /v1/events?follow=false", "GET /v1/events?follow=false&message=abcd", "GET /v1/messages/abcd",
			"GET /v1/approvals", "GET /v1/approvals/m",
		} {
			body := r.wants(200, limited, route, "").Body.String()
			r.mentions(true, body, `"mine"`)
			r.mentions(false, body, "theirs")
			r.mentions(false, body, `"type":"token"`)
		}
		assert.Equal(r, 0, decode[drover.Status](r, r.wants(200, limited, "GET /v1/status", "")).Omitted)

		for _, route := range []string{"GET /v1/messages/NAME", "GET /v1/events?message=NAME", "POST /v1/messages/NAME/cancel", "POST /v1/approvals/NAME/approve"} {
			refusal := func(name string) string {
				return r.wants(403, limited, strings.Replace(route, "NAME", name, 1), "").Body.String()
			}
			assert.Equal(r, refusal("absent"), refusal("m-theirs"))
			assert.Equal(r, refusal("absent"), refusal("abcdt"))
		}
		assert.Equal(r, r.wants(403, limited, "GET /v1/sessions/absent", "").Body.String(), r.wants(403, limited, "GET /v1/sessions/theirs", "").Body.String())

		r.wants(200, limited, "POST /v1/messages", r.sendBody(more, "unopened"))
		conflict := r.wants(409, limited, "GET /v1/messages/abcd", "").Body.String()
		r.mentions(true, conflict, "such as "+mine+", "+more+";")
	})
}

func TestTheSessionIsReadAsTheHandlerReadsIt(t *testing.T) {
	withRig(t, func(r *rig) {
		limited := bearer(r.token(drover.ScopeAdmin, "mine").Secret)
		for _, body := range []string{
			`{"prompt":"p","dir":"/"}`, `{"prompt":"p","session":"mine","session":"theirs"}`, `{"prompt":"p","session":"mine","SESSION":"theirs"}`,
		} {
			r.wants(403, limited, "POST /v1/messages", body)
		}
		for _, query := range []string{"session=mine&message=m-theirs", "session=theirs&session=mine", "session=a;b&session=mine"} {
			r.wants(403, limited, "GET /v1/events?follow=false&"+query, "")
		}
	})
}

func TestOnlyTheOwnerBringsAnEnvironment(t *testing.T) {
	withRig(t, func(r *rig) {
		for session, c := range map[string]struct {
			who  caller
			want string
		}{"owners": {owner(), "caller"}, "admins": {bearer(r.token(drover.ScopeAdmin).Secret), "daemon"}} {
			r.wants(200, c.who, "POST /v1/messages", `{"prompt":"p","session":"`+session+`","caller":{"dir":"`+r.dir+`","env":["WHO=caller"]}}`)
			synctest.Wait()
			got, _ := r.agents.envs.Load(session)
			assert.Equal[any](r, c.want, got)
		}
	})
}
