package words

import (
	"strings"

	"github.com/drover-sh/drover"
)

// TaskTone is how a task's state is shown.
func TaskTone(task drover.Task) Tone {
	switch state := task.State; {
	case task.Blocked, state == drover.TaskQuestion, state == drover.TaskEmpty, state == drover.TaskFindings, state == drover.TaskHalted:
		return Warning
	case state.InHand():
		return Active
	case state == drover.TaskReady, state == drover.TaskLanded:
		return Good
	case state.Ended(), state == drover.TaskStopped:
		return Quiet
	}
	return Bad
}

// TaskSize is empty for a task without changes.
func TaskSize(task drover.Task) string {
	if task.Files == 0 {
		return ""
	}
	return Size(drover.Branch{Files: task.Files, Insertions: task.Insertions, Deletions: task.Deletions})
}

// TaskCost is in dollars, or in tokens if its agents report no cost.
func TaskCost(task drover.Task) string {
	switch {
	case task.Usage.CostMicroUSD > 0:
		return Dollars(task.Usage.CostMicroUSD)
	case task.Usage.Tokens > 0:
		return Tokens(task.Usage.Tokens)
	}
	return ""
}

// Evidence says what a task's head has passed.
func Evidence(task drover.Task) string {
	var passed []string
	if task.Head != "" && task.Checked == task.Head {
		passed = append(passed, "checked")
	}
	if task.Head != "" && task.Reviewed == task.Head {
		passed = append(passed, "reviewed")
	}
	return strings.Join(passed, ", ")
}

// Conflicts warns of the ready tasks with which a task cannot be merged.
func Conflicts(task drover.Task) string {
	if len(task.Conflicts) == 0 {
		return ""
	}
	return "It conflicts with " + strings.Join(task.Conflicts, ", ") + ". Whichever lands later goes back to its agent."
}
