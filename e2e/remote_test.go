package e2e_test

import (
	"net"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// silentRemote returns the URL of a repository that takes connections and never answers.
func silentRemote(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return "git://" + listener.Addr().String() + "/app.git"
}

func TestARemoteThatNeverAnswersHoldsNothingUp(t *testing.T) {
	a := newWorker(t, "")
	url := silentRemote(t)
	a.Repo.Run("remote", "add", "origin", url)
	a.exits(0, "send", "--id", "push", "-s", "pusher", "--worktree", "--push", "!run touch work")
	fetchers := []string{"f1", "f2", "f3", "f4", "f5"}
	for _, name := range fetchers {
		a.exits(0, "send", "--id", name, "-s", name, "--repo", url, "one")
	}
	for _, name := range fetchers {
		a.sees(name, "Still fetching from "+url)
	}
	a.sees("pusher", "Still pushing to origin")
	assert.Contains(a, a.exits(0, "status").stdout.String(), "pushing to origin", "drover cancel push", "fetching from "+url)
	a.exits(0, "run", "--worktree", "!say There is a slot.")

	stopped := decode[drover.Message](a.exits(0, "cancel", "push", "--json"))
	assert.Equal(a, []any{drover.OutcomeStopped, false}, []any{stopped.Outcome, stopped.Branch.Pushed})
	assert.Equal(a, []string{"app.txt", "work"}, a.filesOf("drover/pusher"))
	assert.Equal(a, drover.SessionIdle, a.session("stop", "f1").State)
	for _, name := range fetchers {
		assert.Equal(a, drover.SessionClosed, a.session("close", name).State)
	}
}
