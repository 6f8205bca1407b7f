package github

import (
	"net/http"
	"slices"
	"testing"
	"time"
)

func TestClassify(t *testing.T) {
	spent := http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"90"}, "Date": {"Thu, 01 Jan 1970 00:01:00 GMT"}}
	for _, c := range []struct {
		status int
		header http.Header
		body   string
		kind   failureKind
		wait   time.Duration
	}{
		{403, spent, `{}`, limited, 30 * time.Second},
		{200, spent, `{"errors": [{"type": "RATE_LIMIT"}]}`, limited, 30 * time.Second},
		{422, nil, `{"errors": [{"message": "was submitted too quickly"}]}`, limited, 0},
		{200, nil, `{"errors": [{"message": "Something went wrong while executing your query."}]}`, transient, 0},
		{200, nil, `{"errors": [{"type": "FORBIDDEN"}], "data": {}}`, forbidden, 0},
		{422, nil, `{"errors": ["Line could not be resolved"]}`, invalid, 0},
	} {
		got := classify(&http.Response{StatusCode: c.status, Header: c.header}, []byte(c.body), c.status == 200, time.Now())
		if got == nil || got.kind != c.kind || got.wait != c.wait {
			t.Errorf("%d %s: got %#v", c.status, c.body, got)
		}
	}
}

func TestBackoff(t *testing.T) {
	for _, c := range []struct {
		failure failure
		seconds []time.Duration
	}{
		{failure{kind: transient}, []time.Duration{1, 2, 4, 8, 16, 32, 64, 64, 64}},
		{failure{kind: limited}, []time.Duration{60, 120, 240, 480, 960, 1920}},
		{failure{kind: limited, told: true, wait: time.Hour}, []time.Duration{3601}},
	} {
		pauses := backoff{first: time.Second}
		var got []time.Duration
		for pause, again := pauses.after(&c.failure); again; pause, again = pauses.after(&c.failure) {
			got = append(got, pause/time.Second)
		}
		if !slices.Equal(got, c.seconds) {
			t.Errorf("%#v: got %d", c.failure, got)
		}
	}
}
