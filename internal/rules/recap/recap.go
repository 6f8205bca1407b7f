package recap

import (
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/text"
	"github.com/drover-sh/drover/internal/words"
)

// answerBytes is how much of an answer a recap has.
const answerBytes = 1 << 10

// Facts are what a recap is made from.
type Facts struct {
	Since, Until time.Time
	// Status has every session that has open work or a pause, and the reviews.
	Status drover.Status
	// Ended has the period's messages with the latest first, and Outcomes their count.
	Ended    []Ended
	Outcomes map[drover.Outcome]int

	Tracks    []Track
	Accounts  []drover.Account
	Schedules []drover.Schedule
}

// Ended is a message with an outcome.
type Ended struct {
	drover.Message
	// MovedOn is set if its session was closed, or has had a later message.
	MovedOn bool
}

// Make returns the recap of some facts. No list in it is nil.
func Make(f Facts) drover.Recap {
	r := Chart(f.Tracks, f.Since, f.Until)
	r.Outcomes, r.Accounts, r.Warnings = f.Outcomes, f.Accounts, append([]string{}, f.Status.Warnings...)
	r.Reviews, r.Branches = []drover.Review{}, []drover.Branch{}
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
	for _, ended := range f.Ended {
		message := ended.Message
		message.Text = text.Head(message.Text, answerBytes)
		switch _, tone := words.Standing(message); tone {
		case words.Good:
			r.Finished = append(r.Finished, message)
		case words.Quiet:
			r.Stopped = append(r.Stopped, message)
		default:
			r.Failed = append(r.Failed, message)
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

// byAge gives an order that does not change as sessions work.
func byAge(sessions []drover.Session) []drover.Session {
	return slices.SortedStableFunc(slices.Values(sessions), func(a, b drover.Session) int { return a.CreatedAt.Compare(b.CreatedAt) })
}

func attached(s drover.Session) bool { return s.Wait != nil && s.Wait.Cause == drover.WaitAttached }
