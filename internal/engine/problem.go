package engine

import (
	"fmt"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/store"
)

func problem(code drover.ProblemCode, format string, args ...any) *drover.Problem {
	return &drover.Problem{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// invalid makes a rule's objection, which is a clause, the answer to a request.
func invalid(err error) error {
	if err == nil {
		return nil
	}
	clause := err.Error()
	if !strings.HasSuffix(clause, "?") {
		clause += "."
	}
	return problem(drover.ProblemInvalidRequest, "%s%s", strings.ToUpper(clause[:1]), clause[1:])
}

func errStore(err error) error {
	if store.IsFull(err) {
		return problem(drover.ProblemStoreUnavailable, "The disk that holds drover's store is full; free some space and try again.")
	}
	return problem(drover.ProblemStoreUnavailable, "drover cannot use its store (%v); check its disk and `drover doctor`, then try again.", err)
}
