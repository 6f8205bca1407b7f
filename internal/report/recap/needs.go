package recap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

func needs(f Facts, reviews []drover.Review) []drover.Need {
	all, covered := []drover.Need{}, map[drover.MessageID]bool{}
	agentOf := map[drover.MessageID]string{}
	for _, s := range byAge(f.Status.Sessions) {
		for _, need := range OfSession(s) {
			all, covered[need.Message], agentOf[need.Message] = append(all, need), true, s.Agent
		}
	}
	for _, u := range f.Unrun {
		agentOf[u.ID] = u.Agent
	}
	all = append(all, ofUnrun(f.Unrun, f.Since, covered)...)
	for _, m := range f.Harmful {
		if harms := words.Harms(m.Changes); harms != "" {
			all = append(all, drover.Need{
				Kind: drover.NeedUndo, Session: m.Session, Message: m.ID, Title: m.Title,
				Text: harms + " " + words.Keep(m.ID), Command: "drover undo " + string(m.ID),
			})
		}
	}
	for _, m := range f.LeftOut {
		if needing := words.Needing(m.LeftOut); len(needing) > 0 && !covered[m.ID] {
			all = append(all, drover.Need{
				Kind: drover.NeedLeftOut, Session: m.Session, Message: m.ID, Title: m.Title, Command: "drover close " + m.Session,
				Text: strings.Join(words.LeftOutOf(needing, false, m.Dir), " ") + " Otherwise close the session, which keeps its files for 14 days.",
			})
		}
	}
	if problem := f.Status.ConfigError; problem != "" {
		all = append(all, drover.Need{Kind: drover.NeedConfig, Text: "Sending is refused until you mend this: " + string(problem), Command: dismissal("config.toml")})
	}
	for _, hold := range f.Status.Holds {
		if hold.Until == nil {
			work := "work"
			if hold.Model != "" {
				work += " on that model"
			}
			all = append(all, drover.Need{
				Kind: drover.NeedAccount, Account: hold.Account, Command: "drover resume --account " + hold.Account,
				Text: fmt.Sprintf("None of its %s runs until you see to this: %s.", work, hold.Label),
			})
		}
	}
	for _, schedule := range f.Schedules {
		if schedule.Reason != "" {
			all = append(all, drover.Need{
				Kind: drover.NeedSchedule, Schedule: schedule.Name, Title: schedule.Title, Text: schedule.Reason,
				Command: "drover schedule resume " + schedule.Name,
			})
		}
	}
	all = append(all, ofReviews(reviews, f.Applied)...)

	for i, need := range all {
		if f.SpentToday[agentOf[need.Message]] && (need.Kind == drover.NeedHalted || need.Kind == drover.NeedFailed) {
			all[i].Command = dismissal(string(need.Message)) // No work can go on before midnight.
		}
	}
	all = byTask(all, f.Tasks, reviews)
	all = slices.DeleteFunc(all, func(need drover.Need) bool { return f.Dismissed[Digest(need, f.Until)] })

	urgency := []drover.NeedKind{
		drover.NeedApproval, drover.NeedUndo, drover.NeedConfig, drover.NeedAccount, drover.NeedHalted, drover.NeedUnknown,
		drover.NeedFailed, drover.NeedPaused, drover.NeedTask, drover.NeedLeftOut, drover.NeedSchedule, drover.NeedReview,
	}
	slices.SortStableFunc(all, func(a, b drover.Need) int { return slices.Index(urgency, a.Kind) - slices.Index(urgency, b.Kind) })
	return all
}

// OfSession returns what a session needs of a person now.
func OfSession(s drover.Session) (needs []drover.Need) {
	if s.Current == nil {
		return nil
	}
	for _, approval := range s.Approvals {
		need := OfApproval(approval)
		need.Title, need.Queued = s.Current.Title, s.Queued
		needs = append(needs, need)
	}
	// A review deals with its own sessions' pauses.
	if s.State != drover.SessionHalted && s.State != drover.SessionPaused || attached(s) || s.Review != "" {
		return needs
	}
	need, has := ofOutcome(*s.Current)
	if !has && !s.Current.Open() && s.Queued == 0 {
		return needs // The person ended it, and nothing waits.
	} else if !has {
		need = drover.Need{
			Kind: drover.NeedPaused, Session: s.Name, Message: s.Current.ID, Title: s.Current.Title,
			Text: words.Sentence(s.Wait.Label), Command: "drover resume " + s.Name,
		}
	}
	if need.Queued = s.Queued; need.Kind == drover.NeedHalted && s.Wait != nil {
		need.Command = s.Wait.Remedy
	}
	return append(needs, need)
}

// OfApproval returns the need for a pending approval.
func OfApproval(approval drover.Approval) drover.Need {
	need := drover.Need{
		Kind: drover.NeedApproval, Session: approval.Session, Message: approval.Message, Approval: &approval,
		Text: approval.Detail, Command: "drover approve " + string(approval.ID),
	}
	if approval.Question {
		need.Command += " -m ANSWER"
	}
	return need
}

func ofOutcome(m drover.Message) (need drover.Need, has bool) {
	need = drover.Need{Kind: drover.NeedFailed, Session: m.Session, Message: m.ID, Title: m.Title, Text: words.Explanation(m)}
	switch retry := "drover retry " + string(m.ID); {
	case m.Outcome == drover.OutcomeUnknown:
		// A retry could do the work twice, so the suggested command is a resume.
		need.Kind, need.Command = drover.NeedUnknown, words.Resume(m)
	case m.Outcome == drover.OutcomeHalted && m.DispatchState != drover.DispatchRejected:
		need.Kind, need.Command = drover.NeedHalted, words.Resume(m)
	case m.Rejection != nil && m.Rejection.Category == drover.CategoryContent:
		need.Command = dismissal(string(m.ID)) // The same content would be rejected again.
	case m.Remedy != "":
		need.Command = m.Remedy + " && " + retry
	default:
		need.Command = retry
	}
	return need, wentWrong(m)
}

// dismissal is the command of a need that no other command would clear.
func dismissal(name string) string { return "drover dismiss " + name }

// ofReviews returns the needs of reviews, which must be sorted latest first. Only the latest review of
// each target counts.
func ofReviews(reviews []drover.Review, applied map[drover.ReviewID]bool) (needs []drover.Need) {
	seen := map[[2]string]bool{}
	for _, r := range reviews {
		target := [2]string{r.Dir, r.Target}
		if seen[target] {
			continue
		}
		seen[target] = true
		need := drover.Need{Kind: drover.NeedReview, Review: r.ID, Title: r.Target, Text: string(r.Detail)}
		switch {
		case r.Open(), r.Verdict == drover.VerdictStopped, applied[r.ID]:
		case r.Verdict == drover.VerdictClean:
			need.Command = string(r.Apply)
			need.Text = cmp.Or(need.Text, "It is clean with its fixes, which are not on your branch.") + " Apply them in " + r.Dir + "."
		case r.Remedy != "":
			need.Command = r.Remedy
		case len(r.Workers) > 0: // Otherwise there was nothing to review, or its message is the need.
			need.Command, need.Text = dismissal(string(r.ID)), fmt.Sprintf("%s `drover show %s` has its report.", need.Text, r.ID)
		}
		if need.Command != "" {
			needs = append(needs, need)
		}
	}
	return needs
}
