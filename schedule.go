package drover

import "time"

// A ScheduleRequest asks for a message to be sent later, or again and again. It
// has exactly one of Cron, Every and At.
type ScheduleRequest struct {
	Name string `json:"name"`
	// Cron has the five fields of a crontab, or is a word such as @daily.
	Cron string `json:"cron,omitempty"`
	// Every is a duration such as 90m or 2d. The first run is that long from now.
	Every string `json:"every,omitempty"`
	// At is a time such as 02:30, "2027-01-05 9:00", 8h, or one in RFC 3339.
	At string `json:"at,omitempty"`
	// Zone is an IANA name, in which all times are read. It defaults to UTC.
	Zone string `json:"zone,omitempty"`
	// Deadline is a time such as 07:00 or 2h. Each run's deadline is worked out from the time of its slot.
	Deadline string `json:"deadline,omitempty"`
	// Issues is a label. Each run then makes tasks from the open issues that have it, as an [IssuesRequest] does.
	Issues string `json:"issues,omitempty"`
	// Request is what each run sends. It has no ID, After or Deadline.
	Request Request `json:"request"`
}

// A Schedule sends a message at each of its slots. A slot is one of the times at which it is due.
type Schedule struct {
	Name     string     `json:"name"`
	Cron     string     `json:"cron,omitempty"`
	Every    string     `json:"every,omitempty"`
	At       *time.Time `json:"at,omitempty"`
	Zone     string     `json:"zone"`
	Deadline string     `json:"deadline,omitempty"`

	// Title is the start of the prompt, on one line.
	Title string `json:"title"`
	Agent string `json:"agent"`
	Dir   string `json:"dir"`
	// Session is empty if each run opens its own.
	Session string `json:"session,omitempty"`
	// Issues is the label whose issues it takes, if any. Left has those that its latest run could not take.
	Issues string  `json:"issues,omitempty"`
	Left   []Issue `json:"left,omitempty"`

	Paused bool `json:"paused"`
	// Reason says why it is paused and what to do, unless a person paused it.
	Reason string `json:"reason,omitempty"`
	// Failures counts the failed runs since the last that completed, or a resume.
	Failures int `json:"failures"`
	// Next has the next few slots, and none while it is paused.
	Next []time.Time `json:"next"`
	// Current is the run that is open, or that waits for another try.
	Current *ScheduleRun `json:"current"`
	// Runs are what became of the last slots, with the latest first.
	Runs []ScheduleRun `json:"runs"`

	AddedBy   Actor     `json:"addedBy"`
	CreatedAt time.Time `json:"createdAt"`
}

// A ScheduleRun is what became of one slot, or of several missed ones in a row.
type ScheduleRun struct {
	Slot time.Time `json:"slot"`
	// Missed counts the slots, from Slot on, that had no run.
	Missed int `json:"missed,omitempty"`
	// Tries counts how often the run was put to admission.
	Tries int `json:"tries,omitempty"`
	// TryAt is when the run is put to admission again.
	TryAt *time.Time `json:"tryAt,omitempty"`
	// Message and its Session are those of the latest try, if that was stored.
	Message MessageID `json:"message,omitempty"`
	Session string    `json:"session,omitempty"`
	// Tasks names those that it made from issues.
	Tasks []string `json:"tasks,omitempty"`
	// Outcome is null while the run is open, and for missed slots.
	Outcome Outcome `json:"outcome" nullable:"true"`
	// Detail says, in a sentence, why it was missed, turned away or not completed.
	Detail string `json:"detail,omitempty"`
}
