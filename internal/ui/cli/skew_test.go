package cli

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/sys/version"
	"github.com/drover-sh/drover/internal/ui/api"
)

func TestAdviceIsOnlyForADaemonThatIsBehind(t *testing.T) {
	const restart = "; use `drover daemon restart` to upgrade it."
	for _, c := range []struct {
		skew
		puzzled bool
		want    string
	}{
		{skew{"v0.1.0", "v0.2.0", false}, false, "The daemon (v0.1.0) is older than this command (v0.2.0)" + restart},
		{skew{version.Devel, "v0.2.0", false}, true, "The daemon may be older than this command" + restart},
		{skew{"v0.1.0", "v0.2.0", true}, false, "The daemon at DROVER_URL (v0.1.0) is older than this command (v0.2.0); upgrade drover on its machine, and restart it there."},
		{skew{"v0.2.0", "v0.2.0", false}, true, ""},
		{skew{"v0.10.0", "v0.2.0", false}, true, ""},
		{skew{version.Devel, "v0.2.0", false}, false, ""},
		{skew{"v0.1.0\x1b[2J", "v0.2.0", true}, false, ""},
	} {
		if got := c.advice(c.puzzled); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

const remoteAdvice = "The daemon at DROVER_URL (v0.1.0) is older than this command (v0.2.0); upgrade drover on its machine, and restart it there.\n"

// useDaemon points commands at a handler, and returns a way to run them.
func useDaemon(t *testing.T, handler http.HandlerFunc) *standIn {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Setenv("DROVER_HOME", t.TempDir())
	t.Setenv("DROVER_URL", server.URL)
	t.Setenv("DROVER_TOKEN", "made-up")
	return &standIn{T: t}
}

// useOlderDaemon is useDaemon for a daemon that is one release behind the command.
func useOlderDaemon(t *testing.T, handler http.HandlerFunc) *standIn {
	commandVersion = func() string { return "v0.2.0" }
	t.Cleanup(func() { commandVersion = version.String })
	return useDaemon(t, func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		handler(reply, r)
		maps.Copy(w.Header(), reply.Header())
		w.Header().Set(version.Header, "v0.1.0")
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
}

// The real API words these refusals. It is made to forget things by renaming them on
// their way in, and has no engine, so a request that got further would panic.
func TestWhatAnOldDaemonDoesNotKnowFailsClearly(t *testing.T) {
	routes := api.New(api.Options{})
	rename := strings.NewReplacer(`"worktree"`, `"novel"`, "/schedules", "/novelties", "all=", "novel=")
	d := useOlderDaemon(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		owner := identity.WithPeer(r.Context(), identity.Peer{Kind: identity.PeerOwner})
		renamed := httptest.NewRequestWithContext(owner, r.Method, rename.Replace(r.RequestURI), strings.NewReader(rename.Replace(string(body))))
		routes.ServeHTTP(w, renamed)
	})
	for line, part := range map[string]string{"send --worktree task": `"novel"`, "status --all": `"novel"`, "schedule list": "this command"} {
		sentence := "The daemon is too old to know " + part + ", so it refused the whole request."
		stdout, stderr := d.exits(exitUsage, line+" --json")
		if want := remoteAdvice + "drover: " + sentence + "\n"; stderr != want {
			t.Errorf("%s: stderr is %q, want %q", line, stderr, want)
		}
		if report := decode[struct{ Error string }](t, stdout); report.Error != sentence {
			t.Errorf("%s: stdout is %s", line, stdout)
		}
	}
}

func TestSilenceOnTheVersionProvesNothingFromAGate(t *testing.T) {
	for status, kind := range map[int]string{http.StatusUnauthorized: "application/problem+json", http.StatusNotFound: "text/plain", http.StatusOK: "text/html"} {
		d := useDaemon(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			w.WriteHeader(status)
		})
		var stderr bytes.Buffer
		if code := Main([]string{"status"}, nil, io.Discard, &stderr); code == exitOK || strings.Contains(stderr.String(), "older") {
			d.Errorf("%d %s: exit %d, %s", status, kind, code, &stderr)
		}
	}
}

func TestRepliesMayHaveMoreOrLessThanThisVersionKnows(t *testing.T) {
	const message = `{"id": "m1", "session": "s", "disposition": "run", "dispatchState": "novel", "outcome": "novel", "novel": {"a": [1]},
		"stopReasonId": 77, "failure": {"class": "novel"}, "rejection": {"kind": "novel"}}`
	const session = `{"name": "s", "state": "novel", "novel": 1, "wait": {"cause": "novel"}, "messages": [` + message + `]}`
	d := useOlderDaemon(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, map[string]string{
			"/v1/messages": message, "/v1/messages/m1": message, "/v1/sessions/s": session, "/v1/status": `{"sessions": [` + session + `]}`,
			"/v1/events": `data: {"type": "novel", "session": "s", "novel": 1}` + "\n\n",
		}[r.URL.Path])
	})
	for line, code := range map[string]int{"run task": exitUnknown, "wait m1": exitUnknown, "show m1": exitOK, "status": exitOK, "status s": exitOK, "log s": exitOK} {
		stdout, stderr := d.exits(code, line)
		if strings.Count(stderr, remoteAdvice) != 1 || strings.Contains(stdout, "older") || line != "log s" && !strings.Contains(stdout+stderr, "novel") {
			t.Errorf("%s:\n%s%s", line, stdout, stderr)
		}
	}
	stdout, _ := d.exits(exitOK, "show m1 --json")
	if outcome := decode[drover.Message](t, stdout).Outcome; outcome != "novel" {
		t.Errorf("the outcome became %q", outcome)
	}
}
