package e2e_test

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/discordapi"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestAWholeNight(t *testing.T) {
	a := authorOf(newUser(t))
	mat, key := a.doormat(), []byte("a key that signs the night's news")
	a.useScripted(quickContinues + fmt.Sprintf(`max_parallel = 3
		default_policy = "careful"
		policies.careful.rules = [{ action = "ask", command = "mkdir" }]
		notify.hook = { kind = "webhook", url = %q, secret = "whsec_%s", on = ["finished", "failed", "halted", "unknown"] }`,
		mat.URL, base64.StdEncoding.EncodeToString(key)))
	chat := a.useDiscord()

	// Three tasks take every slot and are in mid-turn at the kill, so the last is still queued.
	const midTurn = "!say working\n!hang"
	troubles := map[int]string{
		2: "!say That should do.\n!stop end_turn", // The check disagrees.
		5: "!limit 1s",
		7: midTurn, 8: midTurn, 9: midTurn,
		10: "!run mkdir approved && touch approved/yes",
	}
	evening := []string{"send", "--json", "--worktree", "--verify", "test -s result", "-f"}
	for n := 1; n <= 10; n++ {
		file := filepath.Join(a.Stage, fmt.Sprintf("task-%d.md", n))
		a.write(file, fmt.Sprintf("Task %d\n%s\n!run echo %[1]d >> result\n!say Done.", n, troubles[n]))
		evening = append(evening, file)
	}
	tasks := decode[[]drover.Message](a.exits(0, evening...))
	a.schedule("add", "chore", "--at", "1s", "--policy", "read-only", "Chore\n!say All tidy.")

	for _, task := range tasks[6:9] {
		a.sees(task.Session, `"text":"working"`)
	}
	assert.Equal(a, 0, strings.Count(strings.Join(a.received(), "\n"), "Task 10"))
	a.killDaemon()
	a.exits(0, "status")
	assert.Equal(a, "", chat.alerts.Await("mkdir approved").Press(discordapi.Owner, "Approve"))
	chat.alerts.Await("All tidy.")

	notified := map[drover.MessageID]drover.Notification{}
	for len(notified) < len(tasks)+1 {
		n := mat.next(key)
		assert.Equal(a, drover.NotifyFinished, n.Type)
		if earlier, repeat := notified[n.Message.ID]; repeat {
			assert.Equal(a, earlier.ID, n.ID) // The kill may repeat a delivery, but under the same id.
		}
		notified[n.Message.ID] = n
	}
	for i, task := range tasks {
		morning := a.message(0, "wait", string(task.ID))
		assert.Equal(a, morning.Branch, notified[task.ID].Message.Branch)
		assert.Equal(a, fmt.Sprint(i+1), a.Repo.Run("show", morning.Branch.Name+":result"))
		assert.Equal(a, 1, strings.Count(strings.Join(a.received(), "\n")+"\n", fmt.Sprintf("Task %d\n", i+1)))
		assert.Equal(a, troubles[i+1] == midTurn || i+1 == 5, morning.Continues == 1)
		assert.Equal(a, troubles[i+1] == troubles[2], a.eachEndedOnce(task.Session)[drover.OriginVerify] == 1)
	}
	assert.Equal(a, len(tasks), len(strings.Fields(a.Repo.Run("for-each-ref", "--format=%(refname)", "refs/heads/drover"))))
	assert.Contains(a, strings.Join(a.filesOf("drover/"+tasks[9].Session), " "), "approved/yes")
	assert.Equal(a, len(notified), len(decode[[]drover.Delivery](a.exits(0, "notify", "list", "--all", "--json"))))
}

// eachEndedOnce checks that of a session's messages, and counts them by origin.
func (u *user) eachEndedOnce(session string) map[drover.Origin]int {
	u.Helper()
	origins, outcomes, want := map[drover.Origin]int{}, map[drover.MessageID]int{}, map[drover.MessageID]int{}
	for line := range strings.Lines(u.exits(0, "log", session, "--json").stdout.String()) {
		var event drover.Event
		assert.NoError(u, json.Unmarshal([]byte(line), &event))
		if id := cmp.Or(event.Attempt, event.Message); event.Type == drover.EventAdmission {
			origins[event.Origin]++
			want[id] = 1
		} else if event.Type == drover.EventOutcome {
			outcomes[id]++
		}
	}
	assert.Equal(u, want, outcomes)
	return origins
}
