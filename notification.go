package drover

import "time"

// NotificationID is the same on every try and at every target, so that a
// receiver can drop a repeat.
type NotificationID string

// A Notification is what a command reads on stdin, and the body of a webhook.
// Fields may be added, but none is renamed or given another meaning.
type Notification struct {
	ID   NotificationID   `json:"id"`
	Type NotificationType `json:"type"`
	// Timestamp is when it happened, not when it was sent.
	Timestamp time.Time `json:"timestamp"`

	// Title is one line. Text is a few more, which quote prompts and agents and so
	// are untrusted.
	Title string `json:"title"`
	Text  string `json:"text"`
	// Next is the command that a person needs now.
	Next string `json:"next,omitempty"`

	Session string `json:"session,omitempty"`
	// Message has at most the first 4 KiB of its answer.
	Message  *Message  `json:"message,omitempty"`
	Wait     *Wait     `json:"wait,omitempty"`
	Approval *Approval `json:"approval,omitempty"`
	Review   ReviewID  `json:"review,omitempty"`
	Verdict  Verdict   `json:"verdict,omitempty"`
	Schedule string    `json:"schedule,omitempty"`
	// Task is set if the notification tells that a task has come to rest. Message and Review are then its latest.
	Task *Task `json:"task,omitempty"`
}

// NotificationType is what a [Notification] tells.
type NotificationType string

const (
	// NotifyFinished is a message that completed.
	NotifyFinished NotificationType = "finished"
	// NotifyFailed is a message that failed, or that was accepted and then never ran.
	NotifyFailed NotificationType = "failed"
	// NotifyHalted is a message that a guard ended.
	NotifyHalted NotificationType = "halted"
	// NotifyUnknown is a message of which nobody can tell whether its agent got it.
	NotifyUnknown NotificationType = "unknown"
	// NotifyWaiting is a long wait, which ends by itself.
	NotifyWaiting NotificationType = "waiting"
	// NotifyApproval is a tool call or a question that waits for a person.
	NotifyApproval NotificationType = "approval"
	// NotifyHeld is an account that needs a person.
	NotifyHeld NotificationType = "held"
	// NotifyPaused is a message that waits because its folder is on another branch.
	NotifyPaused NotificationType = "paused"
	// NotifySchedule is a schedule that needs a person.
	NotifySchedule NotificationType = "schedule"
	// NotifyReview is a review's verdict.
	NotifyReview NotificationType = "review"
	// NotifyTest is sent only when a person asks for it.
	NotifyTest NotificationType = "test"
)

// A Delivery is one notification on its way to one target.
type Delivery struct {
	Target string        `json:"target"`
	State  DeliveryState `json:"state"`
	// Tries counts the tries that have ended.
	Tries int `json:"tries"`
	// NextTry is set while it waits out a failure.
	NextTry *time.Time `json:"nextTry"`
	// Error says why the last try failed, or why there was none.
	Error        OptionalText `json:"error" nullable:"true"`
	EndedAt      *time.Time   `json:"endedAt"`
	Notification Notification `json:"notification"`
}

// DeliveryState is where a [Delivery] stands. All but the first are final.
type DeliveryState string

const (
	// DeliveryPending waits for its turn, or for another try.
	DeliveryPending DeliveryState = "pending"
	// DeliverySent was taken by its target.
	DeliverySent DeliveryState = "sent"
	// DeliveryFailed was refused for good, or given up.
	DeliveryFailed DeliveryState = "failed"
)
