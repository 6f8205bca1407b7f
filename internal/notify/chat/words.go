package chat

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

// Outcome is a message's answer, or else why there is none and what to do.
func Outcome(m drover.Message) string {
	answer := printable(m.Text)
	lines := []string{answer}
	switch {
	case m.Outcome != drover.OutcomeCompleted:
		lines = append(lines, ending(m))
	case strings.TrimSpace(answer) == "":
		lines = append(lines, "Done. The agent wrote no answer.")
	}
	if harms := words.Harms(m.Changes); harms != "" {
		lines = append(lines, fmt.Sprintf("%s `drover undo %s` takes that back.", Plain(harms), m.ID))
	}
	if m.Check != nil && m.Check.Passed {
		lines = append(lines, "-# The check passed.")
	}
	if b := m.Branch; b != nil {
		lines = append(lines, "-# "+words.Facts("Branch "+Plain(b.Name), words.Size(*b)))
	}
	if m.Outcome == drover.OutcomeCompleted && m.StopDetail != "" {
		lines = append(lines, "-# "+Plain(string(m.StopDetail)))
	}
	if m.Denied > 0 {
		lines = append(lines, fmt.Sprintf("-# Tool calls denied: %d. `drover show %s` lists them.", m.Denied, m.ID))
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

func ending(m drover.Message) string {
	heading, advice := "Did not run", ""
	switch m.Outcome {
	case drover.OutcomeFailed:
		heading = "Failed"
	case drover.OutcomeHalted:
		heading = "Halted"
	case drover.OutcomeStopped:
		heading = "Stopped"
	case drover.OutcomeSuperseded:
		return "**Superseded.** " + Plain(string(m.StopDetail))
	case drover.OutcomeUnknown:
		heading, advice = "Nobody can tell whether the agent got this", "Look at its work before you send it again."
	default:
	}
	switch m.AdmissionReason {
	case drover.AdmissionSessionHalted:
		return "**Did not run.** A guard halted this session. `!status` says why; use `!resume`, then send this again."
	case drover.AdmissionSessionClosed:
		return "**Did not run.** This session is closed. Start a new one in the channel."
	default:
	}
	line := strings.TrimSpace(fmt.Sprintf("**%s.** %s %s", heading, Plain(string(cmp.Or(m.StopDetail, m.Reason))), advice))
	if m.Failure != nil && m.Failure.Detail != "" && !strings.Contains(string(m.StopDetail), m.Failure.Detail) {
		line += "\n> " + Plain(m.Failure.Detail)
	}
	return line
}

// Report is [Outcome] for a run of a schedule.
func Report(m drover.Message) string {
	return fmt.Sprintf("Schedule **%s** · session %s\n%s", Plain(m.Schedule), Plain(m.Session), Outcome(m))
}

// TaskOutcome is [Outcome] for work on a task's branch. It leaves all but the agent's words to [Rest].
func TaskOutcome(m drover.Message) string {
	switch m.Outcome {
	case drover.OutcomeCompleted:
		m.Check, m.Branch = nil, nil
		return Outcome(m)
	case drover.OutcomeStopped, drover.OutcomeSuperseded: // No word of the task follows.
		return Outcome(m)
	default:
		return printable(m.Text)
	}
}

// Rest says that a task has come to rest.
func Rest(task drover.Task) string {
	lines := []string{strings.TrimSpace(fmt.Sprintf("**%s %s.** %s", Plain(task.Name), words.TaskNews(task), Plain(task.Detail)))}
	if facts := words.TaskFacts(task); facts != "" {
		lines = append(lines, "-# "+Plain(facts))
	}
	if task.Command != "" {
		lines = append(lines, "-# On the machine: "+Plain(string(task.Command)))
	}
	return strings.Join(lines, "\n")
}

// TaskReport is [Report] for a run that is a task, with its latest message.
func TaskReport(task drover.Task, m drover.Message) string {
	return strings.TrimSpace(fmt.Sprintf("Schedule **%s** · %s\n%s", Plain(task.Schedule), Rest(task), printable(m.Text)))
}

// printable closes a code block that an answer leaves open.
func printable(answer string) string {
	if answer = text.Printable(answer); openBlock(answer) >= 0 {
		return answer + closing
	}
	return answer
}

// Alarm words the event of a schedule that needs a person.
func Alarm(event drover.Event) string {
	return fmt.Sprintf("Schedule **%s** needs you. %s", Plain(event.Schedule), Plain(event.Text))
}

// Waiting says why work waits, until when, and what frees it. session is what
// a command has to name, which in the session's own thread is nothing.
func Waiting(wait drover.Wait, session string) string {
	resume := "`" + strings.TrimSpace("!resume "+session) + "`"
	line := "Waiting: " + Plain(wait.Label) + "."
	switch {
	case wait.RaisesBudget:
		return "A guard " + Plain(wait.Label) + ". To carry that work on, run this on the machine: " + Plain(wait.Remedy) + ". " + resume + " gives it up."
	case wait.Cause == drover.WaitSessionHalted:
		return "A guard " + Plain(wait.Label) + ". The session takes no messages until " + resume + "."
	case wait.Cause == drover.WaitSessionPaused:
		return "The session is " + Plain(wait.Label) + ". Write again, or use " + resume + ", to go on."
	case wait.Cause == drover.WaitApproval:
		return "Waiting for an answer to approval `" + string(wait.Approval) + "`."
	case wait.Cause == drover.WaitCheck:
		return "Its check is running." // The label has the command, which may hold a secret.
	case wait.Until != nil:
		return fmt.Sprintf("%s It goes on by itself at %s; %s tries now.", line, moment(*wait.Until), resume)
	case wait.Cause == drover.WaitAttached:
		return line + " It goes on when the person at the machine is done."
	case wait.Cause == drover.WaitBranchSwitched, wait.Cause == drover.WaitAccountHeld && wait.Remedy != "":
		return line + " See to that on the machine, then use " + resume + "."
	}
	return line + " It goes on by itself."
}

// Sentence words an event in a session's own thread, and returns "" for most.
func Sentence(event drover.Event) string {
	switch event.Type {
	case drover.EventWaiting:
		// One word covers a run of short waits.
		if wait := *event.Wait; wait.Count <= 1 || wait.Until == nil || wait.Until.Sub(event.Time) >= time.Minute {
			return Waiting(wait, "")
		}
	case drover.EventPaused:
		return Waiting(*event.Wait, "")
	case drover.EventHeld:
		return Plain(event.Text)
	case drover.EventCheck:
		if check := event.Check; check != nil && !check.Passed {
			return fmt.Sprintf("Run %d of the check failed: %s.", check.Run, Plain(check.Ending))
		}
	default:
	}
	return ""
}

// Standing says what a session is doing. here is set in its own thread.
func Standing(s drover.Session, here bool) string {
	line := fmt.Sprintf("**%s** is %s", Plain(s.Name), s.State)
	if m := s.Current; m != nil && m.Open() {
		line += ": " + Plain(m.Title)
	} else if s.LastTurn != "" {
		line += " · last turn: " + Plain(string(s.LastTurn))
	}
	if s.Queued > 0 {
		line += fmt.Sprintf(" · %d queued", s.Queued)
	}
	if s.Wait == nil {
		return line
	}
	if here {
		s.Name = ""
	}
	return line + "\n> " + Waiting(*s.Wait, s.Name)
}

// maxRequestParts is the most of a command that anyone would read on a phone.
const maxRequestParts = 4

// Request returns the posts that ask for an approval. The last has the buttons.
func Request(place Place, a drover.Approval) []Post {
	heading := fmt.Sprintf("**%s** wants to use %s (rule %s):", Plain(a.Session), Plain(cmp.Or(a.Tool.Name, string(a.Tool.Kind), "a tool")), Plain(a.Rule))
	footer := fmt.Sprintf("Press a button, or write `!approve %s` or `!deny %[1]s REASON`. Without an answer it is denied at %s.", a.ID, moment(a.Deadline))
	if a.Question {
		heading = fmt.Sprintf("**%s** asks:", Plain(a.Session))
		footer = fmt.Sprintf("Reply to this message, or write `!answer %s TEXT`. Without an answer the agent decides at %s.", a.ID, moment(a.Deadline))
	}
	parts, rest := Split(heading+"\n"+block(cmp.Or(a.Detail, a.Tool.Summary)), maxRequestParts)
	if rest != "" {
		footer = "**This is cut, and the rest may matter.** `drover approve` on the machine shows all of it.\n" + footer
	}
	if last := parts[len(parts)-1] + "\n" + footer; fitting(last, MaxLength) == len(last) {
		parts[len(parts)-1] = last
	} else {
		parts = append(parts, footer)
	}
	posts := make([]Post, len(parts))
	for i, part := range parts {
		posts[i] = Post{Kind: PostSay, Place: place, Text: part}
	}
	posts[len(posts)-1].Approval, posts[len(posts)-1].Question = a.ID, a.Question
	return posts
}

// Ruled says how an approval ended.
func Ruled(a drover.Approval) string {
	var how string
	switch {
	case a.State == drover.ApprovalExpired:
		how = "got no answer in time, and the agent goes on without"
	case a.State == drover.ApprovalWithdrawn:
		how = "needs no answer any more"
	case a.Question && a.State == drover.ApprovalApproved:
		how = "was answered by " + who(a.By)
	case a.Question:
		how = "was left to the agent by " + who(a.By)
	default:
		how = "was " + string(a.State) + " by " + who(a.By)
	}
	return fmt.Sprintf("`%s` %s.", a.ID, how)
}
