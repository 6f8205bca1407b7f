package notice_test

import (
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/notify/notice"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func resting(task drover.Task, outcome drover.Outcome, verdict drover.Verdict) notice.Facts {
	f := about(drover.Event{Type: drover.EventTask, Task: &task}, func(m *drover.Message) { m.Outcome, m.Branch = outcome, &drover.Branch{Head: "h"} })
	f.Review.Verdict = verdict
	return f
}

func TestATaskIsToldUnderTheFirstTypeThatATargetAsksFor(t *testing.T) {
	type types = []drover.NotificationType
	ready := resting(drover.Task{State: drover.TaskReady}, drover.OutcomeCompleted, drover.VerdictClean)
	findings := resting(drover.Task{State: drover.TaskFindings}, drover.OutcomeCompleted, drover.VerdictHalted)
	neverRan := resting(drover.Task{State: drover.TaskFailed}, drover.OutcomeRejected, "")
	neverRan.Message.Branch = nil
	itsReview := reviewed(drover.VerdictClean, "")
	itsReview.Review.Task = "fix-ci"
	for name, c := range map[string]struct {
		facts notice.Facts
		on    types
		want  drover.NotificationType
	}{
		"ready":                  {ready, notice.Types(), "finished"},
		"ready, for reviews":     {ready, types{"review"}, "review"},
		"ready, for failures":    {ready, types{"failed"}, ""},
		"findings":               {findings, notice.Types(), "review"},
		"findings, for finished": {findings, types{"finished"}, "finished"},
		"unknown":                {resting(drover.Task{State: drover.TaskFailed}, drover.OutcomeUnknown, ""), notice.Types(), "unknown"},
		"blocked":                {resting(drover.Task{State: drover.TaskLanding, Blocked: true}, drover.OutcomeCompleted, ""), notice.Types(), "paused"},
		"on its way":             {resting(drover.Task{State: drover.TaskLanding}, drover.OutcomeCompleted, ""), notice.Types(), ""},
		"at an approval":         {resting(drover.Task{State: drover.TaskQuestion}, "", ""), notice.Types(), ""},
		"told by its message":    {neverRan, notice.Types(), ""},
		"its review":             {itsReview, notice.Types(), ""},
	} {
		t.Run(name, func(t *testing.T) {
			n, due := notice.ForTarget(c.facts, c.on, time.Hour)
			if assert.Equal(t, c.want != "", due); due {
				assert.Equal(t, c.want, n.Type)
			}
		})
	}
}

func TestTasksThatAPersonCannotLandForOneCauseAreToldOnce(t *testing.T) {
	id := func(name, cause string) drover.NotificationID {
		f := resting(drover.Task{Name: name, State: drover.TaskReady, Declined: true, Detail: cause}, drover.OutcomeCompleted, "")
		f.Event.Session, f.Event.Origin = name, drover.OriginPerson
		n, due := notice.For(f, time.Hour)
		assert.Equal(t, true, due)
		return n.ID
	}
	assert.Equal(t, []bool{true, false}, []bool{id("a", "red") == id("b", "red"), id("a", "red") == id("b", "full")})
}
