package recap

import (
	"slices"
	"time"

	"github.com/drover-sh/drover"
)

// An Unrun is a message that may have ended without running. Work that fails while it runs pauses its
// session, and the report finds it through that pause. An Unrun pauses nothing, so it is listed
// separately.
type Unrun struct {
	drover.Message
	// Last is the message's last automatic retry, or the message itself if it has none.
	Last drover.Message
	// Later has the messages that its session was sent after it, without the automatic ones.
	Later []drover.Message
	// HasSession is false if the message would have opened a session, and was turned away.
	HasSession bool
}

// ofUnrun returns needs in the order of sending, which is the order to retry a chain in.
// covered has the messages that are a need already.
func ofUnrun(all []Unrun, since time.Time, covered map[drover.MessageID]bool) (needs []drover.Need) {
	retriedAs := map[drover.MessageID]drover.MessageID{}
	for _, u := range all {
		retriedAs[u.Last.ID] = u.Last.RetriedAs
	}
	for _, u := range slices.SortedStableFunc(slices.Values(all), func(a, b Unrun) int { return a.CreatedAt.Compare(b.CreatedAt) }) {
		retry, listed := retriedAs[u.RetryOf]
		switch {
		case u.Last.DispatchState != drover.DispatchRejected, covered[u.Last.ID], u.dealtWith():
		case u.Schedule != "": // A schedule runs again, and becomes a need itself if it cannot.
		case listed && retry != u.ID: // If a retry was turned away, the first message remains the need.
		case !u.HasSession && u.EndedAt.Before(since): // It has no session to close, so the need ends with the period.
		default:
			if need, has := ofOutcome(u.Message); has {
				needs = append(needs, need)
			}
		}
	}
	return needs
}

// dealtWith reports whether a person has retried it, or has given its session other work since it ended.
func (u Unrun) dealtWith() bool {
	return u.Last.RetriedAs != "" || slices.ContainsFunc(u.Later, func(m drover.Message) bool {
		return m.Origin == drover.OriginPerson && m.Outcome != drover.OutcomeNotAdmitted && m.CreatedAt.After(*u.EndedAt)
	})
}
