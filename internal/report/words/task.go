package words

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

// TaskTone is how a task's state is shown.
func TaskTone(task drover.Task) Tone {
	switch state := task.State; {
	case task.Blocked, task.Declined, state == drover.TaskQuestion, state == drover.TaskEmpty, state == drover.TaskFindings, state == drover.TaskHalted:
		return Warning
	case state.InHand():
		return Active
	case state == drover.TaskReady, state == drover.TaskOpen, state == drover.TaskLanded:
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

const lastWordsBytes = 600

// LastWords returns the end of an answer, from the start of a line if that is near.
func LastWords(answer string) string {
	answer = strings.TrimSpace(answer)
	if len(answer) <= lastWordsBytes {
		return answer
	}
	end := text.Last(answer, lastWordsBytes)
	if cut, rest, found := strings.Cut(end, "\n"); found && len(cut) < lastWordsBytes/2 {
		end = strings.TrimSpace(rest)
	}
	return "…" + end
}

// NeedsPerson reports whether a task can get no further without a person. One that is only ready needs nobody, and
// neither does a schedule's run that found nothing to do.
// What becomes of a subtask is its parent's business.
func NeedsPerson(task drover.Task) bool {
	if task.Parent != "" {
		return task.Blocked || task.State == drover.TaskQuestion && task.LastWords == ""
	}
	switch task.State {
	case drover.TaskQuestion, drover.TaskRed, drover.TaskFindings, drover.TaskConflict, drover.TaskFailed, drover.TaskHalted:
		return true
	case drover.TaskEmpty:
		return task.Schedule == ""
	default:
		return task.Blocked || task.Declined
	}
}

// TaskStanding is a task's state in a word or two.
func TaskStanding(task drover.Task) (string, Tone) {
	switch {
	case task.Blocked:
		return "blocked", Warning
	case task.Declined:
		return "not landed", Warning
	}
	return string(task.State), TaskTone(task)
}

// TaskNews completes a sentence that begins with a task's name.
func TaskNews(task drover.Task) string {
	switch {
	case task.Blocked:
		return "cannot land yet"
	case task.Declined:
		return "did not land"
	}
	return cmp.Or(map[drover.TaskState]string{
		drover.TaskQuestion: "has a question", drover.TaskEmpty: "changed nothing", drover.TaskRed: "fails its check",
		drover.TaskFindings: "has findings", drover.TaskConflict: "is in conflict", drover.TaskFailed: "failed",
		drover.TaskHalted: "was halted", drover.TaskOpen: "has a pull request", drover.TaskLanded: "landed",
	}[task.State], "is "+string(task.State))
}

// TaskFacts has a task's size, what its head has passed, its total cost, and where it landed.
func TaskFacts(task drover.Task) string {
	landed := ""
	if task.State == drover.TaskLanded {
		landed = Landed(task)
	}
	return Facts(TaskSize(task), Evidence(task), TaskCost(task), landed, Pull(task))
}

// Pull gives the address of a task's pull request, and what keeps an open one from being merged.
func Pull(task drover.Task) string {
	if task.Pull == nil {
		return ""
	} else if task.State != drover.TaskOpen {
		return task.Pull.URL
	}
	return Facts(append([]string{task.Pull.URL}, PullFacts(*task.Pull)...)...)
}

// PullFacts has a pull request's CI, and then all else that is known to keep it from being merged. It is empty until that has been read.
func PullFacts(pull drover.PullRequest) (facts []string) {
	if pull.Checks == "" {
		return nil
	}
	facts = append(facts, cmp.Or(map[drover.Checks]string{
		drover.ChecksPassed: "CI passed", drover.ChecksFailed: "CI failed", drover.ChecksPending: "CI pending", drover.ChecksNone: "No CI has run",
	}[pull.Checks], "CI could not be read"))
	if pull.Draft {
		facts = append(facts, "it is still a draft")
	}
	if pull.Block != "" {
		facts = append(facts, cmp.Or(map[drover.MergeBlock]string{
			drover.BlockConflicts: "it has conflicts", drover.BlockChangesRequested: "a reviewer has requested changes",
			drover.BlockReviewRequired: "it needs an approval", drover.BlockBehind: "it is behind its base",
			drover.BlockRules: "a rule of its base blocks the merge",
		}[pull.Block], "the forge has not said whether it can be merged"))
	}
	return facts
}

// Landed says where a task's work has arrived.
func Landed(task drover.Task) string { return fmt.Sprintf("on %s as %.10s", task.Onto, task.Landed) }

// TaskNext is a task's next command in a list of many, where one command lands all that are ready.
func TaskNext(task drover.Task) string {
	if task.State == drover.TaskReady && !task.Declined && task.Onto != "" && strings.HasPrefix(string(task.Command), "drover land") {
		return "drover land --ready"
	}
	return string(task.Command)
}

// taskTally counts tasks by their standing, as in "3 tasks: 2 ready, 1 red". A subtask is a part of its parent.
func taskTally(tasks []drover.Task) string {
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(task drover.Task) bool { return task.Parent != "" })
	if len(tasks) == 0 {
		return ""
	}
	counts := map[string]int{}
	for _, task := range tasks {
		standing, _ := TaskStanding(task)
		counts[standing]++
	}
	parts := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for i, standing := range parts {
		parts[i] = fmt.Sprintf("%d %s", counts[standing], standing)
	}
	return Count(len(tasks), "task") + ": " + strings.Join(parts, ", ")
}

// StandsForTask reports whether a need is that of a whole task, and not of one of its approvals or messages.
func StandsForTask(need drover.Need) bool {
	return need.Task != nil && need.Approval == nil && NeedsPerson(*need.Task)
}
