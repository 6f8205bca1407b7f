package issuerules

import (
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestOnlyATrustedCommentAfterANoticeCarriesATaskOn(t *testing.T) {
	s, task := State{Phase: Watching}, drover.Task{State: drover.TaskQuestion, LastWords: "Which?", Message: "m"}
	answers := func(s State, task drover.Task, after ...forge.Comment) (ids string) {
		told := posted(s.Notice(task).Marker)
		told.Own = true
		for _, c := range s.Answers(s.Notice(task), append([]forge.Comment{{ID: "0", CanWrite: true}, told}, after...)) {
			ids += c.ID
		}
		return ids
	}
	writer, byHand := forge.Comment{ID: "1", CanWrite: true}, forge.Comment{ID: "2", Own: true, Body: "> " + forge.Hidden("notice") + "\n\nBlue."}
	assert.Equal(t, "", answers(s, task, forge.Comment{ID: "stranger"}, forge.Comment{ID: "CI", Own: true, Bot: true}, posted("another drover's")))
	assert.Equal(t, "012", answers(s, task, writer, forge.Comment{ID: "stranger"}, byHand))
	assert.Equal(t, "2", answers(s.Hear([]forge.Comment{{ID: "0"}, writer}), task, writer, byHand))
	assert.Equal(t, "", answers(s.Hear([]forge.Comment{writer}), task, writer))
	for state, want := range map[drover.TaskState]string{
		drover.TaskEmpty: "01", drover.TaskFailed: "01", drover.TaskRed: "01", drover.TaskFindings: "01", drover.TaskConflict: "01",
		drover.TaskQuestion: "", drover.TaskHalted: "", drover.TaskStopped: "", drover.TaskWorking: "", drover.TaskReady: "", drover.TaskOpen: "",
	} {
		if got := answers(s, drover.Task{State: state}, writer); got != want {
			t.Errorf("%s: got %q", state, got)
		}
	}
}

func TestEachRestIsToldOnce(t *testing.T) {
	s, task := State{Phase: Watching}, drover.Task{State: drover.TaskQuestion, Message: "m"}
	for _, change := range []func(){func() {}, func() { task.LastWords = "Which?" }, func() { task.Message = "n" }, func() { task.State = drover.TaskHalted }} {
		change()
		assert.Equal(t, true, s.Owes(task))
		s.Told = s.Notice(task).Marker
		assert.Equal(t, false, s.Owes(task))
	}
	assert.Equal(t, false, s.Owes(drover.Task{State: drover.TaskStopped}))
}

func TestWhatWithdrawsAnIssue(t *testing.T) {
	labelled := State{Label: "bug", Labelling: "1"}
	sight := func(labelling string, labels ...string) Sight {
		return Sight{Issue: forge.Issue{Open: true, Labels: labels}, Labelling: forge.Labelling{ID: labelling}}
	}
	assert.Equal(t, []End{"", "", Unlabelled, Unlabelled, "", Closed}, []End{
		labelled.Withdrawn(sight("1", "BUG")), labelled.Withdrawn(sight("", "bug")), labelled.Withdrawn(sight("2", "bug")),
		labelled.Withdrawn(sight("", "other")), State{}.Withdrawn(sight("")), State{}.Withdrawn(Sight{}),
	})
}
