package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

func (a *app) statusCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:               "status [SESSION | REVIEW]",
		Short:             "Show what is running, waiting, done, or needs you",
		Example:           "  drover status\n  drover status api",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: andReviews(sessionNames),
		RunE: a.withClient(exitFailed, orReview(a.reviewStatus, func(ctx context.Context, client *drover.Client, args []string) error {
			if len(args) == 1 {
				session, err := client.Session(ctx, args[0])
				return a.printResult(session, err, func(out *stream) { printSession(out, session, time.Now()) })
			}
			status, err := client.Status(ctx, all)
			return a.printResult(status, err, func(out *stream) { printStatus(out, status, time.Now()) })
		})),
	}
	cmd.Flags().BoolVar(&all, "all", false, "list every session, not only the latest of those that are done")
	return cmd
}

func printStatus(out *stream, status drover.Status, now time.Time) {
	if status.ConfigError != "" {
		out.line(out.paint(bad, "Sending is refused: ") + clean(string(status.ConfigError)))
	}
	for _, sentence := range status.Warnings {
		out.line(out.paint(warning, clean(sentence)))
	}
	for _, hold := range status.Holds {
		wait := drover.Wait{Label: hold.Label, Until: hold.Until, Remedy: "drover resume --account " + hold.Account}
		out.line(out.paint(warning, "account "+hold.Account+" is held: ") + describeWait(out, wait, now))
	}
	if !status.Continue.Enabled {
		out.line(out.paint(warning, "automatic continues are off") + out.paint(quiet, separator+"drover continue on"))
	}
	if len(status.Sessions)+len(status.Reviews) == 0 {
		out.say(`No sessions yet. Start one with: drover run "fix the flaky test"`)
		return
	}

	tasks := map[string]*drover.Task{}
	for _, task := range status.Tasks {
		tasks[task.Name] = &task
	}
	sessions := slices.Clone(status.Sessions)
	for i, s := range sessions {
		sessions[i].Task = tasks[s.Name]
	}
	slices.SortStableFunc(sessions, func(a, b drover.Session) int { return cmp.Compare(urgency(a), urgency(b)) })
	reviews := slices.DeleteFunc(slices.Clone(status.Reviews), func(r drover.Review) bool { return tasks[r.Task] != nil })
	slices.SortStableFunc(reviews, func(a, b drover.Review) int { return cmp.Compare(reviewUrgency(a), reviewUrgency(b)) })
	switch {
	case len(reviews) == 0:
		printSessions(out, sessions, now)
	case len(sessions) == 0:
		printReviews(out, reviews, now)
	case reviewUrgency(reviews[0]) <= urgency(sessions[0]):
		printReviews(out, reviews, now)
		out.line("")
		printSessions(out, sessions, now)
	default:
		printSessions(out, sessions, now)
		out.line("")
		printReviews(out, reviews, now)
	}
	if status.Omitted > 0 {
		out.line(out.paint(quiet, fmt.Sprintf("and %d older%sdrover status --all", status.Omitted, separator)))
	}
}

func printSessions(out *stream, sessions []drover.Session, now time.Time) {
	rows := []row{heading(out, "SESSION", "STATE", "AGENT", "AGO", "QUEUED", "TOKENS", "MESSAGE")}
	for _, s := range sessions {
		r := row{cells: []string{
			clean(s.Name), out.paintAs(words.SessionStanding(s)), clean(words.AgentOn(s.Agent, s.Host)), ago(s.UpdatedAt, now),
			orDash(s.Queued > 0, fmt.Sprint(s.Queued)), orDash(s.Usage.Tokens > 0, words.Tokens(s.Usage.Tokens)),
		}}
		if s.Current != nil {
			r.cells = append(r.cells, out.paint(quiet, string(s.Current.ID))+" "+clean(s.Current.Title))
			r.notes = remarks(out, *s.Current, s.Wait, now)
		}
		if task := s.Task; task != nil {
			r.cells[1], r.cells[5] = out.paintAs(words.TaskStanding(*task)), orDash(task.Usage.Tokens > 0, words.Tokens(task.Usage.Tokens))
			r.notes = taskRemarks(out, s, now)
		}
		rows = append(rows, r)
	}
	out.table(rows)
}

const mostUrgent = -1

// urgency puts first what needs a person.
func urgency(s drover.Session) int {
	if len(s.Approvals) > 0 {
		return mostUrgent
	}
	order := []drover.SessionState{drover.SessionHalted, drover.SessionPaused, drover.SessionRunning, drover.SessionWaiting}
	switch idle := s.State == drover.SessionIdle; {
	case idle && (s.Current != nil && s.Current.Denied > 0 || s.Task != nil && words.NeedsPerson(*s.Task)):
		return slices.Index(order, drover.SessionPaused)
	case idle && s.Task != nil && s.Task.State.InHand():
		return slices.Index(order, drover.SessionRunning)
	}
	if i := slices.Index(order, s.State); i >= 0 {
		return i
	}
	return len(order)
}

// remarks say what a message made, what went wrong and what is being waited for.
func remarks(out *stream, message drover.Message, wait *drover.Wait, now time.Time) []string {
	var notes []string
	if work := words.Branch(message.Branch); work != "" {
		notes = append(notes, out.paint(quiet, work))
	}
	if !message.Open() && words.OutcomeTone(message.Outcome, message.Rejection, message.StopReasonID) == bad {
		notes = append(notes, clean(words.Explanation(message)))
	}
	if message.Denied > 0 {
		notes = append(notes, out.paint(warning, words.Count(message.Denied, "tool call")+" denied")+out.paint(quiet, separator+"drover show "+string(message.ID)))
	}
	return append(notes, waitNotes(out, wait, now)...)
}

// taskRemarks are remarks for a session that is a task. The branch may have moved on since its last message.
func taskRemarks(out *stream, s drover.Session, now time.Time) (notes []string) {
	task, next := *s.Task, ""
	if !task.State.InHand() && s.Wait == nil {
		next = words.TaskNext(task)
	}
	if facts := words.Facts(words.TaskFacts(task), next); facts != "" {
		notes = append(notes, out.paint(quiet, facts))
	}
	notes = append(notes, taskNotes(out, task)...)
	if s.Current == nil {
		return notes
	}
	latest := *s.Current
	latest.Branch = nil
	for _, note := range remarks(out, latest, s.Wait, now) {
		if !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

// printTaskFields prints nothing for a session that is no task.
func printTaskFields(out *stream, task *drover.Task) {
	if task == nil {
		return
	}
	printField(out, "task", words.Facts(out.paintAs(words.TaskStanding(*task)), clean(words.TaskFacts(*task))))
	for _, note := range taskNotes(out, *task) {
		printField(out, "", note)
	}
	if !task.State.InHand() {
		printField(out, "next", clean(string(task.Command)))
	}
}

func orDash(present bool, value string) string {
	if present {
		return value
	}
	return "-"
}

func describeWorktree(tree drover.Worktree) string {
	if tree.Removed {
		return "removed"
	}
	return cmp.Or(tree.Kept, fmt.Sprintf("branch %s, from %s", tree.Branch, cmp.Or(tree.Repo, shortPath(tree.From))))
}

func printSession(out *stream, s drover.Session, now time.Time) {
	field := func(name, value string) { printField(out, name, clean(value)) }
	field("session", s.Name)
	field("agent", withDetail(s.Agent, string(s.Model)))
	field("host", s.Host)
	field("folder", shortPath(s.Dir))
	if s.Worktree != nil {
		field("worktree", describeWorktree(*s.Worktree))
	}
	field("paid by", string(s.Payer))
	field("state", string(s.State))
	if s.Wait != nil {
		printField(out, "waiting", describeWait(out, *s.Wait, now))
	}
	printTaskFields(out, s.Task)
	field("usage", strings.Join(words.Usage(s.Usage), separator))
	field("budget", describeBudget(s.Budget))
	field("policy", s.Policy)
	out.line("")

	rows := []row{heading(out, "MESSAGE", "STATE", "AGO", "CONTINUES", "PROMPT")}
	for _, m := range s.Messages {
		if m.ContinueOf == "" || m.Sender != "" { // Only an automatic continue has no sender.
			rows = append(rows, row{
				cells: []string{
					clean(string(m.ID)), standing(out, m), ago(m.CreatedAt, now), orDash(m.Continues > 0, fmt.Sprint(m.Continues)), clean(m.Title),
				},
				notes: remarks(out, m, m.Wait, now),
			})
		}
	}
	out.table(rows)
}
