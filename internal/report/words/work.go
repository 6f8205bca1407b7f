package words

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

const gistLength = 200

// Explanation is the sentence that says why a message did not complete.
func Explanation(message drover.Message) string {
	if message.StopReasonID == nil {
		return string(message.Reason)
	}
	return string(message.StopDetail)
}

// Resume is the command that lets a session go on after a message, with room for its work if a flag can give that.
func Resume(message drover.Message) string {
	return cmp.Or(message.Remedy, "drover resume "+message.Session)
}

// bold matches Markdown's stars, and not those of 2**8 or **kwargs.
var bold = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|\s)\*\*([^\s*](?:[^*]*[^\s*])?)\*\*\B`) })

// Gist is an answer's first words, without the Markdown that one line cannot show.
func Gist(answer string) string {
	var prose strings.Builder
	inCode := false
	for line := range strings.Lines(answer) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "```") {
			inCode = !inCode
		} else if !inCode && !strings.HasPrefix(line, "|") {
			for _, mark := range []string{"- ", "* ", "> ", "# ", "## ", "### "} {
				line = strings.TrimPrefix(line, mark)
			}
			prose.WriteString(bold().ReplaceAllString(line, "$1$2") + " ")
		}
	}
	return text.Line(prose.String(), gistLength)
}

// Ending lists what an ended message took.
func Ending(message drover.Message) (facts []string) {
	if message.EndedAt != nil && message.StopReasonID != nil && message.Disposition.Admitted() {
		facts = append(facts, Span(message.EndedAt.Sub(message.CreatedAt)))
	}
	if message.Continues > 0 {
		facts = append(facts, Count(message.Continues, "continue"))
	}
	if message.Check != nil && message.Check.Passed {
		check := Check(*message.Check)
		if len(OffBranch(message.LeftOut)) > 0 {
			check += " with files that the branch lacks"
		}
		facts = append(facts, check)
	}
	if changed := Changed(message.Changes); changed != "" {
		facts = append(facts, changed)
	}
	return append(facts, Usage(message.Usage)...)
}

// Branch is empty until the branch has been measured.
func Branch(branch *drover.Branch) string {
	if branch == nil || branch.Head == "" {
		return ""
	}
	if branch.Pushed {
		return Facts("branch "+branch.Name, Size(*branch), "pushed")
	}
	return Facts("branch "+branch.Name, Size(*branch))
}

// Size is that of a branch's diff.
func Size(branch drover.Branch) string {
	if branch.Files == 0 {
		return "no changes"
	}
	return fmt.Sprintf("%s, +%d -%d", Count(branch.Files, "file"), branch.Insertions, branch.Deletions)
}

// Check says how a run of a verify command ended.
func Check(check drover.Check) string {
	switch {
	case OnBase(check) != "":
		onBase := OnBase(check)
		check.OnBase = nil
		return Check(check) + "; " + onBase
	case !check.Passed && check.Ending != "":
		return "check failed (" + check.Ending + ")"
	case !check.Passed:
		return "check failed"
	case check.Run > 1:
		return fmt.Sprintf("check passed on run %d", check.Run)
	}
	return "check passed"
}

// OnBase is a clause that says whether a check that failed also fails on its task's base, if that is known.
func OnBase(check drover.Check) string {
	switch {
	case check.Passed || check.OnBase == nil:
		return ""
	case check.OnBase.Passed:
		return fmt.Sprintf("it passes on the base (%.10s)", check.OnBase.Commit)
	}
	return fmt.Sprintf("it fails on the base (%.10s) too", check.OnBase.Commit)
}

// Tool names a call's tool.
func Tool(call drover.ToolCall) string { return cmp.Or(call.Name, string(call.Kind), "tool") }

// AgentOn names an agent with its host, if it has one.
func AgentOn(agent, host string) string {
	if host == "" {
		return agent
	}
	return agent + "@" + host
}

// Cause completes "waiting for".
func Cause(cause drover.WaitCause) string { return cmp.Or(causes[cause], string(cause)) }

var causes = map[drover.WaitCause]string{
	drover.WaitAccountHeld:   "the account's limit",
	drover.WaitContinue:      "errors to pass",
	drover.WaitApproval:      "approval",
	drover.WaitNoFreeSlot:    "a free slot",
	drover.WaitAfter:         "another task",
	drover.WaitDaemonDown:    "the daemon",
	drover.WaitRemote:        "the network",
	drover.WaitHostAway:      "a host",
	drover.WaitSessionHalted: "a resume",
	drover.WaitSessionPaused: "a resume",
	drover.WaitAttached:      "you to detach",
}

// Waited returns all the time that work waited, and its causes with the longest first.
func Waited(effort drover.Effort) (total int64, causes string) {
	byWords := map[string]int64{}
	for cause, ms := range effort.WaitedMs {
		if total += ms; ms >= 500 {
			byWords[Cause(cause)] += ms
		}
	}
	parts := slices.SortedFunc(maps.Keys(byWords), func(a, b string) int { return cmp.Or(cmp.Compare(byWords[b], byWords[a]), cmp.Compare(a, b)) })
	for i, cause := range parts {
		parts[i] = Millis(byWords[cause]) + " for " + cause
	}
	return total, strings.Join(parts, ", ")
}

// Need says in a word or two what kind of need it is, and names what it is about.
func Need(need drover.Need) (kind, subject string) {
	subject = cmp.Or(need.Session, need.Account, string(need.Review), need.Schedule, "config.toml")
	switch {
	case need.Approval != nil && need.Approval.Question:
		return "question", subject
	case StandsForTask(need):
		kind, _ = TaskStanding(*need.Task)
		return kind, subject
	case need.Kind == drover.NeedAccount:
		return "account held", subject
	case need.Kind == drover.NeedLeftOut:
		return "held back", subject
	case need.Kind == drover.NeedUndo:
		return "harm done", subject
	case need.Kind == drover.NeedSchedule:
		return "schedule paused", subject
	}
	return string(need.Kind), subject
}

// Tally counts a recap's messages, also those that its lists have no room for.
func Tally(r drover.Recap) (finished, failed, stopped int) {
	for outcome, n := range r.Outcomes {
		switch outcome {
		case drover.OutcomeCompleted:
			finished = n
		case drover.OutcomeStopped, drover.OutcomeSuperseded:
			stopped += n
		default:
			failed += n
		}
	}
	// Only its record tells a message that was withdrawn from one that could not be delivered.
	for _, message := range r.Stopped {
		if message.Outcome != drover.OutcomeStopped && message.Outcome != drover.OutcomeSuperseded {
			failed, stopped = failed-1, stopped+1
		}
	}
	return finished, failed, stopped
}

// Headline is a recap in one line.
func Headline(r drover.Recap) string {
	tasks := taskTally(r.Tasks)
	r = Listed(r)
	finished, failed, stopped := Tally(r)
	some := func(n int, what string) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprintf("%d %s", n, what)
	}
	return cmp.Or(Facts(tasks, some(finished, "finished"), some(failed, "failed"), some(stopped, "stopped"),
		some(len(r.Running), "running"), some(len(r.Waiting), "waiting")), "no messages")
}

// Needs says how much needs a person.
func Needs(n int) string {
	switch n {
	case 0:
		return "Nothing needs you"
	case 1:
		return "1 thing needs you"
	}
	return fmt.Sprintf("%d things need you", n)
}
