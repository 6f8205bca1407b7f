package cli

import (
	"cmp"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	outputLength = 100
	// checkLines is how much of a failed check's output is shown as it happens.
	checkLines = 5
)

// describeProgress words the events that someone watching a turn wants to see,
// and returns "" for the rest.
func describeProgress(out *stream, event drover.Event) string {
	switch event.Type {
	case drover.EventToolCall:
		indent := ""
		if event.Tool.Subagent {
			indent = "  "
		}
		return indent + out.paint(active, "› "+words.Tool(*event.Tool)) + " " + clean(event.Tool.Summary)
	case drover.EventDecision:
		if event.Action == drover.ActionDeny {
			return out.paint(warning, "  denied ("+event.Rule+"): ") + text.Line(event.Text, 2*outputLength)
		}
	case drover.EventApproval:
		if event.Approval.State == drover.ApprovalPending {
			return describeAsk(out, *event.Approval)
		}
		return out.paint(quiet, "  "+withDetail(string(event.Approval.State), string(event.Actor)))
	case drover.EventToolResult:
		// A denial has had a line of its own.
		if event.Tool.Failed && event.Action != drover.ActionDeny {
			return out.paint(quiet, "  failed: "+text.Line(event.Text, outputLength))
		}
	case drover.EventWaiting:
		line := out.paint(warning, "! ") + describeWait(out, *event.Wait, event.Time.Local())
		if event.Failure != nil && event.Failure.Detail != "" {
			line += "\n" + out.paint(quiet, "  "+text.Line(event.Failure.Detail, outputLength))
		}
		return line
	case drover.EventCheck:
		return describeCheckEvent(out, event)
	case drover.EventNotice, drover.EventHeld:
		return out.paint(quiet, event.Text)
	case drover.EventAdmission:
		switch {
		case event.Origin == drover.OriginContinue:
			return out.paint(quiet, "continuing")
		case event.Origin == drover.OriginVerify:
			return out.paint(quiet, "the failure goes back to the agent")
		case event.Attempt != "":
			return out.paint(quiet, "it did not arrive, so it is sent again as "+string(event.Attempt))
		}
	default:
	}
	return ""
}

func describeCheckEvent(out *stream, event drover.Event) string {
	switch {
	case event.Check == nil:
		return out.paint(active, "› check") + " " + text.Line(event.Text, outputLength)
	case event.Check.Passed:
		return out.paint(quiet, "  passed")
	}
	lines := strings.Split(strings.TrimSpace(event.Check.Output), "\n")
	shown := []string{out.paint(warning, "  "+words.Check(*event.Check))}
	for _, line := range lines[max(len(lines)-checkLines, 0):] {
		if line != "" {
			shown = append(shown, out.paint(quiet, "  "+text.Line(line, outputLength)))
		}
	}
	return strings.Join(shown, "\n")
}

// describeHistory is describeProgress for the log, which tells the whole story.
func describeHistory(out *stream, event drover.Event) string {
	switch {
	case event.Type == drover.EventAdmission && event.Attempt == "":
		heading := string(event.Origin) + " " + string(event.Message)
		if event.Disposition != drover.DispositionRun {
			heading += separator + string(event.Disposition) + " (" + string(event.AdmissionReason) + ")"
		}
		return out.paint(strong, heading) + "\n" + clean("> "+strings.ReplaceAll(event.Text, "\n", "\n> "))
	case event.Type == drover.EventOutcome && event.Attempt == "":
		line := out.paint(words.OutcomeTone(event.Outcome, event.Rejection, event.StopReasonID), string(event.Outcome)) + " " + clean(string(event.Message))
		if work := words.Branch(event.Branch); work != "" {
			line += separator + clean(work)
		}
		if event.Text != "" {
			line += ": " + clean(event.Text)
		}
		if harms := words.Harms(event.Changes); harms != "" {
			line += "\n" + out.paint(bad, harms)
		}
		return line
	case event.Type == drover.EventDispatch && event.DispatchState == drover.DispatchUnknown:
		return out.paint(warning, "no receipt for "+string(cmp.Or(event.Attempt, event.Message)))
	case event.Type == drover.EventTask:
		return words.Facts("task "+out.paintAs(words.TaskStanding(*event.Task)), clean(words.TaskFacts(*event.Task)), clean(text.OneLine(event.Task.Detail)))
	case event.Type == drover.EventPaused:
		return describeWait(out, *event.Wait, event.Time.Local())
	case event.Type == drover.EventRefused:
		return out.paint(warning, "refused "+string(event.Actor)+": "+withDetail(event.Refusal.Operation, event.Rule))
	case event.Type == drover.EventResumed, event.Type == drover.EventClosed:
		return out.paint(quiet, string(event.Type))
	}
	return describeProgress(out, event)
}
