package render

import (
	"fmt"

	"github.com/drover-sh/drover"
)

// These are posted on an issue as they are.
const (
	IssueClaimed = "drover has taken this issue, and is making a task of it."
	IssueOutrun  = "Another drover took this issue first, so this one leaves it alone."
	IssueRefused = "drover could not make a task of this issue. Whoever runs drover can find the cause in its log. " + takeAgain
	IssueHeld    = "drover cannot pass the answer on for now, and will do so once it can. Whoever runs drover can see why with `drover status`."

	takeAgain = "To have it taken again, label it anew, or send it by its number."
)

// IssueNotice says why an issue's task has come to rest. The task's texts must be masked already.
func IssueNotice(task drover.Task, answerable bool) string {
	lead := "could not finish"
	switch {
	case task.State == drover.TaskQuestion && answerable:
		lead = "has a question"
	case task.State == drover.TaskQuestion:
		lead, task.Detail = "waits for the approval of a tool call", ""
	case task.State == drover.TaskEmpty:
		lead = "has changed nothing"
	case task.State == drover.TaskHalted:
		lead = "was halted"
	}
	d := document{fmt.Sprintf("Task %s %s.", code(task.Name), lead)}
	d.add(passage("", task.Detail))
	if task.LastWords != "" {
		d.add(quoted(passage("", task.LastWords)))
	}
	if answerable {
		d.add("A comment here from somebody with write access carries it on.")
	} else {
		d.add("A comment cannot carry it on. Whoever runs drover can see what it needs with " + code("drover status "+task.Name) + ".")
	}
	return d.post()
}

// IssueLanded says that an issue's task has reached its goal.
func IssueLanded(task string) string { return fmt.Sprintf("Task %s has landed.", code(task)) }

// IssueStopped says that the work on an issue has ended for a reason, which is a clause of drover's own.
func IssueStopped(reason string) string {
	return fmt.Sprintf("drover has stopped working on this issue, since %s. %s", reason, takeAgain)
}
