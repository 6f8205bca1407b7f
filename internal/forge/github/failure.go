package github

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/forge/wire"
)

// complaint is the body of an error in either API.
type complaint struct {
	Message string
	Errors  []detail
	Data    json.RawMessage
}

type detail struct{ Type, Message string }

// UnmarshalJSON accepts a bare string too, which is how REST explains a refused review.
func (d *detail) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &d.Message) == nil {
		return nil
	}
	type fields detail
	return json.Unmarshal(data, (*fields)(d))
}

// classify returns nil for a whole answer or a redirect.
func classify(response *http.Response, body []byte, isGraphQL bool, now time.Time) *wire.Failure {
	status := response.StatusCode
	if status/100 == 3 {
		return nil
	}
	var said complaint
	if err := json.Unmarshal(body, &said); status/100 == 2 {
		switch {
		case err != nil:
			return &wire.Failure{Kind: wire.Misdirected, Cause: "the answer is not the API's JSON"}
		case !isGraphQL:
			return nil
		case len(said.Errors) == 0 && isObject(said.Data):
			return nil
		}
	}
	var first detail
	if len(said.Errors) > 0 {
		first = said.Errors[0]
	}
	f := wire.FailureOf(response, cmp.Or(first.Message, said.Message), now)
	says := func(words string) bool { return strings.Contains(strings.ToLower(f.Cause), words) }
	switch {
	case f.Kind == wire.Transient:
	case strings.HasPrefix(first.Type, "RATE_LIMIT"), says("rate limit"), says("submitted too quickly"):
		f.Kind = wire.Limited
	case first.Type == "FORBIDDEN", first.Type == "INSUFFICIENT_SCOPES":
		f.Kind = wire.Forbidden
	case first.Type == "NOT_FOUND":
		f.Kind = wire.Missing
	case says("one pending review"):
		f.Kind, f.Next = wire.Refused, "submit or discard your pending review on GitHub, then try again"
	// GraphQL reports its own timeouts and crashes with status 200.
	case first.Type == "INTERNAL", first.Type == "SERVICE_UNAVAILABLE", f.Kind == wire.Incomplete && says("something went wrong"):
		f.Kind = wire.Transient
	}
	return f
}

func isObject(data json.RawMessage) bool { return len(data) > 0 && data[0] == '{' }
