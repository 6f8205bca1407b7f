// Package notice decides which events a person hears of, in what words, and for
// how long a target is tried.
package notice

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	answerBytes = 4 << 10
	// sameReset is how close two resets of one account must be to count as one
	// limit. Sessions that are told "in 2 hours" each work out their own.
	sameReset = 10 * time.Minute
)

// Facts are an event, and what surrounds it as it is committed.
type Facts struct {
	Event drover.Event
	// Message and Review are those that the event names, or the latest of its task.
	Message *drover.Message
	Review  drover.Review
	// SenderTold is set if the message was turned away in the reply to its sender.
	SenderTold bool
	// Stranded counts the messages that wait behind the session's pause.
	Stranded int
	// NeedsNoResume is set unless the session is halted.
	NeedsNoResume bool
	Account       string
	// StuckSince is when the failures began that the work has yet to get past.
	StuckSince time.Time
	// Zone is the one in which the words name times.
	Zone *time.Location
}

// Types lists those that a target can choose from.
func Types() []drover.NotificationType {
	return []drover.NotificationType{
		drover.NotifyFinished, drover.NotifyFailed, drover.NotifyHalted, drover.NotifyUnknown, drover.NotifyWaiting,
		drover.NotifyApproval, drover.NotifyHeld, drover.NotifyPaused, drover.NotifySchedule, drover.NotifyReview,
	}
}

// TypeOf returns the type of notification that an event may lead to, or "". It is
// cheap, so that nobody gathers the facts of the many that lead to none.
func TypeOf(event drover.Event) drover.NotificationType {
	switch wait := event.Wait; {
	case event.Type == drover.EventTask:
		return typeOfTask(event)
	case event.Type == drover.EventOutcome && event.Attempt == "" && !LeftToTask(event):
		return typeOfOutcome(event)
	case event.Type == drover.EventWaiting && wait != nil && wait.Cause == drover.WaitContinue && wait.Until.After(event.Time):
		return drover.NotifyWaiting
	case event.Type == drover.EventApproval && event.Approval.State == drover.ApprovalPending:
		return drover.NotifyApproval
	case event.Type == drover.EventHeld:
		return drover.NotifyHeld
	case event.Type == drover.EventPaused && wait != nil && wait.Cause == drover.WaitBranchSwitched:
		// Any other pause follows an outcome, which tells of it.
		return drover.NotifyPaused
	case event.Type == drover.EventSchedule:
		return drover.NotifySchedule
	case event.Type == drover.EventReview && event.Verdict != "" && event.Verdict != drover.VerdictStopped:
		return drover.NotifyReview
	}
	return ""
}

// typeOfOutcome leaves out what a person did themselves.
func typeOfOutcome(event drover.Event) drover.NotificationType {
	switch event.Outcome {
	case drover.OutcomeCompleted:
		return drover.NotifyFinished
	case drover.OutcomeHalted:
		return drover.NotifyHalted
	case drover.OutcomeUnknown:
		return drover.NotifyUnknown
	case drover.OutcomeRejected:
		if r := event.Rejection; r != nil && (r.Kind == drover.RejectedCancelled || r.Kind == drover.RejectedChatClosed) {
			return ""
		}
	case drover.OutcomeStopped, drover.OutcomeSuperseded:
		return ""
	case drover.OutcomeFailed, drover.OutcomeNotAdmitted:
	}
	return drover.NotifyFailed
}

// For returns the notification for an event, if it calls for one. Events that
// tell of the same thing get the same id, and only the first is to be sent.
func For(f Facts, longWait time.Duration) (drover.Notification, bool) {
	event := f.Event
	n := drover.Notification{
		Type: TypeOf(event), Timestamp: event.Time, Session: event.Session, Wait: event.Wait,
		Approval: event.Approval, Review: event.Review, Verdict: event.Verdict, Schedule: event.Schedule,
	}
	n.ID = idOf(n.Type, event.Time, event.Session, event.Message, event.Review, event.Schedule, event.Rule)
	if f.Message != nil {
		n.Message = new(*f.Message)
		n.Message.Text = text.Head(n.Message.Text, answerBytes)
		n.Review, n.Schedule = n.Message.Review, n.Message.Schedule
	}
	if event.Task != nil {
		return f.ofTask(n)
	}
	worker := f.Message != nil && f.Message.Origin == drover.OriginReview

	switch n.Type {
	case "":
		return n, false
	case drover.NotifyFinished, drover.NotifyFailed, drover.NotifyHalted, drover.NotifyUnknown:
		if worker || f.SenderTold || f.Message == nil || f.Message.Origin == drover.OriginSubtask {
			return n, false
		}
	case drover.NotifyWaiting:
		since := f.waitBegan()
		// A limit holds up other work too. A worker's other waits are its review's business.
		if event.Wait.Until.Sub(since) < longWait || worker && !f.limitResets() {
			return n, false
		}
		n.ID = idOf(n.Type, since, event.Message)
		if f.limitResets() {
			n.ID = idOf(n.Type, event.Failure.ResetsAt.Round(sameReset), f.Account)
		}
	case drover.NotifyReview:
		if f.Review.Task != "" {
			return n, false
		}
	case drover.NotifyApproval:
		n.ID = idOf(n.Type, event.Time, event.Approval.ID)
	default:
	}
	f.word(&n)
	return n, true
}

// Test returns the notification that shows whether a target works.
func Test(now time.Time) drover.Notification {
	return drover.Notification{
		ID: idOf(drover.NotifyTest, now), Type: drover.NotifyTest, Timestamp: now,
		Title: "A test from drover", Text: "Notifications reach this target.",
	}
}

// limitResets reports whether the wait is for a usage limit with a known end.
func (f Facts) limitResets() bool {
	failure := f.Event.Failure
	return failure != nil && failure.Class == drover.FailureUsageLimit && failure.ResetsAt != nil
}

func (f Facts) waitBegan() time.Time {
	if f.StuckSince.IsZero() || f.limitResets() {
		return f.Event.Time
	}
	return f.StuckSince
}

func idOf(kind drover.NotificationType, at time.Time, subject ...any) drover.NotificationID {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %q", kind, at.UnixNano(), subject))
	return drover.NotificationID("ntf_" + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:10])))
}
