package recap

import (
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

// answerBytes is how much of an answer a recap has.
const answerBytes = 1 << 10

// Facts are what a recap is made from.
type Facts struct {
	Since, Until time.Time
	// Status has every session that has open work or a pause, and the reviews.
	Status drover.Status
	// Tasks has the open ones, and those that ended in the period.
	Tasks []drover.Task
	// Ended has the period's messages with the latest first, and Outcomes their count.
	Ended    []drover.Message
	Outcomes map[drover.Outcome]int
	// Unrun has the messages that may have ended without running, including some from before the period.
	Unrun []Unrun
	// Harmful has the messages that did harm, and whose checkpoints have not expired.
	Harmful []drover.Message
	// LeftOut has the latest message of each open session whose commit left something out.
	LeftOut []drover.Message
	// Applied has the reviews whose branch of fixes was merged or deleted.
	Applied map[drover.ReviewID]bool
	// SpentToday has the agents whose account has used up its daily budget.
	SpentToday map[string]bool
	// Dismissed has the [Digest] of each need that a person took off the list.
	Dismissed map[string]bool

	Tracks    []Track
	Accounts  []drover.Account
	Schedules []drover.Schedule
}

// Make returns the recap of some facts. No list in it is nil.
func Make(f Facts) drover.Recap {
	r := Chart(f.Tracks, f.Since, f.Until)
	r.Outcomes, r.Accounts, r.Warnings = f.Outcomes, f.Accounts, warnings(f)
	r.Reviews, r.Branches, r.Tasks = []drover.Review{}, []drover.Branch{}, append([]drover.Task{}, f.Tasks...)
	for _, list := range []*[]drover.Message{&r.Running, &r.Waiting, &r.Finished, &r.Failed, &r.Stopped} {
		*list = []drover.Message{}
	}

	for _, s := range byAge(f.Status.Sessions) {
		switch {
		case s.Review != "" || s.Current == nil || !s.Current.Open() || len(s.Approvals) > 0:
		case s.State == drover.SessionRunning || s.Wait != nil && s.Wait.Cause == drover.WaitCheck:
			r.Running = append(r.Running, *s.Current)
		case s.State == drover.SessionWaiting || attached(s):
			r.Waiting = append(r.Waiting, *s.Current)
		}
	}

	measured := map[string]bool{}
	for _, message := range f.Ended {
		message.Text = text.Head(message.Text, answerBytes)
		switch {
		case message.Outcome == drover.OutcomeCompleted:
			r.Finished = append(r.Finished, message)
		case wentWrong(message):
			r.Failed = append(r.Failed, message)
		default:
			r.Stopped = append(r.Stopped, message)
		}
		if branch := message.Branch; branch != nil && branch.Head != "" && !measured[branch.Name] {
			if measured[branch.Name] = true; branch.Files > 0 {
				r.Branches = append(r.Branches, *branch)
			}
		}
	}

	for _, review := range f.Status.Reviews {
		if review.Open() || review.EndedAt != nil && !review.EndedAt.Before(f.Since) {
			r.Reviews = append(r.Reviews, review)
		}
	}
	r.Needs = needs(f, r.Reviews)
	return r
}

// wentWrong reports whether a message ended badly, and not because a person chose to end it.
func wentWrong(m drover.Message) bool {
	_, tone := words.Standing(m)
	return tone == words.Bad || m.AdmissionReason == drover.AdmissionAfterFailed
}

// warnings leaves out what is a need already.
func warnings(f Facts) []string {
	return slices.DeleteFunc(append([]string{}, f.Status.Warnings...), func(warning string) bool {
		return slices.ContainsFunc(f.Schedules, func(s drover.Schedule) bool { return s.Reason == warning })
	})
}

// byAge sorts sessions oldest first, an order that does not change as they work.
func byAge(sessions []drover.Session) []drover.Session {
	return slices.SortedStableFunc(slices.Values(sessions), func(a, b drover.Session) int { return a.CreatedAt.Compare(b.CreatedAt) })
}

func attached(s drover.Session) bool { return s.Wait != nil && s.Wait.Cause == drover.WaitAttached }
