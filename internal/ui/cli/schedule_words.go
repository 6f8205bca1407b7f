package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/schedule/moment"
	"github.com/drover-sh/drover/internal/sys/text"
)

const outcomesInList = 3

// sayPlan shows how the times were read.
func sayPlan(out *stream, s drover.Schedule) {
	out.say("Schedule %s: %s", s.Name, words.Facts(timingWords(s), s.Zone, s.Title))
	out.say("Runs in %s, with %s in %s.", sessionWords(s), s.Agent, shortPath(s.Dir))
	if s.Paused {
		out.say("%s", cmp.Or(s.Reason, fmt.Sprintf("It is paused; `drover schedule resume %s` has it go on.", s.Name)))
	}
	var rows []row
	for _, slot := range s.Next {
		cells := []string{"  next", slotWords(s, slot), out.paint(quiet, distance(slot))}
		if deadline, err := moment.Parse(s.Deadline, inZoneOf(s, slot)); err == nil {
			cells = append(cells, "deadline "+slotWords(s, deadline))
		}
		rows = append(rows, row{cells: cells})
	}
	out.table(rows)
}

func sayPaused(out *stream, s drover.Schedule) {
	out.say("Paused schedule %s, until `drover schedule resume %[1]s`.", s.Name)
	sayOpenRun(out, s)
}

func sayRemoved(out *stream, s drover.Schedule) {
	out.say("Removed schedule %s.", s.Name)
	sayOpenRun(out, s)
}

func sayOpenRun(out *stream, s drover.Schedule) {
	if run := s.Current; run != nil && run.TryAt == nil {
		out.say("Its open run goes on; `drover cancel %s` ends it.", run.Message)
	}
}

func printSchedule(out *stream, s drover.Schedule) {
	sayPlan(out, s)
	rows := []row{heading(out, "DUE", "OUTCOME", "MESSAGE", "SESSION")}
	for _, run := range runsOf(s) {
		r := row{cells: []string{slotWords(s, run.Slot), runWords(out, run), clean(string(run.Message)), clean(cmp.Or(run.Session, strings.Join(run.Tasks, ", ")))}}
		if run.Detail != "" {
			r.notes = []string{text.OneLine(run.Detail)}
		}
		rows = append(rows, r)
	}
	if len(rows) > 1 {
		out.line("")
		out.table(rows)
	}
	if len(s.Left) > 0 {
		out.line("")
		printIssues(out, s.Left)
	}
}

func printSchedules(out *stream, all []drover.Schedule) {
	if len(all) == 0 {
		out.say("There are no schedules; `drover schedule add --help` says how to make one.")
		return
	}
	rows := []row{heading(out, "NAME", "WHEN", "NEXT", "LATEST RUNS", "PROMPT")}
	for _, s := range all {
		next := "-"
		if s.Paused {
			next = out.paint(warning, "paused")
		} else if len(s.Next) > 0 {
			next = slotWords(s, s.Next[0])
		}
		var outcomes []string
		runs := runsOf(s)
		for _, run := range runs[:min(len(runs), outcomesInList)] {
			outcomes = append(outcomes, runWords(out, run))
		}
		r := row{cells: []string{clean(s.Name), text.OneLine(timingWords(s)), next, cmp.Or(strings.Join(outcomes, ", "), "-"), text.OneLine(s.Title)}}
		if s.Reason != "" {
			r.notes = []string{text.OneLine(s.Reason)}
		} else if run := s.Current; run != nil && run.TryAt != nil {
			r.notes = []string{words.Facts(words.Until("next try", *run.TryAt, time.Now()), text.OneLine(run.Detail))}
		} else if len(s.Left) > 0 {
			r.notes = []string{fmt.Sprintf("It cannot take %s; `drover schedule list %s` says why.", words.Count(len(s.Left), "issue"), clean(s.Name))}
		}
		rows = append(rows, r)
	}
	out.table(rows)
}

// runsOf has the current run first.
func runsOf(s drover.Schedule) []drover.ScheduleRun {
	if s.Current == nil {
		return s.Runs
	}
	return append([]drover.ScheduleRun{*s.Current}, s.Runs...)
}

func runWords(out *stream, run drover.ScheduleRun) string {
	switch {
	case run.Missed > 0:
		return out.paint(warning, fmt.Sprintf("%d missed", run.Missed))
	case run.TryAt != nil:
		return out.paint(warning, "turned away")
	case run.Outcome == "":
		return out.paint(active, "open")
	}
	return out.paint(words.OutcomeTone(run.Outcome, nil, nil), string(run.Outcome))
}

func timingWords(s drover.Schedule) string {
	switch {
	case s.Cron != "":
		return "cron " + s.Cron
	case s.Every != "":
		return "every " + s.Every
	}
	return "once"
}

func sessionWords(s drover.Schedule) string {
	if s.Issues != "" {
		return "a new task for each issue"
	} else if s.Session == "" {
		return "a new session"
	}
	return "session " + s.Session
}

func inZoneOf(s drover.Schedule, t time.Time) time.Time {
	if zone, err := time.LoadLocation(s.Zone); err == nil {
		return t.In(zone)
	}
	return t
}

func slotWords(s drover.Schedule, slot time.Time) string {
	return inZoneOf(s, slot).Format(moment.Layout)
}

func distance(slot time.Time) string {
	// Rounding up keeps a slot that was just set 2 h ahead from reading as less.
	if now := time.Now().Truncate(time.Second); slot.After(now) {
		return "in " + ago(now, slot)
	}
	return "now"
}
