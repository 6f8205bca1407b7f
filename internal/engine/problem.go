package engine

import (
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/store"
)

func problem(code drover.ProblemCode, format string, args ...any) *drover.Problem {
	return &drover.Problem{Code: code, Detail: fmt.Sprintf(format, args...)}
}

func errStore(err error) error {
	if store.IsFull(err) {
		return problem(drover.ProblemStoreUnavailable, "The disk that holds drover's store is full; free some space and try again.")
	}
	return problem(drover.ProblemStoreUnavailable, "drover cannot use its store (%v); check its disk and `drover doctor`, then try again.", err)
}
