package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

// A Part is one section of a recap, ready to be set as text or as Markdown.
type Part struct {
	Title   string
	Entries []Entry
}

// An Entry is one item of a [Part]. All its texts are untrusted, and may be empty.
type Entry struct {
	State string
	Tone  words.Tone
	// Name is what it is about, and Title what that was asked to do.
	Name, Title string
	// Quote is shown as it is, and Notes as prose.
	Quote   string
	Notes   []string
	Command string
}

// Summary is a recap's first lines.
func Summary(r drover.Recap, zone *time.Location) (heading string, lines []string) {
	heading = words.Needs(len(r.Needs))
	lines = []string{"Since " + r.Since.In(zone).Format("Mon Jan 2 15:04") + ": " + words.Headline(r)}
	if r.WorkMs > 0 {
		lines = append(lines, words.Facts(append([]string{"Worked " + words.Millis(r.WorkMs)}, words.Usage(r.Usage)...)...))
	}
	if _, causes := words.Waited(r.Effort); causes != "" {
		lines = append(lines, "Waited "+causes)
	}
	return heading, lines
}

// Parts puts first what needs a person. None is empty.
func Parts(r drover.Recap, zone *time.Location) (parts []Part) {
	now := r.Until.In(zone)
	add := func(title string, entries []Entry) {
		if len(entries) > 0 {
			parts = append(parts, Part{title, entries})
		}
	}
	message := func(m drover.Message) Entry { return messageEntry(m, now) }
	latest := latestMessages(r)
	r = words.Listed(r)
	finished, failed, stopped := words.Tally(r)
	add("Needs you", each(r.Needs, needEntry))
	add("Tasks", each(r.Tasks, func(task drover.Task) Entry { return taskEntry(task, latest[task.Message], now) }))
	add("Running", each(r.Running, message))
	add("Waiting", each(r.Waiting, message))
	add("Finished", andMore(each(r.Finished, message), finished))
	add("Did not finish", andMore(each(r.Failed, message), failed))
	add("Stopped", andMore(each(r.Stopped, message), stopped))
	add("Reviews", each(r.Reviews, reviewEntry))
	add("Branches", each(r.Branches, func(b drover.Branch) Entry { return Entry{Name: b.Name, Title: words.Size(b)} }))
	add("Accounts", each(r.Accounts, func(a drover.Account) Entry { return accountEntry(a, now) }))
	add("Warnings", each(r.Warnings, func(warning string) Entry { return Entry{Title: warning} }))
	return parts
}

func each[T any](items []T, entry func(T) Entry) (entries []Entry) {
	for _, item := range items {
		e := entry(item)
		e.Notes = present(e.Notes)
		entries = append(entries, e)
	}
	return entries
}

func andMore(entries []Entry, total int) []Entry {
	if more := total - len(entries); more > 0 {
		return append(entries, Entry{Title: fmt.Sprintf("and %d earlier", more)})
	}
	return entries
}

func needEntry(need drover.Need) Entry {
	e := Entry{Tone: words.NeedTone(need), Title: need.Title, Command: need.Command}
	e.State, e.Name = words.Need(need)
	if need.Approval != nil {
		e.Quote = need.Text
	} else {
		e.Notes = []string{need.Text}
	}
	if task := need.Task; task != nil {
		e.Quote, e.Notes = cmp.Or(e.Quote, task.LastWords), append(e.Notes, words.TaskFacts(*task))
	}
	if need.Queued > 0 {
		e.Notes = append(e.Notes, words.Count(need.Queued, "message")+" queued behind it.")
	}
	return e
}

func latestMessages(r drover.Recap) map[drover.MessageID]drover.Message {
	byID := map[drover.MessageID]drover.Message{}
	for _, m := range slices.Concat(r.Running, r.Waiting, r.Finished, r.Failed, r.Stopped) {
		byID[m.ID] = m
	}
	return byID
}

// taskEntry takes no evidence from the task's latest message, since the head may have changed after that.
func taskEntry(task drover.Task, latest drover.Message, now time.Time) Entry {
	e := Entry{Name: task.Name, Title: task.Title, Command: words.TaskNext(task)}
	e.State, e.Tone = words.TaskStanding(task)
	facts := []string{words.TaskFacts(task)}
	if wait := latest.Wait; wait != nil && task.Detail == "" {
		facts = append(facts, wait.Label, until("next try", wait.Until, now))
	}
	if latest.Denied > 0 {
		facts = append(facts, words.Count(latest.Denied, "call")+" denied")
	}
	e.Notes = []string{task.Detail, words.Gist(cmp.Or(latest.Text, task.LastWords)), words.Facts(facts...)}
	return e
}

func messageEntry(m drover.Message, now time.Time) Entry {
	e := Entry{Name: m.Session, Title: m.Title}
	e.State, e.Tone = words.Standing(m)
	facts := words.Ending(m)
	if m.Wait != nil {
		facts = append([]string{m.Wait.Label, until("next try", m.Wait.Until, now)}, facts...)
	}
	if m.Denied > 0 {
		facts = append(facts, words.Count(m.Denied, "call")+" denied")
	}
	if m.RetriedAs != "" {
		facts = append(facts, "retried as "+string(m.RetriedAs))
	}
	gist := words.Explanation(m)
	if m.Outcome == drover.OutcomeCompleted {
		gist = words.Gist(m.Text)
	}
	e.Notes = []string{gist, words.Facts(append(facts, words.Branch(m.Branch), "message "+string(m.ID))...)}
	return e
}

func reviewEntry(r drover.Review) Entry {
	e := Entry{Name: string(r.ID), Title: r.Target}
	e.State, e.Tone = Standing(r)
	e.Notes = []string{words.Facts(append([]string{string(r.Activity), Tally(r.Findings), words.Count(r.Rounds, "round")}, words.Usage(r.Usage)...)...)}
	return e
}

func accountEntry(a drover.Account, now time.Time) Entry {
	e := Entry{Name: a.Name, Title: "nothing spent today"}
	if spent := words.Usage(a.Today); len(spent) > 0 {
		e.Title = "today " + words.Facts(spent...)
	}
	if limit := a.DayBudget.CostMicroUSD; limit > 0 {
		e.Title += ", of a budget of " + words.Dollars(limit)
	}
	if a.Hold != nil {
		e.State, e.Tone, e.Notes = "held", words.Warning, []string{words.Facts(a.Hold.Label, until("next try", a.Hold.Until, now))}
	}
	for _, window := range a.Windows {
		used := strings.TrimSpace(fmt.Sprintf("%s limit %d%% used", window.Name, window.UsedPercent))
		e.Notes = append(e.Notes, words.Facts(used, until("resets", window.ResetsAt, now)))
	}
	return e
}

func until(verb string, moment *time.Time, now time.Time) string {
	if moment == nil {
		return ""
	}
	return words.Until(verb, *moment, now)
}

// RecapMarkdown is a recap to paste into a chat, a mail or an issue.
func RecapMarkdown(r drover.Recap, zone *time.Location) string {
	var d document
	heading, lines := Summary(r, zone)
	d.add("# "+heading, passage("", strings.Join(lines, "\n")))
	for _, part := range Parts(r, zone) {
		d.add("## " + part.Title)
		for _, e := range part.Entries {
			state := ""
			if e.State != "" {
				state = "**" + prose(e.State) + "**"
			}
			item := document{words.Facts(state, code(e.Name), prose(e.Title))}
			if e.Quote != "" {
				item.add(codeBlock(e.Quote))
			}
			for _, note := range e.Notes {
				item.add(prose(note))
			}
			item.add(code(e.Command))
			d.add("- " + strings.ReplaceAll(strings.ReplaceAll(item.String(), "\n", "\n  "), "\n  \n", "\n\n"))
		}
	}
	return d.String() + "\n"
}
