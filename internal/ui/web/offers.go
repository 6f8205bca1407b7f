package web

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/task"
)

// An offer is a form with one button, for something that a person can do now.
type offer struct {
	Label, Action string
	// Confirm is asked first, if it is set.
	Confirm string
	Fields  []field
	// Minor is set if it is shown only on request.
	Minor bool
}

// A field is a part of an [offer] that is sent with it.
type field struct {
	Kind        fieldKind
	Name, Label string
	Value       string
	Options     []string
	Required    bool
}

type fieldKind string

const (
	hiddenField fieldKind = "hidden"
	amountField fieldKind = "amount"
	textField   fieldKind = "text"
	choiceField fieldKind = "choice"
)

// offers has the most useful first.
type offers []offer

// Major are shown at once. If none is meant for that, there is nothing that the person needs to do.
func (o offers) Major() offers {
	return slices.DeleteFunc(slices.Clone(o), func(one offer) bool { return one.Minor })
}

func (o offers) Minor() offers {
	return slices.DeleteFunc(slices.Clone(o), func(one offer) bool { return !one.Minor })
}

// A situation is all that decides what is offered for a session. Whether a request can work is asked of the
// rules that the daemon would apply to it.
type situation struct {
	session.State
	// Message is first in line, or else the last attempt of the one that the session rests on.
	Message drover.Message
	// Task and Review are zero unless the session is a task.
	Task    drover.Task
	Choices task.Choices
	Review  drover.Review
	// Agents are the others that could take the work over.
	Agents []string
	// DaySpent is set while its account's daily budget is.
	DaySpent bool
}

func (s situation) offers() offers {
	if s.Role.Review != "" { // A review steers its own sessions.
		return nil
	}
	all := slices.Concat(s.goingOn(), s.landing(), s.moving(), s.ending())
	// One next step stands out. A halt has two, since either may be right.
	major := 1
	if s.Halted() {
		major = 2
	}
	for i := range all {
		if !all[i].Minor {
			all[i].Minor, major = major <= 0, major-1
		}
	}
	return all
}

func (s situation) at(verb string) string { return pathOf("sessions", s.Name, verb) }

// goingOn has the ways to get work going that has come to a stop.
func (s situation) goingOn() (all offers) {
	m, state := s.Message, s.Task.State
	switch {
	case s.Halted():
		return s.afterHalt()
	case !s.Admits() && s.Name != "" || state.Ended() || s.DaySpent:
		return nil
	case s.Review.Remedy != "" && words.NeedsPerson(s.Task) || s.Review.Remedy != "" && state == drover.TaskStopped:
		all = reviewOffers(s.Review)
	case m.Open() && m.Wait != nil && m.Wait.Until != nil && m.Wait.Approval == "":
		all = offers{{Label: "Try now", Action: s.at("resume")}}
	case m.Raise != nil && session.Retryable(m):
		all = offers{raiseOffer(pathOf("messages", m.ID, "raise"), *m.Raise)}
	case session.Retryable(m) && !slices.Contains([]drover.TaskState{drover.TaskReady, drover.TaskOpen, drover.TaskQuestion}, state) && !state.InHand():
		all = offers{retryOffer(m)}
		all[0].Minor = state == drover.TaskRed || state == drover.TaskConflict
	}
	if state != "" && !s.AtGate() {
		reply := offer{Label: "Send", Action: s.at("send"), Minor: !words.NeedsPerson(s.Task) || s.Task.Blocked || s.Task.Declined, Fields: []field{
			{Kind: textField, Name: "prompt", Label: "Ask " + s.Name + " for changes", Required: true},
		}}
		if state == drover.TaskQuestion {
			reply.Label, reply.Fields[0].Label = "Answer", "Your answer for "+s.Name
		}
		all = append(all, reply)
	}
	if s.Paused() && s.Busy() && !s.Attached {
		all = append(all, offer{Label: "Go on with the queue", Action: s.at("resume")})
	}
	return all
}

func (s situation) afterHalt() (all offers) {
	switch halt := s.Pause.Halt; {
	case s.DaySpent:
		return nil
	case halt.Raise() != nil:
		all = offers{raiseOffer(pathOf("messages", s.Pause.By, "raise"), *halt.Raise())}
	case halt.Breach.Found(): // It was the day's, and a new day has begun.
		return offers{{Label: "Go on", Action: s.at("resume")}}
	default:
		all = offers{{Label: "Go on", Action: s.at("go-on"), Fields: []field{{Kind: textField, Name: "prompt", Label: "Advice for the agent (optional)"}}}}
	}
	if s.CanGiveUp() {
		confirm := fmt.Sprintf("Give up the halted work of %s?", s.Name)
		if len(s.Queue) > 0 {
			confirm += fmt.Sprintf(" The queue behind it, %s, starts without that.", words.Count(len(s.Queue), "message"))
		}
		all = append(all, offer{Label: "Give it up", Action: s.at("resume"), Confirm: confirm})
	}
	return all
}

// landing names the head that the person saw, so that later work does not go along unseen.
func (s situation) landing() (all offers) {
	t, can := s.Task, s.Choices
	add := func(allowed bool, label, verb, confirm string, minor bool, flags ...string) {
		fields := []field{{Kind: hiddenField, Name: "head", Value: string(t.Head)}}
		for _, flag := range flags {
			fields = append(fields, field{Kind: hiddenField, Name: flag, Value: "on"})
		}
		if allowed {
			all = append(all, offer{Label: label, Action: pathOf("tasks", t.Name, verb), Confirm: confirm, Fields: fields, Minor: minor})
		}
	}
	later := ""
	if t.State.InHand() {
		later = " when ready"
	}
	ready, propose := t.State == drover.TaskReady, "Open a pull request"+later
	if t.Pull != nil {
		propose = "Try its pull request again"
	}
	add(can.Land, "Land"+later, "land", "", !ready || can.Propose && t.Terms.Land.ByPull())
	add(can.Land && can.Push, "Land and push"+later, "land", fmt.Sprintf("Land %s on %s, and push %[2]s?", t.Name, t.Onto), true, "push")
	add(can.Propose, propose, "propose", "", !ready && t.Pull == nil)
	add(can.Merge, "Merge when green", "propose", fmt.Sprintf("Merge the pull request of %s as soon as the forge allows it?", t.Name), false, "merge")
	add(can.Undo, "Undo", "undo", fmt.Sprintf("Revert %s on %s?", t.Name, t.Onto), false)
	add(can.Undo && can.Push, "Undo and push", "undo", fmt.Sprintf("Revert %s on %s, and push %[2]s?", t.Name, t.Onto), true, "push")
	return all
}

// movable reports whether another agent could take the message over.
func (s situation) movable() bool {
	m := s.Message
	return m.ID != "" && s.Admits() && s.CheckMove(m.ID) == nil && m.Raise == nil && (m.Open() || session.Retryable(m)) && !s.Task.State.Ended()
}

func (s situation) moving() offers {
	if len(s.Agents) == 0 || !s.movable() {
		return nil
	}
	return offers{{Label: "Move", Action: pathOf("messages", s.Message.ID, "retry"), Minor: true, Fields: []field{
		{Kind: choiceField, Name: "agent", Label: "Give the work to", Options: s.Agents},
	}}}
}

func (s situation) ending() (all offers) {
	if s.Busy() {
		all = append(all, stopOffer(s.Name, s.at("stop")))
		all[0].Minor = s.Paused()
	} else if s.Review.ID != "" && s.Review.Open() {
		all = reviewOffers(s.Review)
	}
	if s.Closed || s.Name == "" || s.Task.State.Ended() {
		return all
	}
	all = append(all, offer{Label: "Close", Action: s.at("close"), Minor: true, Confirm: fmt.Sprintf("Close %s for good? Its work is kept.", s.Name)})
	if s.Task.Name != "" {
		all = append(all, offer{
			Label: "Discard", Action: pathOf("tasks", s.Name, "discard"), Minor: true,
			Confirm: fmt.Sprintf("Close %s, and delete its branch and all its files? This cannot be undone.", s.Name),
		})
	}
	return all
}

func stopOffer(name, action string) offer {
	return offer{Label: "Stop", Action: action, Confirm: fmt.Sprintf("Stop %s, and withdraw whatever is queued behind it?", name)}
}

func retryOffer(m drover.Message) offer {
	retry := offer{Label: "Retry", Action: pathOf("messages", m.ID, "retry")}
	if m.Outcome == drover.OutcomeUnknown {
		retry.Label, retry.Confirm = "Send again", fmt.Sprintf("The agent of %s may have had this already. Send it again?", m.Session)
	}
	return retry
}

func cancelOffer(m drover.Message) offer {
	return offer{Label: "Cancel", Action: pathOf("messages", m.ID, "cancel")}
}

// raiseOffer suggests the limits that the command would set.
func raiseOffer(action string, raise drover.Raise) offer {
	o := offer{Label: "Raise and go on", Action: action}
	for _, limit := range budget.LimitsOf(*raisedIn(&raise)) {
		o.Fields = append(o.Fields, field{Kind: amountField, Name: string(limit.Measure), Label: "New limit in " + limit.Unit(), Value: limit.Text(), Required: true})
	}
	return o
}

// raisedIn returns the one budget that a suggested raise sets.
func raisedIn(raise *drover.Raise) *drover.Budget {
	for _, b := range []*drover.Budget{&raise.SessionBudget, &raise.BatchBudget} {
		if !b.IsZero() {
			return b
		}
	}
	return &raise.Budget
}

func reviewOffers(r drover.Review) offers {
	switch at := pathOf("reviews", r.ID); {
	case r.Open():
		return offers{{Label: "Stop", Action: at + "/stop", Confirm: fmt.Sprintf("Stop the review of %s?", cmp.Or(r.Task, r.Target))}}
	case r.Raise != nil:
		return offers{raiseOffer(at+"/resume", *r.Raise)}
	case r.Remedy == budget.Command(string(r.ID), nil):
		return offers{{Label: "Resume the review", Action: at + "/resume"}}
	}
	return nil
}
