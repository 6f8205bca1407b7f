package e2e_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// An apiCaller knows only the socket's path, like curl.
type apiCaller struct {
	*user
	client *http.Client
}

func newAPICaller(t *testing.T) apiCaller {
	u := newScriptedUser(t)
	u.exits(0, "daemon", "start")
	socket := u.daemon().Socket
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	return apiCaller{u, &http.Client{Transport: &http.Transport{DialContext: dial}, Timeout: patience}}
}

func (c apiCaller) open(route, body, lastEventID string) *http.Response {
	c.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(c.Context(), method, "http://drover"+path, strings.NewReader(body))
	assert.NoError(c, err)
	request.Header.Set("Last-Event-ID", lastEventID)
	response, err := c.client.Do(request)
	assert.NoError(c, err)
	return response
}

func call[T any](c apiCaller, status int, route, body string) T {
	c.Helper()
	response := c.open(route, body, "")
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	assert.NoError(c, err)
	if response.StatusCode != status {
		c.Fatalf("%s: got %s %s, want %d", route, response.Status, data, status)
	}
	if status != http.StatusOK {
		assert.Equal(c, "application/problem+json", response.Header.Get("Content-Type"))
	}
	var value T
	assert.NoError(c, json.Unmarshal(data, &value))
	return value
}

func TestHTTPMessages(t *testing.T) {
	c := newAPICaller(t)
	first := call[drover.Message](c, 200, "POST /v1/messages?wait=true", fmt.Sprintf(`{"id":"m","session":"s","dir":%q,"prompt":"one"}`, c.box.Work))
	assert.Equal(c, "echo: one", first.Text)
	assert.Equal(c, first, call[drover.Message](c, 200, "GET /v1/messages/m", ""))
	assert.Equal(c, drover.DispositionRun, call[drover.Message](c, 200, "POST /v1/messages", `{"session":"s","prompt":"two"}`).Disposition)
	assert.Equal(c, "s", call[drover.Session](c, 200, "POST /v1/sessions/s/resume", "").Name)

	for _, bad := range []struct {
		status            int
		route, body, want string
	}{
		{409, "POST /v1/messages", `{"id":"m","prompt":"other"}`, "already used"},
		{422, "POST /v1/messages", `{"prompt":"p"}`, "needs a folder"},
		{422, "POST /v1/messages", `{"prompt":"p","dir":"here"}`, "absolute"},
		{422, "POST /v1/messages", `{"promt":"p","caller":{"env":["KEY=hunter2"]}}`, "promt"},
		{400, "POST /v1/messages", `{"caller":{"env":["KEY=hunter2"]},`, "not valid"},
		{404, "GET /v1/messages/other", "", "No message"},
		{404, "GET /v1/events?session=other", "", "no session"},
		{422, "GET /v1/events?after=x", "", "event's id"},
		{404, "GET /v2/anything", "", "no such route"},
	} {
		raw := call[json.RawMessage](c, bad.status, bad.route, bad.body)
		assert.Contains(c, string(raw), bad.want, fmt.Sprintf(`"status":%d`, bad.status))
		assert.Equal(c, false, strings.Contains(string(raw), "hunter2"))
	}
}

func TestHTTPEventsResumeFromTheLastEventID(t *testing.T) {
	c := newAPICaller(t)
	idsUntilOutcome := func(lastEventID string) (ids []string) {
		response := c.open("GET /v1/events", "", lastEventID)
		defer response.Body.Close()
		assert.Equal(c, "text/event-stream", response.Header.Get("Content-Type"))
		for lines := bufio.NewScanner(response.Body); lines.Scan() && !strings.Contains(lines.Text(), `"type":"outcome"`); {
			if id, ok := strings.CutPrefix(lines.Text(), "id: "); ok {
				ids = append(ids, id)
			}
		}
		return ids
	}
	c.exits(0, "send", "hello")
	all := idsUntilOutcome("")
	c.exits(0, "daemon", "restart")
	assert.Equal(c, all[2:], idsUntilOutcome(all[1]))
}

func TestOpenAPIDescribesEveryRoute(t *testing.T) {
	type description struct {
		Paths map[string]json.RawMessage `json:"paths"`
	}
	got := call[description](newAPICaller(t), 200, "GET /v1/openapi.json", "")
	want := strings.Fields(`/v1/accounts/{name}/resume /v1/approvals /v1/approvals/{id} /v1/approvals/{id}/approve /v1/approvals/{id}/deny
		/v1/audit/key /v1/continue /v1/daemon /v1/daemon/audit /v1/daemon/receipt /v1/daemon/stop /v1/events /v1/messages
		/v1/messages/{id} /v1/messages/{id}/cancel /v1/messages/{id}/retry
		/v1/reviews /v1/reviews/{id} /v1/reviews/{id}/resume /v1/reviews/{id}/stop /v1/sessions/{name} /v1/sessions/{name}/audit
		/v1/sessions/{name}/close /v1/sessions/{name}/receipt /v1/sessions/{name}/resume /v1/sessions/{name}/stop /v1/status
		/v1/tokens /v1/tokens/{id}/revoke /v1/conversations/search /v1/sessions/{name}/adopt /v1/sessions/{name}/attach
		/v1/sessions/{name}/detach /v1/notifications /v1/notifications/test /metrics /v1/prune /v1/report /v1/ui/close /v1/ui/open
		/v1/schedules /v1/schedules/{name} /v1/schedules/{name}/pause /v1/schedules/{name}/resume
		/v1/messages/{id}/diff /v1/messages/{id}/undo /v1/sessions/{name}/diff /v1/sessions/{name}/undo
		/v1/issues /v1/land /v1/pulls /v1/tasks /v1/tasks/{name} /v1/tasks/{name}/discard /v1/tasks/{name}/subtasks /v1/tasks/{name}/subtasks/{subtask}/stop /v1/tasks/{name}/undo
		/v1/needs/{name}/dismiss /v1/hosts /v1/hosts/{name}/drain /v1/hosts/{name}/resume /v1/hosts/{name}/retire`)
	slices.Sort(want)
	if paths := slices.Sorted(maps.Keys(got.Paths)); !slices.Equal(paths, want) {
		t.Errorf("got %q", paths)
	}
	assert.Contains(t, string(got.Paths["/v1/messages/{id}"]), `"#/components/schemas/Message"`)
	assert.Contains(t, string(got.Paths["/v1/events"]), `"#/components/schemas/Event"`)
}
