package taskrules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/text"
)

// A Parent is what a subtask goes by. It lands only while its parent Waits, since the parent's work is then committed.
type Parent struct{ Busy, Waits, Ended bool }

// ParentOf sums up a parent's session and its record.
func ParentOf(state session.State, task State) Parent {
	return Parent{Busy: state.Busy() && !state.Paused(), Waits: state.AwaitsSubtasks(), Ended: state.Closed || task.End != ""}
}

// A Subtask is what its parent goes by.
type Subtask struct {
	State
	Session session.State
	// Answer is its agent's last. Only a report needs it.
	Answer string
}

// rests reports whether a subtask can get no further by itself. An approval and an obstacle wait for the person.
func (s Subtask) rests(all Tasks) bool {
	if all.Stranded(s.State) && !s.Blocked {
		return true
	}
	observed := s.Name != "" && s.Seen == s.Session.LastMessage
	return observed && (!s.Session.Busy() || s.Session.Paused()) && !s.Task.State.InHand() && (s.Due == "" || s.End != "")
}

func (o *observation) describeFamily() {
	f := o.Facts
	o.Parent, o.Subtasks = f.Session.Parent, f.Session.Delegation.Subtasks
	for _, subtask := range f.Subtasks {
		o.Usage = o.Usage.Plus(subtask.Session.Spent.Usage)
	}
	// What drover began for a parent's sake ends with its wait.
	if l := o.Landing; o.Parent != "" && !f.Parent.Waits && l != nil && l.Move == nil && o.Asker == "" {
		o.Landing = nil
	}
}

func (o *observation) awaitSubtasks() {
	var open []string
	for _, subtask := range o.Facts.Subtasks {
		if !subtask.rests(o.others) {
			open = append(open, subtask.Session.Name)
		}
	}
	if open == nil {
		o.set(drover.TaskWaiting, "Its subtasks have ended.", o.look())
		o.Due = Report
		return
	}
	o.set(drover.TaskWaiting, "It waits for "+strings.Join(open, ", ")+".", o.look())
}

// ReportOn words how some subtasks stand, for their parent's agent.
func ReportOn(subtasks []Subtask) string {
	parts := []string{"Your subtasks have come to rest. The work of those that landed is in your folder now, as commits on your branch."}
	for _, s := range subtasks {
		line := fmt.Sprintf("Subtask %s %s.", s.Name, words.TaskNews(s.Task))
		switch size := words.TaskSize(s.Task); {
		case size != "" && s.Task.State == drover.TaskLanded:
			line += fmt.Sprintf(" It changed %s.", size)
		case size != "":
			line += fmt.Sprintf(" Its work (%s) is not in your folder, but on the branch %s.", size, s.Branch)
		}
		if said := strings.TrimSpace(s.Detail + "\n" + words.LastWords(s.Answer)); said != "" {
			line += "\n" + text.Fence(said)
		}
		parts = append(parts, line)
	}
	next := "Go on with your own task, and see that the parts fit together."
	if slices.ContainsFunc(subtasks, func(s Subtask) bool { return s.Task.State != drover.TaskLanded }) {
		next = "Go on with your own task. What did not land is yours to do, or to name in your answer."
	}
	return strings.Join(append(parts, next+" The whole is checked when you finish."), "\n\n")
}

// SubtaskName takes a name with or without its parent's in front.
func SubtaskName(parent, name string) string {
	return parent + "." + strings.TrimPrefix(name, parent+".")
}
