package e2e_test

import (
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestFleetUndoesOnTheSessionsHostForWhoMayApprove(t *testing.T) {
	f := newFleet(t)
	a, b := f.add("a", "", "--listen", "127.0.0.1:0").serve(), f.add("b", "").serve()
	f.write("notes.txt", "mine\n")
	id := string(a.sends(b, "s", "!run rm notes.txt", "--sandbox", "none").ID)
	a.exits(0, "wait", id)
	assert.Equal(f, []string{"drover undo " + id}, a.remedies())

	sender := a.elsewhere(a.daemon().URL, a.token("sender", "--scope", "read,send"))
	assert.Contains(f, sender.exits(0, "diff", id).stdout.String(), "\n-mine\n")
	assert.Contains(f, sender.exits(2, "undo", id).stderr.String(), "approve")
	a.elsewhere(a.daemon().URL, a.token("mate", "--scope", "read,approve", "--session", "s")).exits(0, "undo", id)
	assert.Equal(f, []any{"mine\n", []string(nil)}, []any{f.read("notes.txt"), b.remedies()})
}
