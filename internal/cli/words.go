package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/text"
)

const separator = " · "

// span reads in seconds below 2 minutes, in minutes below 2 hours, and then in
// hours and minutes.
func span(d time.Duration) string {
	d = max(d, 0).Round(time.Second)
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	}
	return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
}

// ago is coarser than span, for a column.
func ago(then, now time.Time) string {
	switch d := now.Sub(then); {
	case d < 2*time.Hour:
		return span(d)
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h", d/time.Hour)
	default:
		return fmt.Sprintf("%d d", d/(24*time.Hour))
	}
}

// clock names a moment in the zone of now, with the date if that differs.
func clock(moment, now time.Time) string {
	moment = moment.In(now.Location())
	if moment.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return moment.Format("15:04")
	}
	return moment.Format("Mon Jan 2 15:04")
}

func until(verb string, moment, now time.Time) string {
	if !moment.After(now) {
		return verb + " as soon as it can"
	}
	return fmt.Sprintf("%s at %s (in %s)", verb, clock(moment, now), span(moment.Sub(now)))
}

// describeWait says why work waits, until when, and what frees it.
func describeWait(out *stream, wait drover.Wait, now time.Time) string {
	parts := []string{clean(wait.Label)}
	switch {
	case wait.Until != nil && wait.Cause == drover.WaitContinue:
		parts = append(parts, until("continuing", *wait.Until, now))
	case wait.Until != nil && wait.Cause == drover.WaitApproval:
		parts = append(parts, until("denied", *wait.Until, now))
	case wait.Until != nil:
		parts = append(parts, until("next try", *wait.Until, now))
	}
	if wait.Limit > 0 {
		parts = append(parts, describeCount(out, wait.Count, wait.Limit))
	}
	if wait.Remedy != "" && wait.Cause != drover.WaitContinue {
		parts = append(parts, out.paint(quiet, "to free it: "+wait.Remedy))
	}
	return strings.Join(parts, separator)
}

// describeCount turns yellow from 90% of the limit.
func describeCount(out *stream, count, limit int) string {
	countTone := plain
	if count*10 >= limit*9 {
		countTone = warning
	}
	return out.paint(countTone, fmt.Sprintf("%d/%d", count, limit))
}

func describeUsage(usage drover.Usage) []string {
	var parts []string
	if usage.Tokens > 0 {
		parts = append(parts, tokens(usage.Tokens)+" tokens")
	}
	if usage.CostMicroUSD > 0 {
		parts = append(parts, dollars(usage.CostMicroUSD))
	}
	if usage.ToolCalls > 0 {
		parts = append(parts, count(int(usage.ToolCalls), "tool call"))
	}
	return parts
}

func tokens(n int64) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 999_950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return fmt.Sprintf("%.1fM", float64(n)/1e6)
}

func dollars(micro int64) string {
	if micro < 5000 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", float64(micro)/1e6)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// shortPath writes the user's home as ~.
func shortPath(path string) string {
	if dir, err := os.UserHomeDir(); err == nil && dir != "/" && strings.HasPrefix(path+"/", dir+"/") {
		return "~" + path[len(dir):]
	}
	return path
}

// outcomeTone shows nothing as a failure in which nobody failed the user.
func outcomeTone(outcome drover.Outcome, rejection *drover.Rejection, stopReason *drover.StopReason) tone {
	switch outcome {
	case drover.OutcomeCompleted:
		return good
	case drover.OutcomeStopped, drover.OutcomeSuperseded:
		return quiet
	case drover.OutcomeRejected, drover.OutcomeNotAdmitted:
		if rejection != nil && rejection.Verdict == "" && stopReason == nil {
			return quiet
		}
	default:
	}
	return bad
}

// standing is a message's outcome, or else what it is doing.
func standing(out *stream, message drover.Message) string {
	switch {
	case !message.Open():
		return out.paint(outcomeTone(message.Outcome, message.Rejection, message.StopReasonID), string(message.Outcome))
	case message.Wait == nil:
		return out.paint(active, "running")
	case message.Wait.Cause == drover.WaitContinue, message.Wait.Cause == drover.WaitApproval:
		return out.paint(warning, "waiting")
	case message.Wait.Cause == drover.WaitCheck:
		return out.paint(active, "checking")
	}
	return out.paint(warning, "queued")
}

// explanation is the sentence that says why a message did not complete.
func explanation(message drover.Message) string {
	if message.StopReasonID == nil {
		return string(message.Reason)
	}
	return string(message.StopDetail)
}

// describeEnd is the last line about a message.
func describeEnd(out *stream, message drover.Message) string {
	var facts []string
	if message.EndedAt != nil && message.StopReasonID != nil && message.Disposition.Admitted() {
		facts = append(facts, span(message.EndedAt.Sub(message.CreatedAt)))
	}
	if message.Continues > 0 {
		facts = append(facts, count(message.Continues, "continue"))
	}
	if message.Check != nil && message.Check.Passed {
		facts = append(facts, describeCheck(*message.Check))
	}
	facts = append(append(facts, describeUsage(message.Usage)...), "message "+string(message.ID))
	line := standing(out, message) + out.paint(quiet, separator+strings.Join(facts, separator))
	if work := describeBranch(message.Branch); work != "" {
		line += "\n" + clean(work)
	}
	if sentence := explanation(message); sentence != "" {
		line += "\n" + clean(sentence)
	}
	return strings.Join(append([]string{line}, describeDenials(out, message)...), "\n")
}

// describeBranch is empty until the branch has been measured.
func describeBranch(branch *drover.Branch) string {
	switch {
	case branch == nil || branch.Head == "":
		return ""
	case branch.Files == 0:
		return "branch " + branch.Name + separator + "no changes"
	}
	return fmt.Sprintf("branch %s%s%s, +%d -%d", branch.Name, separator, count(branch.Files, "file"), branch.Insertions, branch.Deletions)
}

func describeCheck(check drover.Check) string {
	switch {
	case !check.Passed:
		return withDetail("check failed", check.Ending)
	case check.Run > 1:
		return fmt.Sprintf("check passed on run %d", check.Run)
	}
	return "check passed"
}

// describeDenials lists what a message could not do, which a person may have to.
func describeDenials(out *stream, message drover.Message) []string {
	var lines []string
	for _, denial := range message.Denials {
		call := text.Line(toolName(denial.Tool)+" "+denial.Tool.Summary, outputLength)
		lines = append(lines, out.paint(warning, "denied: ")+call+out.paint(quiet, separator+denial.Rule))
	}
	if more := message.Denied - len(message.Denials); more > 0 {
		lines = append(lines, out.paint(quiet, fmt.Sprintf("and %d more denied", more)))
	}
	return lines
}
