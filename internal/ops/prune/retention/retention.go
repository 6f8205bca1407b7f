// Package retention decides what pruning must spare. Each reason is a clause for
// a person, and is empty if nothing speaks for keeping.
package retention

import (
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// Needs has the sessions and the messages that something refers to, each with a reason.
type Needs struct {
	Sessions map[string]string
	Messages map[drover.MessageID]string
}

// NeedsOf gathers what these refer to. The messages are those that may yet run.
func NeedsOf(schedules []schedulerules.State, reviews []reviewrules.State, messages []*session.Message) Needs {
	needs := Needs{map[string]string{}, map[drover.MessageID]string{}}
	for _, s := range schedules {
		needs.Sessions[s.Work.Session] = fmt.Sprintf("schedule %s sends to it", s.Name)
		needs.Messages[s.Current.Message] = fmt.Sprintf("schedule %s has yet to finish with its run there", s.Name)
	}
	for _, r := range reviews {
		needs.Messages[r.Spec.After] = fmt.Sprintf("review %s is about its work", r.ID)
	}
	for _, m := range messages {
		if m.Outcome != drover.OutcomeCompleted && m.RetriedAs == "" {
			for _, id := range m.SentWith().Predecessors() {
				needs.Messages[id] = fmt.Sprintf("message %s comes after one of its own", m.ID)
			}
		}
	}
	delete(needs.Sessions, "")
	delete(needs.Messages, "")
	return needs
}

// WithTasks adds the tasks whose work has yet to land, and those that an open task comes after.
func (needs Needs) WithTasks(tasks []taskrules.State) Needs {
	for _, task := range tasks {
		for _, name := range task.After {
			if !task.State.Ended() {
				needs.Sessions[name] = fmt.Sprintf("task %s comes after it", task.Name)
			}
		}
	}
	for _, task := range tasks {
		switch {
		case task.Landing != nil || task.State.InHand() && !task.Dormant:
			needs.Sessions[task.Name] = "drover has yet to finish with its task"
		case task.Proposal != nil && task.Pull != nil && task.End == "":
			needs.Sessions[task.Name] = fmt.Sprintf("its pull request is open; `drover close %s` gives it up", task.Name)
		case task.State == drover.TaskReady:
			needs.Sessions[task.Name] = fmt.Sprintf("it is ready to land; `drover close %s` gives it up", task.Name)
		}
	}
	return needs
}

// Unsettled says why a session is not done with, however old it is.
func Unsettled(s session.State) string {
	switch {
	case s.Busy():
		return "it has open work"
	case s.Attached:
		return "it is open in the agent's own interface"
	case s.Paused():
		return fmt.Sprintf("it waits for a person; `drover close %s` gives it up", s.Name)
	}
	return ""
}
