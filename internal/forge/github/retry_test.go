package github_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/drover-sh/drover/e2e/githubapi"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/github"
)

func always(fault githubapi.Fault) githubapi.Plan {
	return func(githubapi.Call) githubapi.Fault { return fault }
}

// readers has one call for each API.
func readers() map[string]func(context.Context, *github.Client) error {
	return map[string]func(context.Context, *github.Client) error{
		"REST":    func(ctx context.Context, c *github.Client) error { _, err := c.Pull(ctx); return err },
		"GraphQL": func(ctx context.Context, c *github.Client) error { _, err := c.Threads(ctx); return err },
	}
}

func TestWaitsAsTold(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	const told = 40 * time.Minute
	r.LimitsLast(told)
	for fault, want := range map[githubapi.Fault]time.Duration{
		githubapi.PrimaryLimit: told + time.Second, githubapi.SecondaryLimit: told + time.Second,
		githubapi.TooManyRequests: told + time.Second, githubapi.UntoldLimit: time.Minute, githubapi.ErrorBefore: time.Second,
	} {
		for api, read := range readers() {
			r.Inject(githubapi.Script(fault))
			ctx, cancel := context.WithCancel(t.Context())
			began := time.Now()
			err := read(ctx, r.newClient(forge.Options{OnWait: func(until time.Time, _ string) {
				if decided := until.Add(-want); decided.Before(began) || decided.After(time.Now()) {
					t.Errorf("%s in %s: waits %v, want %v", fault, api, until.Sub(began), want)
				}
				cancel()
			}}))
			if !errors.Is(err, context.Canceled) {
				t.Errorf("%s in %s: got %v, want a wait", fault, api, err)
			}
		}
	}
}

func TestGivesUp(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	r.LimitsLast(2 * time.Hour)
	for _, c := range []struct {
		fault githubapi.Fault
		calls int
		want  string
	}{
		{githubapi.ErrorBefore, 10, "(HTTP 503, Service Unavailable): check the network"},
		{githubapi.CutAfter, 10, "check the network"},
		{githubapi.PrimaryLimit, 1, "when the rate limit has passed"},
		{githubapi.Forbidden, 1, "use a token that may"},
	} {
		r.Inject(always(c.fault))
		for api, read := range readers() {
			before := len(r.Calls())
			wantError(t, read(t.Context(), r.client), "acme/widgets#1", c.want)
			if got := len(r.Calls()) - before; got != c.calls {
				t.Errorf("%s in %s: %d calls, want %d", c.fault, api, got, c.calls)
			}
		}
	}
}

func TestAPartialAnswerVerifiesNothing(t *testing.T) {
	r := start(t, githubapi.Proposal{Draft: true})
	id := r.thread(1, writer)
	r.Inject(always(githubapi.Partial))
	ctx := t.Context()
	for _, err := range []error{
		readers()["GraphQL"](ctx, r.client), r.client.PostReview(ctx, r.review("review")),
		r.client.Reply(ctx, id, "reply", "Fixed"), r.client.Resolve(ctx, id), r.client.MarkReady(ctx),
	} {
		wantError(t, err, "could not be loaded")
	}
	if got := len(r.Calls()); got != r.count(githubapi.Query) {
		t.Errorf("something was written unseen: %v", r.Calls())
	}
}

func TestWrongTokenAndNumber(t *testing.T) {
	r := start(t, githubapi.Proposal{})
	for _, read := range readers() {
		wantError(t, read(t.Context(), newClient(t, r.place, "expired", 1, forge.Options{})), "set GH_ENTERPRISE_TOKEN")
		wantError(t, read(t.Context(), newClient(t, r.place, githubapi.Token, 2, forge.Options{})), "#2", "check the number")
	}
	wantError(t, r.client.Resolve(t.Context(), "PRRT_gone"), "PRRT_gone")
}

func clientOf(t *testing.T, handler http.HandlerFunc) *github.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	place := forge.Place{Owner: "acme", Name: "widgets", APIURL: server.URL}
	return newClient(t, place, "token", 1, forge.Options{FirstDelay: time.Microsecond})
}

func TestAnAnswerThatIsNotTheAPIs(t *testing.T) {
	const threads = `{"data": {"repository": {"pullRequest": {"reviewThreads": `
	for _, body := range []string{
		"", "<html>Sign in</html>", "{}", `{"data": null}`, `{"data": {"repository": null}}`,
		threads + `null}}}}`,
		threads + `{"nodes": null, "pageInfo": {"hasNextPage": false}}}}}}`,
		threads + `{"nodes": [null], "pageInfo": {"hasNextPage": false}}}}}}`,
		threads + `{"nodes": [], "pageInfo": {"hasNextPage": true, "endCursor": "stuck"}}}}}}`,
	} {
		client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(body)) })
		for api, read := range readers() {
			if read(t.Context(), client) == nil {
				t.Errorf("%s took %q", api, body)
			}
		}
	}
}

func TestTheTokenFollowsNoRedirectToAnotherServer(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer other.Close()
	client := clientOf(t, http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP)
	for _, read := range readers() {
		wantError(t, read(t.Context(), client), "redirects to "+other.URL)
	}
}
