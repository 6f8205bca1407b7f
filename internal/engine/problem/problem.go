// Package problem words the answers that callers get when drover refuses or fails a request.
// Each is a sentence that names the cause and the next step. A function named With… checks
// something, and returns nil if there is no problem with it.
package problem

import (
	"errors"
	"fmt"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/store"
)

// New returns a problem with a sentence of the caller's own.
func New(code drover.ProblemCode, format string, args ...any) *drover.Problem {
	return &drover.Problem{Code: code, Detail: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return New(drover.ProblemInvalidRequest, format, args...)
}

func conflict(format string, args ...any) error { return New(drover.ProblemConflict, format, args...) }

// Is reports whether an error is a problem with the given code.
func Is(err error, code drover.ProblemCode) bool {
	problem, ok := errors.AsType[*drover.Problem](err)
	return ok && problem.Code == code
}

// Invalid turns a rule's objection, which is a clause, into the answer to a bad request.
func Invalid(err error) error { return ofClause(drover.ProblemInvalidRequest, err) }

// Conflict is [Invalid] for a request that would be fine at another time.
func Conflict(err error) error { return ofClause(drover.ProblemConflict, err) }

func ofClause(code drover.ProblemCode, err error) error {
	if err == nil {
		return nil
	}
	clause := err.Error()
	if !strings.HasSuffix(clause, "?") && !strings.HasSuffix(clause, ".") {
		clause += "."
	}
	return New(code, "%s%s", strings.ToUpper(clause[:1]), clause[1:])
}

// Config is the answer to a request that needs a config file which is broken.
func Config(err error) error { return New(drover.ProblemInvalidConfig, "%v", err) }

// Store is the answer to a request that the store failed. It leaves nil and other problems as they
// are. Its own answer is always a new value, since one failed commit may be the error of many callers.
func Store(err error) error {
	switch known, worded := errors.AsType[*drover.Problem](err); {
	case err == nil || worded && known.Code != drover.ProblemStoreUnavailable:
		return err
	case errors.Is(err, store.ErrInDoubt):
		return ShuttingDown() // Any other answer might be untrue, and a client repeats this one.
	case store.IsAway(err):
		return awayError{New(drover.ProblemStoreUnavailable,
			"This host cannot reach the fleet's database; see its log, and try again once that is back.")}
	case worded:
		return new(*known)
	case store.IsFull(err):
		return New(drover.ProblemStoreUnavailable, "The disk that holds drover's store is full; free some space and try again.")
	}
	return New(drover.ProblemStoreUnavailable, "drover cannot use its store (%v); check its disk and `drover doctor`, then try again.", err)
}

// An awayError is a problem that is also a [store.ErrAway].
type awayError struct{ problem *drover.Problem }

func (e awayError) Error() string   { return e.problem.Detail }
func (e awayError) Unwrap() []error { return []error{e.problem, store.ErrAway} }

// ShuttingDown is the answer that makes a client try the next daemon.
func ShuttingDown() error {
	return New(drover.ProblemShuttingDown, "The daemon is shutting down; try again in a moment.")
}

// DrainOvertaken is the answer to a drain while something else stops the daemon.
func DrainOvertaken() error {
	return conflict("Something else stopped the daemon meanwhile, so this is called off; see `drover daemon status`.")
}

// NoAccount is for a name that is no account's.
func NoAccount(name string) error {
	return New(drover.ProblemNotFound, "No agent uses an account named %q; `drover status` lists the held ones.", name)
}

// WithContinueLimit checks a new limit for automatic continues, which may be nil.
func WithContinueLimit(limit *int) error {
	if limit != nil && (*limit < recovery.MinLimit || *limit > recovery.MaxLimit) {
		return invalid("The limit %d is out of range; use a whole number from %d to %d.", *limit, recovery.MinLimit, recovery.MaxLimit)
	}
	return nil
}

// BadCursor is for a place in the event stream that drover never gave out.
func BadCursor(cursor drover.Cursor) error {
	return invalid("%q is not an event's id; pass one as the stream gave it.", cursor)
}
