package recovery

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sh/drover"
)

// ContinuePrompt is the whole text of every automatic continue.
const ContinuePrompt = "Your last turn was ended by an error, not by the person you are working for. " +
	"Carry on from where you were, and do not begin again or redo finished steps. " +
	"If you cannot tell where you were, say so and stop."

// CarriedPromptHeading joins the original prompt to [ContinuePrompt], for an
// agent that is known to have erased it.
const CarriedPromptHeading = "\n\nThe error also erased the person's request from your context. It was:\n\n"

// The range and the default of [drover.ContinueSettings.Limit].
const (
	MinLimit     = 1
	MaxLimit     = 999
	DefaultLimit = 99
)

const (
	backoffFactor = 3
	maxJitter     = 0.1

	// By default the tries span over three minutes, which outlasts a hiccup.
	maxUnchanged = 5

	// A limit with no known reset is probed from twelve first delays apart,
	// which is a minute by default, up to maxProbeGap.
	probeFactor = 12
	maxProbeGap = 30 * time.Minute
)

// A Policy is the settings that govern continues.
type Policy struct {
	drover.ContinueSettings
	FirstDelay  time.Duration
	MaxDelay    time.Duration
	ResetMargin time.Duration
	MaxWait     time.Duration
	// Factor is by how much a backoff grows. Zero means backoffFactor.
	Factor int
}

// ForReview returns the policy of a review's sessions. Several hit one provider at
// once, so they wait longer at first: 30, 60, then every 120 s by default.
func (p Policy) ForReview() Policy {
	p.FirstDelay *= 6
	p.MaxDelay, p.Factor = 4*p.FirstDelay, 2
	return p
}

// Forbids says why continue number count of a message may not be made, or returns "".
func (p Policy) Forbids(count int, message drover.MessageID) string {
	switch {
	case !p.Enabled:
		return "automatic continues are off, so use " + retry(message) + " or `drover continue on`"
	case count <= p.Limit:
		return ""
	}
	advice := fmt.Sprintf("the limit on continues, %d, is reached, so send a follow-up", p.Limit)
	if p.Limit < MaxLimit {
		advice += fmt.Sprintf(" or raise it with `drover continue limit %d`", min(2*p.Limit, MaxLimit))
	}
	return advice
}

func retry(message drover.MessageID) string { return "`drover retry " + string(message) + "`" }

// A Stretch is what has been tried since a turn last completed.
type Stretch struct {
	// Message is the one that advice names.
	Message   drover.MessageID
	Continues int
	Compacted bool
	// Unchanged counts the turns in a row that this same unknown error has ended.
	Unchanged int
}

// A Plan is what to do about a failure.
type Plan struct {
	// GiveUp, if set, says why the message fails and what the person can do.
	GiveUp string
	// At is the earliest time to try again. It is zero if waiting cannot help.
	At time.Time
	// HoldAccount means that no turn of the account should start before At.
	HoldAccount bool
	Compact     bool
}

// Plan decides about one failure. chance is uniform in [0, 1).
func (p Policy) Plan(failure Reading, stretch Stretch, now time.Time, chance float64) Plan {
	var plan Plan
	switch failure.Class {
	case drover.FailureAuth:
		return Plan{HoldAccount: true, GiveUp: "sign in to the agent or correct its key, then use " + retry(stretch.Message)}
	case drover.FailureBilling:
		return Plan{HoldAccount: true, GiveUp: "add credit or check the plan's billing, then use " + retry(stretch.Message)}
	case drover.FailureInvalid:
		return Plan{GiveUp: "the provider refuses this request, so correct it or use a new session"}
	case drover.FailureContext:
		if stretch.Compacted {
			return Plan{GiveUp: "a second try did not fit either, so use a new session or a shorter prompt"}
		}
		plan = Plan{At: now, Compact: true}
	case drover.FailureUsageLimit:
		plan = Plan{At: p.afterLimit(failure, stretch, now, chance), HoldAccount: true}
	default:
		plan = Plan{At: now.Add(p.backoff(failure, stretch, chance))}
	}

	plan.GiveUp = p.Forbids(stretch.Continues+1, stretch.Message)
	if stretch.Unchanged >= maxUnchanged {
		plan.GiveUp = fmt.Sprintf("it came back unchanged %d times, so see to its cause, then use %s", stretch.Unchanged, retry(stretch.Message))
	}
	if lifts := liftsAt(failure, now); lifts.Sub(now) > p.MaxWait {
		plan.GiveUp = fmt.Sprintf("it lasts until %s, which is beyond max_wait, so use %s then",
			lifts.UTC().Format("2006-01-02 15:04 MST"), retry(stretch.Message))
	}
	return plan
}

// liftsAt is the time that the provider itself named.
func liftsAt(failure Reading, now time.Time) time.Time {
	if !failure.ResetsAt.IsZero() {
		return cmp.Or(failure.Earliest, failure.ResetsAt)
	}
	return now.Add(failure.RetryAfter)
}

func (p Policy) afterLimit(failure Reading, stretch Stretch, now time.Time, chance float64) time.Time {
	gap := jittered(p.grown(probeFactor*p.FirstDelay, stretch.Continues, maxProbeGap), chance)
	probe, reset := now.Add(max(min(gap, maxProbeGap), failure.RetryAfter)), failure.ResetsAt.Add(p.ResetMargin)
	switch {
	case !failure.Earliest.IsZero():
		// It is the middle one: the probe, unless that is too early to help or after the reset.
		return slices.SortedFunc(slices.Values([]time.Time{failure.Earliest, probe, reset}), time.Time.Compare)[1]
	case !failure.ResetsAt.IsZero():
		return reset
	case failure.JustReset, failure.WindowsUnreadable:
		return now.Add(p.backoff(failure, stretch, chance))
	}
	return probe
}

func (p Policy) backoff(failure Reading, stretch Stretch, chance float64) time.Duration {
	return max(jittered(p.grown(p.FirstDelay, stretch.Continues, p.MaxDelay), chance), failure.RetryAfter)
}

func (p Policy) grown(delay time.Duration, times int, ceiling time.Duration) time.Duration {
	for ; times > 0 && delay < ceiling; times-- {
		delay *= time.Duration(cmp.Or(p.Factor, backoffFactor))
	}
	return min(delay, ceiling)
}

func jittered(delay time.Duration, chance float64) time.Duration {
	return delay + time.Duration(float64(delay)*maxJitter*chance)
}
