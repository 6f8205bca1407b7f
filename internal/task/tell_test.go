package task_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/render"
	"github.com/drover-sh/drover/internal/sys/assert"
)

const targets = `
notify.all = { kind = "command", command = ["true"] }
notify.ends = { kind = "command", command = ["true"], on = ["failed"] }
`

func (p *person) heard(target string) (titles []string, all []drover.Notification) {
	for _, delivery := range assert.Must(p.Client.Notifications(p.Context(), true)) {
		if n := delivery.Notification; delivery.Target == target {
			titles, all = append(titles, string(n.Type)+": "+n.Title), append(all, n)
		}
	}
	return titles, all
}

func (p *person) report() (drover.Recap, string) {
	recap := assert.Must(p.Client.Report(p.Context(), time.Time{}))
	return recap, render.RecapMarkdown(recap, time.UTC)
}

func TestATaskNotifiesOnceEachTimeThatItComesToRest(t *testing.T) {
	p := newPerson(t, targets)
	p.ready("one", "echo 1 > one.txt\n!usage 100 0.25")
	p.ready("one", "echo 2 > one.txt\n!usage 100 0.25")
	p.send("red", "echo broken > red.txt")
	p.await("red", drover.TaskRed)
	p.send("idle", "true")
	p.await("idle", drover.TaskEmpty)
	p.send("night", "echo 1 > night.txt", func(r *drover.Request) { r.Land = drover.LandMerge })
	p.await("night", drover.TaskLanded)
	p.land(drover.LandRequest{})
	p.await("one", drover.TaskLanded)

	titles, all := p.heard("all")
	assert.Equal(p, []string{
		"finished: one is ready", "finished: one is ready", "failed: red fails its check", "finished: idle changed nothing", "finished: night landed",
	}, titles)
	assert.Contains(p, all[1].Text, "Task: Do one", "checked", "$0.50", "> Done.")
	assert.Equal(p, []any{"drover land one", all[1].Task.Message}, []any{all[1].Next, all[1].Message.ID})
	titles, _ = p.heard("ends")
	assert.Equal(p, []string{"failed: red fails its check"}, titles)
}

func TestATasksNotificationHasNoSecretOfItsSender(t *testing.T) {
	const secret = "made-up-0123456789abcdef"
	p := newPerson(t, targets)
	p.Send(drover.Request{
		Session: "leak", Prompt: "Use " + secret + "\n!say Should I use " + secret + "?",
		Caller: &drover.Caller{Dir: p.Box.Work, Env: []string{"PATH=/usr/bin:/bin", "HOME=" + p.Box.Work, "MY_TOKEN=" + secret}},
	})
	p.await("leak", drover.TaskQuestion)
	_, all := p.heard("all")
	assert.Contains(p, all[0].Text, "Task: Use [$MY_TOKEN]", "> Should I use [$MY_TOKEN]?")
	assert.Equal(p, false, strings.Contains(string(assert.Must(json.Marshal(all))), secret))
}

func TestTheReportHasOneEntryForATask(t *testing.T) {
	p := newPerson(t, "")
	p.ready("good", "echo 1 > good.txt")
	p.send("red", "echo broken > red.txt")
	p.await("red", drover.TaskRed)
	p.Send(drover.Request{Session: "asks", Prompt: "Choose\n!say A or B?"})
	p.await("asks", drover.TaskQuestion)

	recap, text := p.report()
	assert.Equal(p, []any{2, 3}, []any{len(recap.Needs), len(recap.Tasks)})
	assert.Contains(p, text, "3 tasks: 1 question, 1 ready, 1 red", "A or B?", "checked", "drover land --ready", "drover send -s red")
	for _, name := range []string{"`good`", "`red`", "`asks`"} {
		assert.Equal(p, 1, strings.Count(text, name))
	}
	assert.Equal(p, 3, len(assert.Must(p.Client.Status(p.Context(), false)).Tasks))

	assert.Must(p.Client.Dismiss(p.Context(), "red"))
	assert.Must(p.Client.Dismiss(p.Context(), "asks"))
	tree := p.repo.At(p.worktreeOf("good"))
	tree.Write("good.txt", "broken\n")
	tree.Commit("Break it")
	recap, text = p.report()
	assert.Equal(p, false, slices.ContainsFunc(recap.Needs, func(need drover.Need) bool { return need.Session != "good" }))
	for _, stale := range []string{"· checked", "check passed", "ready"} {
		assert.Equal(p, false, strings.Contains(text, stale))
	}
}
