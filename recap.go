package drover

import "time"

// A Recap says what happened in a period, and what needs a person now.
type Recap struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`

	// Needs, Running and Waiting are as of Until, however long ago they began.
	Needs   []Need    `json:"needs"`
	Running []Message `json:"running"`
	// Waiting has the first message of each session that goes on by itself.
	Waiting []Message `json:"waiting"`

	// Tasks has the open ones and those that ended in the period, oldest first. Their messages, branches and
	// reviews are in the other lists too, as they were at the time.
	Tasks []Task `json:"tasks"`

	// Finished has the messages that completed, Stopped those that a person ended,
	// and Failed the rest, each with the latest first and only the start of its Text.
	// Continues and the work of reviews are left out.
	Finished []Message `json:"finished"`
	Failed   []Message `json:"failed"`
	Stopped  []Message `json:"stopped"`
	// Outcomes counts all the period's messages by outcome, including those that the lists above have no
	// room for.
	Outcomes map[Outcome]int `json:"outcomes"`
	// Branches has each branch with changes, as its latest message left it.
	Branches []Branch `json:"branches"`
	// Reviews has the open ones and those that ended, without their Log.
	Reviews []Review `json:"reviews"`

	Effort
	// Timelines has one for each session that was not idle, in the order they began.
	Timelines []Timeline `json:"timelines"`
	// Spend is the running total of Usage.
	Spend    []SpendPoint `json:"spend"`
	Accounts []Account    `json:"accounts"`
	// Warnings are those of [Status].
	Warnings []string `json:"warnings"`
}

// Effort is what a period cost. Times add up over sessions, so they can exceed its length.
type Effort struct {
	Usage  Usage `json:"usage"`
	WorkMs int64 `json:"workMs"`
	// WaitedMs has the time in which open work could not run, by its cause.
	WaitedMs map[WaitCause]int64 `json:"waitedMs"`
}

// A Need is something that waits for a person, such as an approval or a failed message.
type Need struct {
	Kind NeedKind `json:"kind"`
	// Text says what is wrong, and is untrusted.
	Text string `json:"text"`
	// Command is the usual way to deal with it.
	Command string `json:"command"`

	// These say what it is about, as far as they apply.
	Session  string    `json:"session,omitempty"`
	Message  MessageID `json:"message,omitempty"`
	Title    string    `json:"title,omitempty"`
	Approval *Approval `json:"approval,omitempty"`
	Account  string    `json:"account,omitempty"`
	Review   ReviewID  `json:"review,omitempty"`
	Schedule string    `json:"schedule,omitempty"`
	Task     *Task     `json:"task,omitempty"`
	// Queued counts the messages that wait behind it.
	Queued int `json:"queued,omitempty"`
}

// NeedKind is the kind of a [Need].
type NeedKind string

// The kinds of need, from the most urgent.
const (
	NeedApproval NeedKind = "approval"
	// NeedUndo is a message that removed work of the person's, or gave git code to run.
	NeedUndo    NeedKind = "undo"
	NeedConfig  NeedKind = "config"
	NeedAccount NeedKind = "account"
	NeedHalted  NeedKind = "halted"
	NeedUnknown NeedKind = "unknown"
	NeedFailed  NeedKind = "failed"
	NeedPaused  NeedKind = "paused"
	// NeedTask is a task that needs a person for a cause that has no kind of its own, such as a question.
	NeedTask NeedKind = "task"
	// NeedLeftOut is a worktree with work that is not on its branch, or a branch that holds a secret.
	NeedLeftOut  NeedKind = "left_out"
	NeedSchedule NeedKind = "schedule"
	NeedReview   NeedKind = "review"
)

// A Timeline is how one session spent a period.
type Timeline struct {
	Session string `json:"session"`
	// Review is the one that it works for, if any.
	Review ReviewID `json:"review,omitempty"`
	// Spans are in order. The session was idle between them.
	Spans []Span `json:"spans"`
	Effort
}

// A Span is a stretch of a [Timeline].
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// State is running, waiting, paused or halted.
	State SessionState `json:"state"`
	// Cause is set if open work could not run.
	Cause WaitCause `json:"cause,omitempty"`
}

// A SpendPoint is all that was spent from the start of a period up to a time.
type SpendPoint struct {
	Time time.Time `json:"time"`
	Usage
}

// An Account is a login and how near it is to its limits.
type Account struct {
	Name string `json:"name"`
	Hold *Hold  `json:"hold"`
	// Windows are as its agents last reported them. Not all agents do.
	Windows   []PlanWindow `json:"windows"`
	Today     Usage        `json:"today"`
	DayBudget Budget       `json:"dayBudget,omitzero"`
}

// A PlanWindow is one usage limit of a subscription.
type PlanWindow struct {
	// Name is short, such as "5h" or "weekly". It may be empty.
	Name        string     `json:"name"`
	UsedPercent int        `json:"usedPercent"`
	ResetsAt    *time.Time `json:"resetsAt"`
	SeenAt      time.Time  `json:"seenAt"`
}

// A PageLink signs one browser in to the daemon's web page.
type PageLink struct {
	// URL works once, until ExpiresAt. Whoever opens it can run code as the daemon's user.
	URL string `json:"url"`
	// RemoteURL is the same link through the address that the settings give the page, if any.
	RemoteURL string    `json:"remoteUrl,omitempty"`
	ExpiresAt time.Time `json:"expiresAt"`
}
