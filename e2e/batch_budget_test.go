package e2e_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
)

// Each answer costs a cent, so the reviewer uses the batch up.
func TestAReviewThatItsBatchHaltedNamesACommandThatCarriesItOn(t *testing.T) {
	a := newTaskAuthor(t, cast{})
	m := a.message(0, "send", "--worktree", "--review", "--batch-max-cost", "0.02", addsABug)
	halted := a.reviewFrom(4, "wait", string(m.Review))
	assert.Equal(a, "drover resume "+string(m.Review)+" --batch-max-cost 0.04", halted.Remedy)
	a.exits(0, strings.Fields(strings.Replace(halted.Remedy, "0.04", "1", 1))[1:]...)
	a.exits(0, "wait", string(m.Review))
}
