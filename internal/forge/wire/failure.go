package wire

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/sys/text"
)

// A Kind says what can be done about a failure.
type Kind int

// The kinds of failure. Only the first two are tried again.
const (
	// Transient may pass, and the request may have taken effect.
	Transient Kind = iota
	Limited
	Unauthorized
	Forbidden
	// Missing is [forge.ErrMissing].
	Missing
	// Invalid is a refusal of what the request holds.
	Invalid
	// Refused is [forge.ErrRefused].
	Refused
	// Misdirected is an answer from something other than the API.
	Misdirected
	Incomplete
)

// A Failure is a request that gave no whole answer.
type Failure struct {
	Kind  Kind
	Cause string
	// Next, if set, replaces the server's next step for this kind.
	Next string
	// Wait is how long a rate limit lasts, if Told is set.
	Wait time.Duration
	Told bool
}

func (f *Failure) Error() string { return strings.TrimRight(text.Line(f.Cause, 300), ".") }

// Is matches the errors that callers of a forge tell apart.
func (f *Failure) Is(target error) bool {
	return f.Kind == Missing && target == forge.ErrMissing || f.Kind == Refused && target == forge.ErrRefused
}

// IsKind reports whether an error is a failure of a kind, final or not.
func IsKind(err error, kind Kind) bool {
	f, ok := errors.AsType[*Failure](err)
	return ok && f.Kind == kind
}

// FailureOf is the failure that an answer's status and headers tell of. said is the reason in its body.
func FailureOf(response *http.Response, said string, now time.Time) *Failure {
	f := &Failure{Cause: cmp.Or(said, "no reason given")}
	if response.StatusCode != http.StatusOK {
		f.Cause = fmt.Sprintf("HTTP %d, %s", response.StatusCode, f.Cause)
	}
	f.Wait, f.Told = toldWait(response.Header, now)
	f.Kind = kindOf(response.StatusCode, f.Told)
	return f
}

func kindOf(status int, toldToWait bool) Kind {
	switch {
	case status >= 500, status == http.StatusRequestTimeout:
		return Transient
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && toldToWait:
		return Limited
	case status == http.StatusUnauthorized:
		return Unauthorized
	case status == http.StatusForbidden:
		return Forbidden
	case status == http.StatusNotFound, status == http.StatusGone:
		return Missing
	case status == http.StatusUnprocessableEntity:
		return Invalid
	case status == http.StatusMethodNotAllowed, status == http.StatusConflict:
		return Refused
	default:
		return Incomplete
	}
}

// toldWait reads how long the server asks us to stay away. A reset is measured on its clock, as ours may be off.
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

// A finalError is a failure that is not to be tried again, as a sentence for a person.
type finalError struct {
	doing, next string
	last        *Failure
}

func (e *finalError) Error() string {
	return fmt.Sprintf("could not %s (%v): %s", e.doing, e.last, e.next)
}
func (e *finalError) Unwrap() error { return e.last }

// GiveUp returns the error "could not DOING (CAUSE): NEXT STEP", which no retry tries again.
func (s *Server) GiveUp(doing string, f *Failure) error {
	general := map[Kind]string{
		Transient:    "check the network and " + s.Name + "'s status, then try again",
		Limited:      "try again when the rate limit has passed",
		Unauthorized: "use a valid token",
		Forbidden:    "use a token that may do that",
		Missing:      "check the number, and that the token may see the repository",
		Misdirected:  "check the address of " + s.Name + "'s API",
	}
	return &finalError{doing, cmp.Or(f.Next, s.NextSteps[f.Kind], general[f.Kind], "look at it on "+s.Name+", then try again"), f}
}
