// Package issuerules decides which issues become tasks, what their agents are told, and when a task is
// spoken for on its issue, carried on or stopped.
//
// The JSON form of [State] is what the store keeps. Fields may be added, but not renamed.
package issuerules

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
)

// State is what drover remembers of the latest time that it took an issue. It outlasts the task, so that
// pruning that does not make the issue new.
type State struct {
	// Host has the task's checkout in a fleet. It is stored outside the JSON record.
	Host string `json:"-"`

	Place forge.Place `json:"place"`
	// Remote is how git reaches the Place from Dir.
	Remote string `json:"remote"`
	Dir    string `json:"dir"`
	Number int    `json:"number"`
	Phase  Phase  `json:"phase"`
	Claim  Claim  `json:"claim"`
	// Label is the one by which it was taken, if any, and Labelling the id of that label's giving.
	Label     string `json:"label,omitempty"`
	Labelling string `json:"labelling,omitempty"`

	// Request is the task's first message, with the issue as it read when it was taken, and Gist is what commits
	// and the pull request say of that. Both are kept until it is sent.
	Request *drover.Request `json:"request,omitempty"`
	Gist    string          `json:"gist,omitempty"`

	Sandbox  drover.Sandbox `json:"sandbox,omitempty"`
	Sender   drover.Actor   `json:"sender,omitempty"`
	Schedule string         `json:"schedule,omitempty"`
	// OwnEnv is set if the sender's environment was kept, so that the daemon's must not stand in for it.
	OwnEnv bool `json:"ownEnv,omitempty"`

	// Task is set once the first message has been sent.
	Task string `json:"task,omitempty"`
	// Heard has the ids of the comments that were sent to the task.
	Heard []string `json:"heard,omitempty"`
	// Told is the marker of the latest notice that was posted.
	Told string `json:"told,omitempty"`
	// End says why the claim is given up.
	End End `json:"end,omitempty"`
}

// A Phase says what drover owes an issue. All of that is safe to repeat.
type Phase string

const (
	// Claiming posts the claim, and makes the task if that is the earliest.
	Claiming Phase = "claiming"
	// Watching joins the task to its issue.
	Watching Phase = "watching"
	// Releasing stops the task if it is still open, and posts that the claim is over.
	Releasing Phase = "releasing"
	// Over owes nothing.
	Over Phase = "over"
)

// An End is a reason to give up a claim.
type End string

// The reasons.
const (
	// Outrun is for a claim that was not the earliest.
	Outrun End = "outrun"
	// Refused is for one whose task could not be made.
	Refused    End = "refused"
	Closed     End = "closed"
	Unlabelled End = "unlabelled"
	Landed     End = "landed"
	// Dropped is for a task that has ended without landing.
	Dropped End = "dropped"
)

// Key names an issue among those of all forges.
func Key(place forge.Place, number int) string {
	return fmt.Sprintf("%s#%d", strings.ToLower(place.WebURL), number)
}

// Key names the issue among those of all forges.
func (s State) Key() string { return Key(s.Place, s.Number) }

// Open reports whether drover still has something to do for the issue.
func (s State) Open() bool { return s.Phase != "" && s.Phase != Over }

// Actor is who stops the task, or carries it on, for the people on its issue.
func (s State) Actor() drover.Actor { return drover.Actor(fmt.Sprint("issue:", s.Number)) }

// Sent returns the state in which the issue has its task.
func (s State) Sent(task string) State {
	s.Phase, s.Task, s.Request, s.Gist = Watching, task, nil, ""
	return s
}

// Release returns the state in which the claim is given up.
func (s State) Release(end End) State {
	s.Phase, s.End = Releasing, end
	return s
}

// Finish returns the state in which nothing more is done. It is also that of an issue in a restored backup,
// since nobody can tell what the original has posted and heard.
func (s State) Finish() State {
	s.Phase, s.Request, s.Gist, s.Heard = Over, nil, "", nil
	return s
}

// Names are those that the task may get, the most readable first. They differ from round to round, since
// an earlier task's branch may still be on the forge.
func (s State) Names() []string {
	const longest = 30
	name, round := fmt.Sprint("issue-", s.Number), ""
	if s.Claim.Round > 1 {
		round = fmt.Sprint("-", s.Claim.Round)
	}
	repo := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(s.Place.Name), "-")
	return []string{name + round, name + "-" + strings.Trim(repo[:min(len(repo), longest)], "-") + round, name + "-" + string(s.Claim.ID)}
}
