package notice

import (
	"cmp"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

// sameSetback is how close in time tasks must fail to land, for one cause, to be told of once.
const sameSetback = time.Hour

// LeftToTask reports whether an outcome is of work on a task's branch, which is told of when the task comes to rest.
func LeftToTask(event drover.Event) bool {
	return event.Type == drover.EventOutcome && worked(event.Branch)
}

func worked(branch *drover.Branch) bool { return branch != nil && branch.Head != "" }

// typeOfTask is the type for a task that has come to rest. It leaves out what a person did themselves.
func typeOfTask(event drover.Event) drover.NotificationType {
	task := event.Task
	switch {
	case task.Blocked:
		return drover.NotifyPaused
	case task.Parent != "": // Its parent is told.
		return ""
	case task.Declined:
		return drover.NotifyFailed
	}
	switch task.State {
	case drover.TaskReady, drover.TaskLanded:
		if event.Origin == drover.OriginPerson {
			return ""
		}
		return drover.NotifyFinished
	case drover.TaskOpen:
		if event.Rule != "opened" || event.Origin == drover.OriginPerson {
			return ""
		}
		return drover.NotifyFinished
	case drover.TaskQuestion, drover.TaskEmpty:
		return drover.NotifyFinished
	case drover.TaskFindings:
		return drover.NotifyReview
	case drover.TaskRed, drover.TaskConflict, drover.TaskFailed:
		return drover.NotifyFailed
	case drover.TaskHalted:
		return drover.NotifyHalted
	default:
		return ""
	}
}

// Rests reports whether a task's event is news, given its latest message. One that was still open waited for an
// approval or was paused, and one that ended without work on the branch has had its outcome told.
func Rests(event drover.Event, latest drover.Message) bool {
	state := event.Task.State
	told := (state == drover.TaskFailed || state == drover.TaskHalted) && latest.Outcome != drover.OutcomeCompleted && !worked(latest.Branch)
	wasOpen := latest.Open() || latest.EndedAt != nil && latest.EndedAt.After(event.Time)
	return typeOfTask(event) != "" && !wasOpen && !told
}

// Types returns those under which a target may ask for the notification, the best first. A task's one
// notification stands for its message's outcome and its review's verdict too, so it has their types.
func (f Facts) Types() []drover.NotificationType {
	event := f.Event
	types := []drover.NotificationType{TypeOf(event)}
	if event.Task == nil || f.Message == nil || event.Task.Blocked || event.Task.Declined {
		return types
	}
	if f.Message.Outcome == drover.OutcomeUnknown {
		return []drover.NotificationType{drover.NotifyUnknown}
	}
	if event.Origin != drover.OriginPerson && f.Review.Verdict != "" && f.Review.Verdict != drover.VerdictStopped {
		types = append(types, drover.NotifyReview)
	}
	if event.Origin != drover.OriginPerson && f.Message.Outcome == drover.OutcomeCompleted {
		types = append(types, drover.NotifyFinished)
	}
	return types
}

// ForTarget is [For] for a target that asks only for some types.
func ForTarget(f Facts, on []drover.NotificationType, longWait time.Duration) (drover.Notification, bool) {
	for _, kind := range f.Types() {
		if slices.Contains(on, kind) {
			n, due := For(f, longWait)
			n.Type = kind
			return n, due
		}
	}
	return drover.Notification{}, false
}

func (f Facts) ofTask(n drover.Notification) (drover.Notification, bool) {
	task := *f.Event.Task
	if n.Type == "" || f.Message == nil || !Rests(f.Event, *f.Message) {
		return n, false
	}
	n.Task, n.Review, n.Verdict, n.Schedule = &task, task.Review, f.Review.Verdict, task.Schedule
	if f.Event.Origin == drover.OriginPerson && (task.Blocked || task.Declined) {
		// One command may have queued many tasks, which all meet the same obstacle.
		n.ID = idOf(n.Type, f.Event.Time.Truncate(sameSetback), task.Dir, task.Onto, task.Detail)
	}
	n.Title, n.Next = task.Name+" "+words.TaskNews(task), string(task.Command)
	finish(&n, f.taskLines())
	return n, true
}

func (f Facts) taskLines() []string {
	task, m := *f.Event.Task, f.Message
	lines := []string{about(task.Schedule, task.Title), sentence(task.Detail), sentence(words.TaskFacts(task))}
	lines = append(lines, f.leftovers()...)
	if m.Outcome == drover.OutcomeCompleted && !task.Blocked && !task.Declined {
		lines = append(lines, quote(cmp.Or(task.LastWords, m.Text)))
	}
	return lines
}
