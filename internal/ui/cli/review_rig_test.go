package cli

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/version"
)

// A standIn is a daemon that gives each route's answers in turn, and then repeats
// the last. An answer is a value, a problem, or a function that returns one.
type standIn struct {
	*testing.T
	mu      sync.Mutex
	answers answers
	// bodies has the latest request to each route.
	bodies map[string]json.RawMessage
}

type answers map[string][]any

func newStandIn(t *testing.T, script answers) *standIn {
	d := &standIn{T: t, answers: script, bodies: map[string]json.RawMessage{}}
	server := httptest.NewServer(d)
	t.Cleanup(server.Close)
	t.Setenv("DROVER_HOME", t.TempDir())
	t.Setenv("DROVER_URL", server.URL)
	t.Setenv("DROVER_TOKEN", "made-up")
	return d
}

func (d *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	w.Header().Set(version.Header, version.String())
	route := r.Method + " " + r.URL.Path
	var body json.RawMessage
	_ = json.NewDecoder(r.Body).Decode(&body) // Not every request has one.
	d.bodies[route] = body

	var answer any = drover.Problem{Status: http.StatusNotFound, Code: drover.ProblemNotFound, Detail: "No such thing."}
	if left := d.answers[route]; len(left) > 0 {
		answer, d.answers[route] = left[0], left[min(1, len(left)-1):]
	}
	if produce, ok := answer.(func() any); ok {
		answer = produce()
	}
	if problem, ok := answer.(drover.Problem); ok {
		w.WriteHeader(problem.Status)
	}
	_ = json.NewEncoder(w).Encode(answer) // The command may have given up.
}

func (d *standIn) exits(want int, line string) (stdout, stderr string) {
	d.Helper()
	var out, progress bytes.Buffer
	if code := Main(strings.Fields(line), nil, &out, &progress); code != want {
		d.Fatalf("`%s` exits %d, want %d\n%s%s", line, code, want, &out, &progress)
	}
	return out.String(), progress.String()
}

func (d *standIn) body(route string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return string(d.bodies[route])
}

func decode[T any](t *testing.T, data string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(data), &value); err != nil {
		t.Fatalf("%v in %q", err, data)
	}
	return value
}

// hasInOrder fails unless text has each part after the one before.
func hasInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest, found := text, false
	for _, part := range parts {
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

const (
	startRoute  = "POST /v1/reviews"
	reviewRoute = "GET /v1/reviews/review-k3q7"
	stopRoute   = "POST /v1/reviews/review-k3q7/stop"
	resumeRoute = "POST /v1/reviews/review-k3q7/resume"
)

func reviewWith(verdict drover.Verdict, steps ...string) drover.Review {
	review := drover.Review{ID: "review-k3q7", Verdict: verdict, Target: "branch login against main", Rounds: 1}
	for _, step := range steps {
		review.Log = append(review.Log, drover.ReviewStep{Text: step})
	}
	return review
}
