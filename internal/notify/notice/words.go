package notice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

// These keep a notification to what a phone shows.
const (
	titleLength    = 120
	sentenceLength = 500
	quoteLength    = 600
	quoteLines     = 12
)

// word fills in the title, the text and the next command.
func (f Facts) word(n *drover.Notification) {
	event := f.Event
	var lines []string
	switch n.Type {
	case drover.NotifyWaiting:
		n.Title = event.Session + " waits: " + event.Wait.Label
		lines, n.Next = f.waitLines(), "drover status "+event.Session
	case drover.NotifyApproval:
		n.Title = event.Session + " needs approval"
		if event.Approval.Question {
			n.Title = event.Session + " has a question"
		}
		lines, n.Next = f.approvalLines(), event.Wait.Remedy
	case drover.NotifyHeld:
		n.Title = "Account " + f.Account + " needs you"
		lines, n.Next = []string{sentence(event.Text)}, "drover resume --account "+f.Account
	case drover.NotifyPaused:
		n.Title = event.Session + " is paused"
		lines = []string{f.task(), sentence(event.Wait.Label)}
		n.Next = cmp.Or(event.Wait.Remedy, "drover resume "+event.Session)
	case drover.NotifySchedule:
		n.Title = "Schedule " + event.Schedule + " needs you"
		lines, n.Next = []string{sentence(event.Text)}, "drover schedule list"
	case drover.NotifyReview:
		n.Title = fmt.Sprintf("Review %s: %s", event.Review, strings.ReplaceAll(string(event.Verdict), "_", " "))
		lines, n.Next = f.reviewLines(), "drover show "+string(event.Review)
		if event.Verdict == drover.VerdictNone || event.Verdict == drover.VerdictHalted {
			n.Next = "drover resume " + string(event.Review)
		}
	default:
		verb, next := f.ending()
		n.Title, lines, n.Next = event.Session+" "+verb, f.outcomeLines(), next
	}
	finish(n, lines)
}

func finish(n *drover.Notification, lines []string) {
	n.Title = text.Line(n.Title, titleLength)
	n.Text = strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

func (f Facts) ending() (verb, next string) {
	id := string(f.Message.ID)
	switch f.Message.Outcome {
	case drover.OutcomeCompleted:
		return "finished", "drover show " + id
	case drover.OutcomeHalted:
		if f.NeedsNoResume {
			return "was halted", "drover retry " + id
		}
		return "was halted", words.Resume(*f.Message)
	case drover.OutcomeUnknown:
		// A retry could do the work twice, so it is not the first thing to type.
		return "may not have got its message", "drover show " + id
	case drover.OutcomeFailed:
		return "failed", "drover retry " + id
	default:
		return "did not run", "drover retry " + id
	}
}

func (f Facts) outcomeLines() []string {
	m := f.Message
	lines := []string{f.task(), sentence(f.Event.Text)}
	if b := m.Branch; b != nil {
		lines = append(lines, sentence("Branch "+b.Name+": "+words.Size(*b)))
	}
	if harms := words.Harms(m.Changes); harms != "" {
		lines = append(lines, sentence(harms), fmt.Sprintf("`drover undo %s` takes that back.", m.ID))
	}
	if m.Outcome == drover.OutcomeCompleted && m.Verify != "" {
		lines = append(lines, "Passed: "+text.Line(m.Verify, titleLength))
	}
	lines = append(lines, f.leftovers()...)
	if m.Outcome == drover.OutcomeCompleted {
		lines = append(lines, quote(m.Text))
	}
	return lines
}

// leftovers say what a message was denied, and what it leaves waiting.
func (f Facts) leftovers() (lines []string) {
	m := f.Message
	if m.Denied > 0 {
		lines = append(lines, "Denied: "+words.Count(m.Denied, "tool call"))
	}
	if f.Stranded > 0 {
		lines = append(lines, fmt.Sprintf("The session is paused with %s queued; `%s` lets it go on.", words.Count(f.Stranded, "message"), words.Resume(*m)))
	}
	return lines
}

func (f Facts) waitLines() []string {
	until := f.clock(*f.Event.Wait.Until)
	plan := "It goes on by itself at " + until + "."
	if since := f.waitBegan(); f.limitResets() {
		plan = sentence(fmt.Sprintf("All work on account %s goes on by itself at %s.", f.Account, until))
	} else if since.Before(f.Event.Time) {
		plan = fmt.Sprintf("It has got no further since %s. drover keeps trying, next at %s.", f.clock(since), until)
	}
	lines := []string{f.task(), plan}
	if failure := f.Event.Failure; failure != nil {
		lines = append(lines, quote(failure.Detail))
	}
	return lines
}

func (f Facts) approvalLines() []string {
	a := f.Event.Approval
	silence := fmt.Sprintf("`drover deny %s` refuses it, as does silence until %s.", a.ID, f.clock(a.Deadline))
	if a.Question {
		silence = fmt.Sprintf("Without an answer by %s, the agent decides for itself.", f.clock(a.Deadline))
	}
	detail := quote(text.Marked(cmp.Or(a.Detail, a.Tool.Summary)))
	if strings.HasSuffix(detail, cutMark) {
		// Nobody should approve half a command.
		silence = "`drover approve` alone shows all of it. " + silence
	}
	return []string{f.task(), detail, silence}
}

func (f Facts) reviewLines() []string {
	r := f.Review
	lines := []string{
		sentence(fmt.Sprintf("Reviewed %s: %s in %s", r.Target, words.Count(len(r.Findings), "finding"), words.Count(r.Rounds, "round"))),
		sentence(f.Event.Text),
	}
	if r.Pull != nil {
		lines = append(lines, sentence(r.Pull.URL))
	}
	if r.Branch != "" {
		lines = append(lines, sentence("Fixes are on branch "+string(r.Branch)))
	}
	return lines
}

func (f Facts) task() string {
	if f.Message == nil {
		return ""
	}
	return about(f.Message.Schedule, f.Message.Title)
}

func about(schedule, title string) string {
	switch {
	case schedule != "":
		return sentence("Schedule " + schedule + ": " + title)
	case title != "":
		return sentence("Task: " + title)
	}
	return ""
}

func (f Facts) clock(moment time.Time) string { return moment.In(f.Zone).Format("Mon Jan 2 15:04 MST") }

func sentence(words string) string { return text.Line(words, sentenceLength) }

const cutMark = " […]"

// quote marks each line of an agent's text, so that none can pass for drover's.
func quote(words string) string {
	rest := strings.TrimSpace(strings.Map(plainBreaks, text.Printable(words)))
	if rest == "" {
		return ""
	}
	var quoted strings.Builder
	quoted.WriteString("> ")
	length, lines := 0, 1
	for _, r := range rest {
		if r == '\n' {
			lines++
		}
		if length++; length > quoteLength || lines > quoteLines {
			return quoted.String() + cutMark
		}
		quoted.WriteRune(r)
		if r == '\n' {
			quoted.WriteString("> ")
		}
	}
	return quoted.String()
}

func plainBreaks(r rune) rune {
	if r == '\u2028' || r == '\u2029' {
		return '\n'
	}
	return r
}
