package forge

import (
	"slices"

	"github.com/drover-sh/drover"
)

// SumUp returns the state of some runs together. A failure counts before all else.
func SumUp(runs []Run) drover.Checks {
	for _, state := range []drover.Checks{drover.ChecksFailed, drover.ChecksPending, drover.ChecksPassed} {
		if slices.ContainsFunc(runs, func(run Run) bool { return run.State == state }) {
			return state
		}
	}
	return drover.ChecksNone
}
