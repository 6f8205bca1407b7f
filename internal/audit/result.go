package audit

import "github.com/drover-sh/drover"

// A result is how an event turned out, in drover's word and in OCSF's terms.
type result struct {
	word             string
	status, severity term
	control          control
}

func success[T ~string](word T) result {
	return result{word: string(word), status: statusSuccess, severity: severityInformational}
}

func failure[T ~string](word T) result {
	return result{word: string(word), status: statusFailure, severity: severityLow}
}

func doubt[T ~string](word T) result {
	return result{word: string(word), status: statusUnknown, severity: severityLow}
}

func neither[T ~string](word T) result {
	return result{word: string(word), status: other(string(word)), severity: severityInformational}
}

func halt[T ~string](word T) result {
	return result{string(word), statusFailure, severityMedium, controlBlocked}
}

func (r result) by(c control) result {
	r.control = c
	return r
}

func resultOf(event drover.Event) result {
	switch event.Type {
	case drover.EventAdmission:
		if event.Disposition.Admitted() {
			return success(event.Disposition)
		}
		return failure(event.Disposition)
	case drover.EventDispatch:
		return dispatchResult(event.DispatchState)
	case drover.EventDecision:
		return decisionResult(event.Action)
	case drover.EventToolResult:
		if event.Action != "" {
			return decisionResult(event.Action)
		}
		if event.Tool != nil && event.Tool.Failed {
			return failure("")
		}
	case drover.EventApproval:
		if event.Approval != nil {
			return approvalResult(event.Approval.State)
		}
	case drover.EventWaiting:
		if event.Wait != nil && event.Wait.Cause == drover.WaitSubtasks {
			return success("")
		}
		return failure("")
	case drover.EventOutcome:
		return outcomeResult(event.Outcome)
	case drover.EventToken, drover.EventPruned, drover.EventHost, drover.EventTask:
		return success(event.Rule)
	default:
	}
	return success("")
}

func dispatchResult(state drover.DispatchState) result {
	switch state {
	case drover.DispatchAccepted:
		return success(state)
	case drover.DispatchRejected:
		return failure(state)
	default:
		return doubt(state)
	}
}

func decisionResult(action drover.Action) result {
	switch action {
	case drover.ActionAllow:
		return success(action).by(controlAllowed)
	case drover.ActionAsk:
		return neither(action).by(controlDelayed)
	case drover.ActionDeny:
		return failure(action).by(controlBlocked)
	case drover.ActionHalt:
		return halt(action)
	default:
		return doubt(action)
	}
}

func approvalResult(state drover.ApprovalState) result {
	switch state {
	case drover.ApprovalPending:
		return neither(state).by(controlDelayed)
	case drover.ApprovalApproved:
		return success(state).by(controlApproved)
	case drover.ApprovalDenied:
		return failure(state).by(controlRejected)
	case drover.ApprovalExpired, drover.ApprovalWithdrawn:
		return failure(state).by(controlBlocked)
	default:
		return doubt(state)
	}
}

func outcomeResult(outcome drover.Outcome) result {
	switch outcome {
	case drover.OutcomeCompleted:
		return success(outcome)
	case drover.OutcomeStopped, drover.OutcomeSuperseded:
		return neither(outcome)
	case drover.OutcomeFailed, drover.OutcomeNotAdmitted, drover.OutcomeRejected:
		return failure(outcome)
	case drover.OutcomeHalted:
		return halt(outcome)
	default:
		return doubt(outcome)
	}
}
