package e2e_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestADefaultBudgetHaltsAndItsCommandCarriesTheWorkOn(t *testing.T) {
	u := newScriptedUser(t)
	const dear = "!usage 1 160\n!run touch made\n!say Done."
	halted := u.message(4, "run", "-a", "scripted", "-s", "dear", dear)
	command := decode[drover.Recap](u.exits(0, "report", "--json")).Needs[0].Command
	assert.Equal(u, "The message's default budget of $50.00 is spent ($160.00); raise it with `"+command+"`.", string(halted.StopDetail))
	assert.Equal(u, []any{command, false}, []any{u.session("status", "dear").Wait.Remedy, u.exists("made")})
	resumed := u.session(strings.Fields(command)[1:]...)
	assert.Equal(u, halted.ID, u.message(0, "wait", string(resumed.Current.ID)).ContinueOf)

	lifted := u.message(0, "run", "-a", "scripted", "--max-cost", "none", "--max-time", "none", dear)
	assert.Contains(u, u.exits(0, "show", string(lifted.ID)).stdout.String(), "no limit on cost", "no limit on time")
	u.refuses(2, []string{"run", "--max-tools", "-1", dear}, "above 0", "none lifts the limit")
}
