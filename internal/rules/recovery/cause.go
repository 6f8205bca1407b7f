package recovery

import (
	"time"

	"github.com/drover-sh/drover"
)

// A cause is a class of failure and our label for it.
type cause struct {
	class drover.FailureClass
	label string
}

var (
	causeOverload   = cause{drover.FailureTransient, "overloaded"}
	causeRateLimit  = cause{drover.FailureTransient, "rate limit"}
	causeServer     = cause{drover.FailureTransient, "server error"}
	causeConnection = cause{drover.FailureTransient, "connection lost"}
	causeTimeout    = cause{drover.FailureTransient, "timeout"}
	causeTransient  = cause{drover.FailureTransient, "agent error"}
	causeUsageLimit = cause{drover.FailureUsageLimit, "usage limit"}
	causeContext    = cause{drover.FailureContext, "context too long"}
	causeAuth       = cause{drover.FailureAuth, "not signed in"}
	causeBilling    = cause{drover.FailureBilling, "billing problem"}
	causeInvalid    = cause{drover.FailureInvalid, "invalid request"}
	causeUnknown    = cause{drover.FailureOther, "agent error"}
)

// diagnose starts from the structured fields and lets the wording refine them.
func diagnose(report Report, said statement, now time.Time) cause {
	status := report.Status
	if causeOfStatus(status) == causeUnknown {
		status = said.status
	}
	found := causeOfFields(report.Class, status)
	if phrase := matchPhrase(said); phrase.refines(found, status, said) {
		found = phrase.cause
	}

	if blockingWindow(report.Windows, now).spentAt(now) {
		throttled := found == causeRateLimit || found.class == drover.FailureTransient && status == 429
		// Credits are only a way past a spent window, whose reset serves as well.
		noWayPast := report.Class == drover.FailureUsageLimit && outOfCredits().MatchString(said.words)
		if throttled && !deniesUsageLimit(said.words) || noWayPast {
			return causeUsageLimit
		}
	}
	return found
}

// causeOfFields prefers the agent's class, unless the status says more.
func causeOfFields(class drover.FailureClass, status int) cause {
	byStatus := causeOfStatus(status)
	switch class {
	case drover.FailureUsageLimit:
		return causeUsageLimit
	case drover.FailureContext:
		return causeContext
	case drover.FailureAuth:
		return causeAuth
	case drover.FailureBilling:
		return causeBilling
	case drover.FailureInvalid:
		if byStatus != causeAuth && byStatus != causeBilling {
			return causeInvalid
		}
	case drover.FailureTransient:
		if byStatus == causeUnknown {
			return causeTransient
		}
	default:
	}
	return byStatus
}

func causeOfStatus(status int) cause {
	switch {
	case status == 401:
		return causeAuth
	case status == 402:
		return causeBilling
	case status == 408, status == 504, status == 524:
		return causeTimeout
	case status == 429:
		return causeRateLimit
	case status == 529:
		return causeOverload
	case status/100 == 4:
		return causeInvalid
	case status/100 == 5:
		return causeServer
	default:
		return causeUnknown
	}
}

// refines reports whether the phrase outranks what the fields say.
func (p phrase) refines(fields cause, status int, said statement) bool {
	switch fields.class {
	case drover.FailureTransient:
		if p.cause.class == drover.FailureTransient { // Only the label is at stake.
			return fields == causeTransient || p.weight == firm && status != 429 || fields == causeServer && p.cause == causeConnection
		}
		return p.weight == firm
	case drover.FailureInvalid:
		if p.cause.class == drover.FailureTransient { // GitHub and Google throttle with 403.
			return p.cause == causeRateLimit && status == 403
		}
		return p.weight == firm
	case drover.FailureAuth:
		return p.weight == firm && (p.cause == causeBilling || p.cause == causeUsageLimit)
	case drover.FailureBilling:
		return p.cause == causeUsageLimit && said.times.any()
	case drover.FailureUsageLimit:
		return p.weight == firm && p.cause == causeBilling
	case drover.FailureContext:
		return false
	default:
		return true
	}
}
