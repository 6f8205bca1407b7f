// Package taskrules decides where a task stands, and what its merge queue does next.
//
// A task's state is not stepped by events. [Observe] works it out afresh from facts about the session,
// its review and its branch, so a lost signal or a crash can only make it late, and never wrong.
//
// The JSON form of [State] is what the store keeps. Fields may be added, but not renamed.
package taskrules

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
)

// State is what drover remembers of a task.
type State struct {
	drover.Task
	// Host owns the task in a fleet. It is stored outside the JSON record.
	Host string `json:"-"`
	// Repo is the root of the person's repository, or with InClone that of the host's own clone.
	Repo    string `json:"repo,omitempty"`
	InClone bool   `json:"inClone,omitempty"`
	// Pushed is the last head that the task itself pushed from a clone.
	Pushed string `json:"pushed,omitempty"`
	// Due is the work that drover owes the task.
	Due Duty `json:"due,omitempty"`
	// Dormant is set for a session from before there were tasks or from a backup, until a person turns to it.
	// Nothing is checked, reviewed or removed meanwhile.
	Dormant bool `json:"dormant,omitempty"`

	// Seen is the session's last message when the task was last observed. Anchors are the
	// messages for which its followers may be waiting.
	Seen    drover.MessageID   `json:"seen,omitempty"`
	Anchors []drover.MessageID `json:"anchors,omitempty"`
	// Measured is where the last message had left the branch when Head and Base were measured.
	Measured string `json:"measured,omitempty"`
	// Accepted is a message whose question or failure the person passed over by landing the task.
	Accepted drover.MessageID `json:"accepted,omitempty"`
	// OwnReviews are those that the task started for commits which no message made.
	OwnReviews []OwnReview `json:"ownReviews,omitempty"`
	// Setback is why one head cannot be ready. Note is why it did not land though it is.
	Setback Setback `json:"setback,omitzero"`
	Note    Note    `json:"note,omitzero"`

	// Lacks is a task that it builds on, and that was closed or undone. It then lands only if a person names it.
	Lacks string `json:"lacks,omitempty"`
	// Landing is set from a request to land or revert the task until that has its result.
	Landing *Landing `json:"landing,omitempty"`
	// Proposal is set once it is to have a pull request. Published is the last head that its pull request had when that ended.
	Proposal  *Proposal `json:"proposal,omitempty"`
	Published string    `json:"published,omitempty"`
	// Asker asked for the latest landing or revert. Attended is set if a person turned to the task while it was
	// at rest, so that its landing is no news to them. Both last until its next work.
	Asker    drover.Actor `json:"asker,omitempty"`
	Attended bool         `json:"attended,omitempty"`
	// Repair is the latest message that sent it back to its agent, and Repairs counts them.
	Repair  Repair `json:"repair,omitzero"`
	Repairs int    `json:"repairs,omitempty"`
	// Arrival is set once it has landed.
	Arrival Arrival `json:"arrival,omitzero"`
	// End is the state in which it has ended, if it has.
	End drover.TaskState `json:"end,omitempty"`
	// LastEnded is when it had ended, if it has gone on since.
	LastEnded time.Time `json:"lastEnded,omitzero"`
	// Tidy is set once its worktree and branch were removed, as far as they could be. Kept says what was not.
	Tidy bool   `json:"tidy,omitempty"`
	Kept string `json:"kept,omitempty"`
}

// Tasks has, by name, a host's tasks that are not [State.Settled].
type Tasks map[string]State

// With returns the tasks and some more.
func (all Tasks) With(more []State) Tasks {
	if len(more) == 0 {
		return all
	}
	all = maps.Clone(all)
	for _, s := range more {
		all[s.Name] = s
	}
	return all
}

// Settled reports whether drover has nothing more to do for the task.
func (s State) Settled() bool { return s.State.Ended() && s.Due == "" }

// View returns the task for a reader who leaves it dormant, and so cannot know whether its head has changed.
func (s State) View() drover.Task {
	if !s.Dormant {
		return s.Task
	}
	if s.Checked, s.Reviewed = "", ""; s.State.InHand() || s.State == drover.TaskReady {
		s.set(drover.TaskWaiting, "drover looks at its branch when you next list the tasks.", "drover tasks")
	}
	return s.Task
}

// A Duty is work for one task. Each is safe to repeat.
type Duty string

// The duties.
const (
	// Check runs the task's check on its head.
	Check Duty = "check"
	// Review starts the last of OwnReviews.
	Review Duty = "review"
	// Fetch brings the branch from where another host pushed it, and Push pushes commits that no message made.
	Fetch Duty = "fetch"
	Push  Duty = "push"
	// Report tells the task's agent how its subtasks have ended.
	Report Duty = "report"
	// EndWithParent closes the session of a subtask whose parent has ended. Its branch stays.
	EndWithParent Duty = "end with parent"
	// SendRepair sends the Repair.
	SendRepair Duty = "repair"
	// Tend brings the pull request up to date, and answers what has happened there.
	Tend Duty = "tend"
	// Remove removes the worktree and the branch. The session stays open, and a message makes them again.
	Remove Duty = "remove"
	// Close closes the session too.
	Close Duty = "close"
)

// An OwnReview is of the head that a task had after one of its messages.
type OwnReview struct {
	ID    drover.ReviewID  `json:"id"`
	Head  string           `json:"head"`
	After drover.MessageID `json:"after"`
}

// A Setback holds a task in a state for as long as its head stays the same.
type Setback struct {
	Head   string           `json:"head"`
	State  drover.TaskState `json:"state"`
	Detail string           `json:"detail"`
}

// A Note says why a task did not land on a tip. A task that lands by itself tries again on the next.
type Note struct {
	Tip  string `json:"tip"`
	Text string `json:"text"`
}

// A Landing is a task's place in a merge queue.
type Landing struct {
	Onto  string    `json:"onto"`
	Push  bool      `json:"push,omitempty"`
	Since time.Time `json:"since"`
	// Named is set if a person asked for this very task.
	Named bool `json:"named,omitempty"`
	// Revert is set if the queue is to take the task's work out again.
	Revert bool `json:"revert,omitempty"`
	// Obstacle says what of the person's keeps it waiting.
	Obstacle string `json:"obstacle,omitempty"`
	// Move is set once a commit with its work has passed the check. It is committed before the target moves.
	Move *Move `json:"move,omitempty"`
	// Pushed is its part of a move that was given up, and that the remote may have taken all the same.
	Pushed Arrival `json:"pushed,omitzero"`
}

// A Move takes a target From one commit To another, which may bring several tasks.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Part is this task's.
	Part Arrival `json:"part"`
}

// An Arrival is how a task's Head came to be on a target. Its work is the diff from Before to After.
type Arrival struct {
	Head   string `json:"head"`
	Before string `json:"before"`
	After  string `json:"after"`
	// Commit is the first of the target's that has the work.
	Commit string `json:"commit"`
	// ByHand is set if the person merged it.
	ByHand bool `json:"byHand,omitempty"`
	// Undone is set once it has been reverted.
	Undone bool `json:"undone,omitempty"`
}

// A Repair is a message that asks a task's agent to make its work fit the target, or to answer its pull request.
type Repair struct {
	ID drover.MessageID `json:"id"`
	// Tip, if set, is merged into the task's branch first. Base and Own are as in a [Clash], and Base defaults to the task's.
	Tip    string `json:"tip"`
	Base   string `json:"base,omitempty"`
	Own    bool   `json:"own,omitempty"`
	Prompt string `json:"prompt"`
	Verify string `json:"verify,omitempty"`
	// Failing is the task's state if the repair fails.
	Failing drover.TaskState `json:"failing"`
}

// TermsOf works out a task's standing terms from its messages, oldest first.
func TermsOf(messages []*session.Message) drover.TaskTerms {
	terms := drover.TaskTerms{Land: drover.LandManual, Strategy: drover.StrategySquash}
	for _, m := range messages {
		if asked := m.SentWith(); givesWork(m) {
			terms = Amend(terms, asked)
		}
	}
	return terms
}

// givesWork reports whether a message is somebody's request, and not drover's own sequel to one.
func givesWork(m *session.Message) bool {
	return !m.Unapplied && (m.Origin == drover.OriginPerson || m.Origin == drover.OriginSchedule || m.Origin == drover.OriginSubtask)
}

// Amend returns terms with all that a request says in their place.
func Amend(terms drover.TaskTerms, request drover.Request) drover.TaskTerms {
	return drover.TaskTerms{
		Verify: cmp.Or(request.Verify, terms.Verify), Review: request.Review || terms.Review && !request.NoReview,
		Land: cmp.Or(request.Land, terms.Land), Strategy: cmp.Or(request.Strategy, terms.Strategy),
	}
}

// BuiltOn names the tasks that come after one, directly or through others.
func BuiltOn(name string, all []State) (names []string) {
	for next := []string{name}; len(next) > 0; next = next[1:] {
		for _, s := range all {
			if slices.Contains(s.After, next[0]) && s.Name != name && !slices.Contains(names, s.Name) {
				names, next = append(names, s.Name), append(next, s.Name)
			}
		}
	}
	return names
}
