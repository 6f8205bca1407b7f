package github

import (
	"cmp"
	"encoding/json"
	"errors"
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

type detail struct{ Type, Message, Field, Code string }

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
		case !isGraphQL && json.Valid(body):
			return nil
		case err != nil:
			return &wire.Failure{Kind: wire.Misdirected, Cause: "the answer is not the API's JSON"}
		case len(said.Errors) == 0 && isObject(said.Data):
			return nil
		}
	}
	var first detail
	if len(said.Errors) > 0 {
		first = said.Errors[0]
	}
	if first.Message == "" && first.Field != "" {
		first.Message = "the " + first.Field + " is " + first.Code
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
	case says("draft pull requests are not supported"):
		f.Kind, f.Next = wire.Refused, "open it without --draft"
	case says("actions is not permitted to create"):
		f.Kind, f.Next = wire.Refused, "allow that in the repository's settings for Actions, or use another token"
	// These tell of another write at the same moment, whose effect the next try sees.
	case says("a pull request already exists"), says("merge already in progress"), says("base branch was modified"):
		f.Kind = wire.Transient
	// GraphQL reports its own timeouts and crashes with status 200.
	case first.Type == "INTERNAL", first.Type == "SERVICE_UNAVAILABLE", f.Kind == wire.Incomplete && says("something went wrong"):
		f.Kind = wire.Transient
	}
	return f
}

// advise gives a failure of one kind a next step of its own.
func advise(err error, kind wire.Kind, next string) error {
	if f, ok := errors.AsType[*wire.Failure](err); ok && f.Kind == kind {
		f.Next = next
	}
	return err
}

func isObject(data json.RawMessage) bool { return len(data) > 0 && data[0] == '{' }
