package drover_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/drover-sh/drover"
)

// remote returns a client of a server that answers each request in its turn.
func remote(t *testing.T, answers ...http.HandlerFunc) *drover.Client {
	t.Helper()
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { answers[asked.Add(1)-1](w, r) }))
	t.Cleanup(server.Close)
	return newClient(t, drover.Options{
		URL: server.URL + "/", Token: "t\n", Outage: time.Minute, Caller: &drover.Caller{Dir: "/work", Env: []string{"KEY=hunter2"}},
	})
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestARemoteClientSendsItsTokenAndNoEnvironment(t *testing.T) {
	check := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Header.Get("Authorization") != "Bearer t" || strings.Contains(string(body), "hunter2") || !strings.Contains(string(body), "/work") {
			t.Errorf("%s got %q with %s", r.URL, r.Header.Get("Authorization"), body)
		}
		answer(200, "{}")(w, r)
	}
	client := remote(t, check, check, check, check)
	_, sendErr := client.Send(t.Context(), drover.Request{})
	_, ownErr := client.Send(t.Context(), drover.Request{Caller: &drover.Caller{Dir: "/work", Env: []string{"KEY=hunter2"}}})
	_, resumeErr := client.Resume(t.Context(), "s")
	_, reviewErr := client.StartReview(t.Context(), drover.ReviewRequest{Caller: &drover.Caller{Dir: "/work", Env: []string{"KEY=hunter2"}}})
	if err := errors.Join(sendErr, ownErr, resumeErr, reviewErr); err != nil {
		t.Error(err)
	}
}

func TestARemoteClientRidesOutAnOutage(t *testing.T) {
	message, err := remote(t, hangUp, answer(502, "bad gateway"), answer(200, `{"id":"m"}`)).Wait(t.Context(), "m")
	if err != nil || message.ID != "m" {
		t.Errorf("got %q and %v", message.ID, err)
	}
}

func TestARefusalAfterALostAnswerIsInDoubt(t *testing.T) {
	refuse := answer(401, `{"status":401,"code":"unauthenticated","detail":"No."}`)
	for want, client := range map[bool]*drover.Client{false: remote(t, refuse), true: remote(t, hangUp, refuse)} {
		_, err := client.Send(t.Context(), drover.Request{})
		if _, refused := errors.AsType[*drover.Problem](err); !refused || errors.Is(err, drover.ErrInDoubt) != want {
			t.Errorf("got %v, want a problem, and in doubt %t", err, want)
		}
	}
}

func TestATokenFollowsNoRedirect(t *testing.T) {
	if _, err := remote(t, answer(307, ""), answer(200, "{}")).Status(t.Context(), false); err == nil {
		t.Error("it followed")
	}
}

// NewClient connects to nothing.
func TestURLs(t *testing.T) {
	for url, want := range map[string]string{
		"http://127.0.0.1:7420": "", "http://[::1]:7420": "", "http://localhost": "", "https://drover.example/behind/a/proxy": "",
		"http://drover.example": "plain HTTP", "http://127.0.0.1.example": "plain HTTP",
		"drover.example:7420": "not valid", "https://me:hunter2@drover.example": "not valid", "https://drover.example?hunter2": "not valid",
	} {
		_, err := drover.NewClient(drover.Options{URL: url})
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%s: got %v, want %q", url, err, want)
		}
	}
	newClient(t, drover.Options{URL: "http://drover.example", AllowPlainHTTP: true})
}
