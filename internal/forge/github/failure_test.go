package github

import (
	"net/http"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/forge/wire"
)

func TestClassify(t *testing.T) {
	spent := http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"90"}, "Date": {"Thu, 01 Jan 1970 00:01:00 GMT"}}
	for _, c := range []struct {
		status int
		header http.Header
		body   string
		kind   wire.Kind
		wait   time.Duration
	}{
		{403, spent, `{}`, wire.Limited, 30 * time.Second},
		{200, spent, `{"errors": [{"type": "RATE_LIMIT"}]}`, wire.Limited, 30 * time.Second},
		{422, nil, `{"errors": [{"message": "was submitted too quickly"}]}`, wire.Limited, 0},
		{200, nil, `{"errors": [{"message": "Something went wrong while executing your query."}]}`, wire.Transient, 0},
		{200, nil, `{"errors": [{"type": "FORBIDDEN"}], "data": {}}`, wire.Forbidden, 0},
		{422, nil, `{"errors": ["Line could not be resolved"]}`, wire.Invalid, 0},
	} {
		got := classify(&http.Response{StatusCode: c.status, Header: c.header}, []byte(c.body), c.status == 200, time.Now())
		if got == nil || got.Kind != c.kind || got.Wait != c.wait {
			t.Errorf("%d %s: got %#v", c.status, c.body, got)
		}
	}
}
