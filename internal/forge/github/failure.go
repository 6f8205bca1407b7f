package github

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/sys/text"
)

type failureKind int

const (
	// transient may pass, and the request may have taken effect.
	transient failureKind = iota
	limited
	unauthorized
	forbidden
	missing
	// invalid is a refusal of what the request holds.
	invalid
	// draftInTheWay is GitHub's refusal to post for someone who has begun a review by hand.
	draftInTheWay
	// misdirected is an answer from something other than the API.
	misdirected
	incomplete
)

// A failure is a request that gave no whole answer.
type failure struct {
	kind  failureKind
	cause string
	// wait is how long a rate limit lasts, if told is set.
	wait time.Duration
	told bool
	// tokenVariable is where the token for its server goes.
	tokenVariable string
}

func (f *failure) Error() string { return strings.TrimRight(text.Line(f.cause, 300), ".") }

func (f *failure) nextStep() string {
	steps := map[failureKind]string{
		transient:     "check the network and GitHub's status, then try again",
		limited:       "try again when the rate limit has passed",
		unauthorized:  "set " + f.tokenVariable + " to a valid token, or run `gh auth login`",
		forbidden:     "use a token that may read the repository's checks and write to its pull requests",
		missing:       "check the number, and that the token may see the repository",
		draftInTheWay: "submit or discard your pending review on GitHub, then try again",
		misdirected:   "check the address of GitHub's API",
	}
	return cmp.Or(steps[f.kind], "look at the pull request on GitHub, then try again")
}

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
func classify(response *http.Response, body []byte, isGraphQL bool, now time.Time) *failure {
	status := response.StatusCode
	if status/100 == 3 {
		return nil
	}
	var said complaint
	if err := json.Unmarshal(body, &said); status/100 == 2 {
		switch {
		case err != nil:
			return &failure{kind: misdirected, cause: "the answer is not the API's JSON"}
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
	f := &failure{cause: cmp.Or(first.Message, said.Message, "no reason given")}
	if status != http.StatusOK {
		f.cause = fmt.Sprintf("HTTP %d, %s", status, f.cause)
	}
	f.wait, f.told = toldWait(response.Header, now)
	f.kind = kindOf(status, first.Type, strings.ToLower(f.cause), f.told)
	return f
}

func isObject(data json.RawMessage) bool { return len(data) > 0 && data[0] == '{' }

func kindOf(status int, graphQLType, cause string, toldToWait bool) failureKind {
	says := func(words string) bool { return strings.Contains(cause, words) }
	switch {
	case status >= 500, status == http.StatusRequestTimeout:
		return transient
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && toldToWait,
		strings.HasPrefix(graphQLType, "RATE_LIMIT"), says("rate limit"), says("submitted too quickly"):
		return limited
	case status == http.StatusUnauthorized:
		return unauthorized
	case status == http.StatusForbidden, graphQLType == "FORBIDDEN", graphQLType == "INSUFFICIENT_SCOPES":
		return forbidden
	case status == http.StatusNotFound, graphQLType == "NOT_FOUND":
		return missing
	case says("one pending review"):
		return draftInTheWay
	case status == http.StatusUnprocessableEntity:
		return invalid
	// GraphQL reports its own timeouts and crashes with status 200.
	case graphQLType == "INTERNAL", graphQLType == "SERVICE_UNAVAILABLE", says("something went wrong"):
		return transient
	default:
		return incomplete
	}
}

// toldWait reads how long GitHub asks us to stay away. A reset is measured on GitHub's clock, as ours may be off.
func toldWait(header http.Header, now time.Time) (time.Duration, bool) {
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	if err != nil || header.Get("X-Ratelimit-Remaining") != "0" {
		return 0, false
	}
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		now = date
	}
	return time.Unix(reset, 0).Sub(now), true
}
