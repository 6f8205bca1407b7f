package taskrules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/rules/session"
)

// A Proposal is a task's way through a pull request, from when that is wanted until the task is tidied away.
type Proposal struct {
	// Since is when it was last asked for, and Asks counts how often a person did. The terms alone count for none.
	Since time.Time `json:"since"`
	Asks  int       `json:"asks,omitempty"`
	// Named, Draft and Merge are from the latest request. Undraft is set until the draft has been ended once.
	Named   bool `json:"named,omitempty"`
	Draft   bool `json:"draft,omitempty"`
	Merge   bool `json:"merge,omitempty"`
	Undraft bool `json:"undraft,omitempty"`

	// Place has the pull request, and From has its Branch. Remote and PushTo are how git reaches each.
	Place  forge.Place `json:"place,omitzero"`
	From   forge.Place `json:"from,omitzero"`
	Remote string      `json:"remote,omitempty"`
	PushTo string      `json:"pushTo,omitempty"`
	Branch string      `json:"branch,omitempty"`
	// Pushed is the latest commit that Branch is known to have had, and that the task has taken in.
	Pushed string `json:"pushed,omitempty"`
	// Base is the branch that drover last gave the pull request. Stacked is set if that is another task's.
	Base    string `json:"base,omitempty"`
	Stacked bool   `json:"stacked,omitempty"`

	// The duty [Tend] is due while Sight differs from Tended, which is the one that it last finished with.
	Sight  Sight `json:"sight,omitzero"`
	Tended Sight `json:"tended,omitzero"`
	// Again is when to tend it though nothing seems to have changed.
	Again time.Time `json:"again,omitzero"`
	// Calm is a digest of what the forge last showed, and CalmSince is when that first appeared.
	Calm      string    `json:"calm,omitempty"`
	CalmSince time.Time `json:"calmSince,omitzero"`
	// Standing is what the last tending found. Trouble says why the forge could not be watched since.
	Standing Standing `json:"standing,omitzero"`
	Trouble  string   `json:"trouble,omitempty"`
	// HadChecks is set once any of its heads had one, so that a head without any does not pass for green.
	HadChecks bool `json:"hadChecks,omitempty"`

	// Heard has the comments that were answered. Owed has those that went to the agent in the message Asked.
	Heard []string         `json:"heard,omitempty"`
	Owed  []Comment        `json:"owed,omitempty"`
	Asked drover.MessageID `json:"asked,omitempty"`
	// Reported names the checks whose failure on the commit ReportedAt went to the agent.
	Reported   []string `json:"reported,omitempty"`
	ReportedAt string   `json:"reportedAt,omitempty"`
	// Turns counts the messages that it has sent to the agent since a person last turned to the task.
	Turns int `json:"turns,omitempty"`

	// Announced is set once the task has been open, so that this is news only once.
	Announced bool `json:"announced,omitempty"`
	// Over is set once the pull request has been closed, or merged as MergeCommit.
	Over        bool   `json:"over,omitempty"`
	MergeCommit string `json:"mergeCommit,omitempty"`
}

// A Sight is all that may call for a pull request to be tended.
type Sight struct {
	Own
	Stamp
}

// Own is the task's side of a [Sight].
type Own struct {
	Head    string           `json:"head,omitempty"`
	Message drover.MessageID `json:"message,omitempty"`
	Asks    int              `json:"asks,omitempty"`
	// Stack is the branch of the pull request that it builds on, while that is open.
	Stack string `json:"stack,omitempty"`
}

// A Stamp is the forge's side of a [Sight].
type Stamp struct {
	Pull string `json:"pull,omitempty"`
	Runs string `json:"runs,omitempty"`
	// Tip is the commit of its base branch.
	Tip string `json:"tip,omitempty"`
	// Round counts the times that [Proposal.Again] has passed.
	Round int `json:"round,omitempty"`
}

// A Standing is a state, and a sentence that says why. Troubled is set if drover cannot get on by itself.
type Standing struct {
	State    drover.TaskState `json:"state,omitempty"`
	Detail   string           `json:"detail,omitempty"`
	Troubled bool             `json:"troubled,omitempty"`
}

// Watched returns the place at which the task's pull request is to be watched, if it is.
func (s State) Watched() (forge.Place, bool) {
	if p := s.Proposal; p != nil && p.Place.Name != "" && !p.Over && s.End == "" && !s.Dormant {
		return p.Place, true
	}
	return forge.Place{}, false
}

// WithProposal returns the task with a changed copy of its proposal, if it still has one.
func (s State) WithProposal(change func(*State, *Proposal)) State {
	if s.Proposal != nil {
		if s.Proposal = new(*s.Proposal); s.Pull != nil {
			s.Pull = new(*s.Pull)
		}
		change(&s, s.Proposal)
	}
	return s
}

// Merges reports whether drover is to merge the task's pull request.
func (s State) Merges() bool { return s.Proposal.Merge || s.Terms.Land == drover.LandPullMerge }

// Propose asks for a task's pull request, or says why it cannot have one. One that is still at work gets it once it is ready.
func Propose(s State, request drover.ProposeRequest, now time.Time) (State, error) {
	p := *cmp.Or(s.Proposal, &Proposal{})
	retries := s.State == p.Standing.State || s.Setback.Head == string(s.Head) && s.Setback.State == s.State || s.Pull != nil && s.Repair.ID == s.Message
	switch {
	case s.State == drover.TaskLanded && s.Pull != nil:
		return s, nil
	case s.Landing != nil:
		return s, errors.New("it is in the merge queue")
	case s.Repo == "":
		return s, errNoRepo
	case s.State == drover.TaskQuestion && s.LastWords != "" && s.Files > 0:
		s.Accepted = s.Message
	case s.State.Ended() || s.State != drover.TaskReady && s.State != drover.TaskOpen && !s.State.InHand() && !retries:
		return s, fmt.Errorf("it is %s", StandingOf(s.State))
	}
	p.Since, p.Asks, p.Named = now, p.Asks+1, p.Named || slices.Contains(request.Tasks, s.Name)
	p.Draft, p.Merge, p.Undraft = request.Draft, request.Merge || p.Merge && !request.Draft, request.Merge
	p.Turns, p.Reported, p.Trouble = 0, nil, ""
	s.Proposal, s.Onto, s.Attended = &p, cmp.Or(request.Onto, s.Onto), !s.State.InHand()
	s.Setback, s.Note, s.Repairs = Setback{}, Note{}, 0
	if !s.State.InHand() {
		s.Repair = Repair{}
	}
	return s, nil
}

// noteRequests takes in what people have sent to the task since its pull request was asked for.
func (o *observation) noteRequests() {
	p := o.Proposal
	if p == nil {
		return
	}
	p = new(*p)
	o.Proposal = p
	for _, m := range o.Facts.Messages {
		// A person who asks for changes no longer wants what they asked to merge.
		if m.Origin == drover.OriginPerson && !m.Unapplied && !m.Bound && m.CreatedAt.After(p.Since) {
			p.Since, p.Merge, p.Turns, o.Repairs = m.CreatedAt, false, 0, 0
		}
	}
	if p.Asks == 0 && p.Pushed == "" && !o.Terms.Land.ByPull() {
		o.Proposal = nil
	}
}

// isOver reports whether the end of its pull request ends the task now. A person's own message may finish first.
func (o *observation) isOver() bool {
	return o.Proposal != nil && o.Proposal.Over && !slices.ContainsFunc(o.Facts.Messages, func(m *session.Message) bool {
		return m.Open() && !m.Automatic() && m.Origin != drover.OriginLanding && !o.Facts.Session.Paused()
	})
}

func (o *observation) endWithPull() {
	if commit := o.Proposal.MergeCommit; commit == "" {
		o.End = drover.TaskClosed
	} else if o.End == "" {
		o.arrive(Arrival{Head: string(o.Head), Before: o.Base, After: string(o.Head), Commit: commit})
	}
}

// proposed judges a task whose head has passed, and is meant for a pull request.
func (o *observation) proposed() {
	p, command := o.Proposal, "drover pr "+o.Name
	resting := drover.TaskReady
	if o.Pull != nil {
		resting = drover.TaskOpen
	}
	stack, wait, first := o.stack()
	if wait != "" {
		o.set(resting, wait, first)
		return
	}
	p.Sight.Own = Own{Head: string(o.Head), Message: o.Seen, Asks: p.Asks, Stack: stack}
	if p.Sight != p.Tended {
		o.Due = Tend
	}
	switch standing := p.Standing; {
	case p.Sight.Own != p.Tended.Own:
		o.set(drover.TaskLanding, "", o.look())
	case standing.State != "":
		o.set(standing.State, standing.Detail, command)
	case standing.Troubled || p.Trouble != "":
		o.set(resting, cmp.Or(p.Trouble, standing.Detail), command)
		o.Blocked, o.Declined = o.Pull != nil, o.Pull == nil
	case o.Pull == nil || o.Merges():
		o.set(resting, standing.Detail, "")
	default:
		o.set(resting, standing.Detail, command+" --merge")
	}
	p.Announced = p.Announced || o.State.State == drover.TaskOpen
}

// stack returns the branch on which the task's pull request is stacked, or why it must wait and for which command.
func (o *observation) stack() (branch, wait, command string) {
	p := o.Proposal
	if slices.ContainsFunc(o.Facts.Messages, func(m *session.Message) bool {
		return m.Origin == drover.OriginPerson && m.Bound && !m.Unapplied && m.CreatedAt.After(p.Since)
	}) {
		return "", "A token that may not approve has sent it more work, which is pushed only if you ask.", "drover pr " + o.Name
	}
	if o.Lacks != "" && !p.Named {
		return "", fmt.Sprintf("It builds on %s, whose work has not landed and will not. It goes on only if you name it.", o.Lacks), "drover pr " + o.Name
	}
	for _, name := range o.After {
		switch before := o.others[name]; {
		case !before.unlanded():
		case before.Proposal == nil && before.Landing == nil && !before.Terms.Land.ByPull():
			return "", fmt.Sprintf("It builds on %s, which needs a pull request first.", name), "drover pr " + name + " " + o.Name
		case before.Pull == nil || o.Pull == nil && before.Proposal.Pushed != string(before.Head):
			return "", fmt.Sprintf("It builds on %s, which is not pushed yet.", name), ""
		case len(o.After) > 1 || before.Proposal.From != before.Proposal.Place: // A base is one branch, and never a fork's.
			return "", fmt.Sprintf("It builds on %s, which must be merged first.", name), ""
		default:
			branch = before.Proposal.Branch
		}
	}
	return branch, "", ""
}

// pullNote says what became of the pull request of a task that has ended.
func (s State) pullNote() string {
	switch {
	case s.Pull == nil || s.End != drover.TaskClosed:
		return ""
	case s.Proposal != nil && !s.Proposal.Over:
		return fmt.Sprintf("drover no longer watches pull request %d, and has left it as it was.", s.Pull.Number)
	}
	return fmt.Sprintf("Pull request %d was closed without a merge.", s.Pull.Number)
}
