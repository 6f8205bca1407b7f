package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/store"
)

// Problem is an answer to a request, in a sentence that names the cause and the next step.
func Problem(code drover.ProblemCode, format string, args ...any) *drover.Problem {
	return &drover.Problem{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Invalid makes a rule's objection, which is a clause, the answer to a request.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	clause := err.Error()
	if !strings.HasSuffix(clause, "?") && !strings.HasSuffix(clause, ".") {
		clause += "."
	}
	return Problem(drover.ProblemInvalidRequest, "%s%s", strings.ToUpper(clause[:1]), clause[1:])
}

// ErrStore is the answer to a request that the store failed.
func ErrStore(err error) error {
	switch {
	case IsElsewhere(err):
		return err
	case errors.Is(err, store.ErrInDoubt):
		return ErrShuttingDown() // Any other answer might be untrue, and a client repeats this one.
	case store.IsAway(err):
		return awayError{Problem(drover.ProblemStoreUnavailable,
			"This host cannot reach the fleet's database; see its log, and try again once that is back.")}
	}
	if store.IsFull(err) {
		return Problem(drover.ProblemStoreUnavailable, "The disk that holds drover's store is full; free some space and try again.")
	}
	return Problem(drover.ProblemStoreUnavailable, "drover cannot use its store (%v); check its disk and `drover doctor`, then try again.", err)
}

// An awayError is a problem that is also a [store.ErrAway].
type awayError struct{ problem *drover.Problem }

func (e awayError) Error() string   { return e.problem.Detail }
func (e awayError) Unwrap() []error { return []error{e.problem, store.ErrAway} }
