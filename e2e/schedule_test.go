package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc/proctest"
)

// newPlanner has the binary without the race detector, since the service's own tests have that.
func newPlanner(t *testing.T) *user {
	u := newScriptedUser(t)
	u.program = plainBinary()
	return u
}

func (u *user) schedule(args ...string) drover.Schedule {
	u.Helper()
	return decode[drover.Schedule](u.exits(0, append([]string{"schedule", "--json"}, args...)...))
}

// awaitSchedule watches through the Go client, which costs less than a command.
func (u *user) awaitSchedule(name, what string, happened func(drover.Schedule) bool) (s drover.Schedule) {
	u.Helper()
	client, err := drover.NewClient(drover.Options{Home: u.home})
	assert.NoError(u, err)
	defer client.Close()
	u.eventually(patience, what, func() bool {
		s, err = client.Schedule(u.Context(), name)
		assert.NoError(u, err)
		return happened(s)
	})
	return s
}

func TestAScheduleFiresOnceThoughTheDaemonIsKilled(t *testing.T) {
	t.Parallel()
	for _, point := range crashPoints(drover.EventAdmission) {
		t.Run(point, func(t *testing.T) { newPlanner(t).firesOnceDespite(point) })
	}
}

// firesOnceDespite also checks that the run has the flags and the environment of the add.
func (u *user) firesOnceDespite(crashPoint string) {
	self, err := os.Executable()
	assert.NoError(u, err)
	doomed := u.command()
	doomed.Path, doomed.Env = self, append(doomed.Env, proctest.Variable(), crashVariable+"="+crashPoint)
	doomed.begin()
	u.eventually(patience, "the daemon runs", func() bool { return u.daemon().Running })

	plainEnv := u.env
	u.env = append([]string{"SECRET=hunter-two"}, plainEnv...)
	u.write("task.md", "chore\n!run echo $SECRET > seen\n!await go\n!say done")
	added := u.schedule("add", "once", "--at", "200ms", "-a", "scripted", "--policy", "open", "--model", "m", "--max-tools", "7", "-f", "task.md")
	u.env = plainEnv
	assert.NoError(u, os.Remove(u.path("task.md")))
	doomed.ends(-1)
	u.exits(0, "schedule", "list")

	run := u.awaitSchedule("once", "the run", func(s drover.Schedule) bool { return s.Current != nil }).Current
	assert.Equal(u, *added.At, run.Slot)
	u.write("go", "")
	message := u.message(0, "wait", string(run.Message))
	assert.Equal(u, []any{drover.OriginSchedule, "once", drover.Actor("schedule:once"), "open", drover.OptionalText("m")},
		[]any{message.Origin, message.Schedule, message.Sender, message.Policy, message.Model})
	assert.Equal(u, int64(7), message.Budget.ToolCalls)
	assert.Equal(u, "hunter-two\n", u.read("seen"))
	assert.Equal(u, []string{"chore"}, u.received())

	u.eventually(patience, "the one-off and its environment are removed", func() bool {
		files, err := os.ReadDir(filepath.Join(u.home, "schedules"))
		return err == nil && len(files) == 0
	})
	assert.Contains(u, u.exits(0, "schedule", "list").stdout.String(), "no schedules")
	for _, name := range []string{"drover.db", "drover.db-wal", "daemon.log"} {
		assert.Equal(u, false, strings.Contains(u.read(filepath.Join(u.home, name)), "hunter-two"))
	}
}

func TestAScheduleThatKeepsFailingPausesButNotItsSession(t *testing.T) {
	u := newPlanner(t)
	u.schedule("add", "flaky", "--every", "1s", "-a", "scripted", "-s", "s", "work\n!stop refusal")
	paused := u.awaitSchedule("flaky", "the pause", func(s drover.Schedule) bool { return s.Paused })
	assert.Equal(u, []int{3, 3}, []int{paused.Failures, len(u.received())})
	assert.Contains(u, u.exits(0, "schedule", "list").stdout.String(), "paused", "failed", "drover schedule resume flaky")
	assert.Equal(u, drover.DispositionRun, u.message(0, "send", "-s", "s", "hello").Disposition)
	assert.Equal(u, false, u.schedule("resume", "flaky").Paused)
}

func TestARunThatMissesItsDeadlineLeavesItsSessionToTheNext(t *testing.T) {
	u := newPlanner(t)
	u.useScripted(fmt.Sprintf(`notify.n = { kind = "command", command = ["sh", "-c", "cat > %s; mv %[1]s %[1]s.json"], on = ["halted"] }`, u.path("told")))
	u.schedule("add", "slow", "--at", "1s", "--deadline", "3s", "-a", "scripted", "-s", "s", "work\n!hang")
	u.awaitFile("told.json")
	var told drover.Notification
	assert.NoError(u, json.Unmarshal([]byte(u.read("told.json")), &told))
	assert.Equal(u, []any{"drover retry " + string(told.Message.ID), false}, []any{told.Next, strings.Contains(told.Text, "resume")})
	assert.Equal(u, drover.DispositionRun, u.message(0, "send", "-s", "s", "hello").Disposition)
}

func TestAScheduledRunIsReviewed(t *testing.T) {
	a := newAuthor(t, cast{})
	a.Repo.CommitFile("app.txt", "one\n")
	a.schedule("add", "later", "--at", "100ms", "--review", "gate task; echo more >> app.txt; echo Done.")
	run := a.awaitSchedule("later", "the run", func(s drover.Schedule) bool { return s.Current != nil }).Current
	a.OpenGate("task")
	message := a.message(0, "show", string(run.Message))
	review := decode[drover.Review](a.exits(0, "wait", string(message.Review), "--json"))
	assert.Equal(a, drover.VerdictClean, review.Verdict)
	assert.Contains(a, a.read(filepath.Join(a.Stage, "asked")), "reviewer")
}

func TestScheduleCommands(t *testing.T) {
	u := newPlanner(t)
	u.env = append(u.env, "TZ=Asia/Tokyo")
	add := []string{"schedule", "add", "deps", "--cron", "30 2 * * *", "--deadline", "7am", "-a", "scripted", "update"}
	assert.Contains(u, u.exits(0, add...).stdout.String(), "Asia/Tokyo", "02:30:00 JST", "07:00:00 JST")
	u.exits(0, add...)
	assert.Equal(u, 0, len(u.schedule("pause", "deps").Next))
	assert.Equal(u, 3, len(u.schedule("resume", "deps").Next))

	for cause, args := range map[string][]string{
		"never fires":              {"x", "p", "--cron", "0 0 30 2 *"},
		"above maximum (59)":       {"x", "p", "--cron", "60 * * * *"},
		"not a known time zone":    {"x", "p", "--every", "1h", "--tz", "Mars/Olympus"},
		"is in the past":           {"x", "p", "--at", "2020-01-05 9:00"},
		"leave out --id":           {"x", "p", "--every", "1h", "--id", "i"},
		"for each -f":              {"x", "--every", "1h", "-f", "a", "-f", "b"},
		"nobody":                   {"x", "p", "--every", "1h", "-a", "nobody"},
		"no-such-folder":           {"x", "p", "--every", "1h", "-C", "no-such-folder"},
		"lax":                      {"x", "p", "--every", "1h", "--policy", "lax"},
		"empty":                    {"x", " ", "--every", "1h"},
		"git":                      {"x", "p", "--every", "1h", "--review"},
		"name \"a/b\" is not":      {"a/b", "p", "--every", "1h"},
		"already another schedule": {"deps", "p", "--every", "1h"},
	} {
		assert.Contains(u, u.exits(2, append([]string{"schedule", "add", "-a", "scripted"}, args...)...).stderr.String(), cause)
	}
	u.schedule("remove", "deps")
	assert.Contains(u, u.exits(2, "schedule", "pause", "deps").stderr.String(), "no schedule")
	assert.Equal(u, "[]\n", u.exits(0, "schedule", "list", "--json").stdout.String())
}
