package taskrules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

var errNoRepo = errors.New("its repository is not known")

// Land puts a task in its merge queue, or says why it cannot go there. One that is still at
// work lands once it is ready.
func Land(s State, request drover.LandRequest, now time.Time) (State, error) {
	onto := cmp.Or(request.Onto, s.Onto)
	request.Push = request.Push || s.InClone
	retries := s.Setback.Head == string(s.Head) && s.Setback.State == s.State
	switch {
	case s.State == drover.TaskLanded:
		return s, nil
	case s.Landing != nil && (s.Landing.Revert || s.Landing.Move != nil && (onto != s.Landing.Onto || request.Push && !s.Landing.Push)):
		return s, errors.New("it is in the queue with other options")
	case s.Pull != nil || s.Proposal != nil && (s.Due == Tend || s.State.InHand() || !slices.Contains(request.Tasks, s.Name)):
		return s, errors.New("it lands through a pull request")
	case s.Repo == "":
		return s, errNoRepo
	case onto == "" && s.InClone && s.Head == "":
		return s, errors.New("its target is not known before its first work has ended; wait for that, or name one with --onto")
	case onto == "":
		return s, errors.New("it began on no branch; name one with --onto")
	case onto == s.Branch:
		return s, errors.New("that is its own branch; name another with --onto")
	case s.State == drover.TaskQuestion && s.LastWords != "" && s.Files > 0:
		s.Accepted = s.Message
	case s.State != drover.TaskReady && !s.State.InHand() && !retries:
		return s, fmt.Errorf("it is %s", StandingOf(s.State))
	}
	if s.Proposal = nil; s.Landing == nil {
		s.Attended = !s.State.InHand()
	}
	landing := *cmp.Or(s.Landing, &Landing{Since: now})
	landing.Onto, landing.Push, landing.Obstacle = onto, landing.Push || request.Push, ""
	landing.Named = landing.Named || slices.Contains(request.Tasks, s.Name)
	s.Onto, s.Landing, s.Setback, s.Note, s.Repair, s.Repairs = onto, &landing, Setback{}, Note{}, Repair{}, 0
	if s.State == drover.TaskReady && (s.Lacks == "" || landing.Named) || s.State == drover.TaskLanding {
		s.queued()
		s.UpdatedAt = now
	}
	return s, nil
}

// StandingOf completes the words "it is" for a state.
func StandingOf(state drover.TaskState) string {
	switch state {
	case drover.TaskQuestion:
		return "waiting for an answer"
	case drover.TaskFindings:
		return "not clean"
	case drover.TaskConflict:
		return "in conflict"
	default:
		return string(state)
	}
}

// Revert puts a landed task in its merge queue again, to take its work out.
func Revert(s State, push bool, now time.Time) (State, error) {
	switch {
	case s.State == drover.TaskUndone || s.Landing != nil && s.Landing.Revert:
		return s, nil
	case s.State != drover.TaskLanded:
		return s, fmt.Errorf("task %s has not landed, since it is %s", s.Name, StandingOf(s.State))
	case s.Pull != nil:
		return s, fmt.Errorf("task %s was merged on its forge; revert it there, at %s", s.Name, s.Pull.URL)
	}
	s.Landing, s.Note, s.Due, s.UpdatedAt = &Landing{Onto: s.Onto, Push: push || s.InClone, Since: now, Revert: true}, Note{}, "", now
	s.Attended = true
	s.queued()
	return s, nil
}

// Checked takes in a run of the task's own check on a head.
func Checked(s State, head string, check drover.Check) State {
	if check.Passed {
		s.Checked = drover.OptionalText(head)
	} else {
		s.Setback = Setback{Head: head, State: drover.TaskRed, Detail: fmt.Sprintf("Its check fails on commit %.10s: %s.", head, Failure{Check: check}.gist())}
		if check.OnBase != nil && !check.OnBase.Passed {
			s.Setback.Detail += " It fails on its base too."
		}
	}
	return s
}

// Failed takes in a duty that could not be done for a head. `drover land` tries it again.
func Failed(s State, head, cause string) State {
	s.Setback = Setback{Head: head, State: drover.TaskFailed, Detail: words.Sentence(cause)}
	s.Repair = Repair{}
	return s
}

// ForFollowers returns a task's message as one that comes after the task sees it. It is open until the
// task is ready or has landed. alone is set if the follower comes after nothing else.
func ForFollowers(s State, view drover.Message, alone bool) drover.Message {
	view.Outcome, view.Warning = drover.OutcomeCompleted, ""
	view.Branch = &drover.Branch{Name: s.Branch, Base: s.Base, Head: string(s.Head)}
	switch {
	case s.State == drover.TaskLanded && alone: // The others may have been built on its own commits.
		if view.Branch.Head = s.Landed; s.InClone {
			view.Host = "" // The remote has it.
		}
	case s.State == drover.TaskLanded, s.State == drover.TaskReady, s.State == drover.TaskOpen, s.State == drover.TaskLanding && s.End == "":
	case s.State.Ended():
		view.Outcome = drover.OutcomeStopped
		view.Warning = fmt.Sprintf("The message did not run, since it comes after task %s, which is %s; send it again without that --after.", s.Name, s.State)
	default:
		view.Outcome = ""
	}
	return view
}

// Stranded reports whether a task waits for another that drover cannot finish without a person.
func (all Tasks) Stranded(s State) bool {
	return (s.State == drover.TaskWaiting || s.State == drover.TaskLanding) && slices.ContainsFunc(s.After, func(name string) bool {
		before := all[name]
		passed := before.State == drover.TaskReady || before.State == drover.TaskOpen
		needsPerson := !before.State.InHand() && !passed && !before.State.Ended() || before.Blocked && !passed
		// Only a task that was made earlier is followed further, which rules out a cycle.
		return before.Name != "" && (needsPerson && (before.unlanded() || s.State == drover.TaskWaiting) || before.CreatedAt.Before(s.CreatedAt) && all.Stranded(before))
	})
}

// Restored takes a task out of its merge queue, and has it wait for a person, since the store is a backup and nobody
// can tell what the original did with it.
func Restored(s State, now time.Time) State {
	was := s
	s.Dormant, s.Due, s.Repair = true, "", Repair{}
	if s.Landing != nil {
		s.decline("", "the store was restored from a backup")
	}
	return s.since(was, now)
}

// Unplaced is [Observe] for a task that no host has taken up, so nothing can be due.
func Unplaced(s State, f Facts) State {
	f.After = s.After
	s = Observe(s, f, nil)
	s.Due = ""
	return s
}

// ClosedElsewhere ends a task whose session was closed while it had no live host to see that.
func ClosedElsewhere(s State, now time.Time) State {
	was, detail := s, ""
	if s.Host != "" {
		detail = fmt.Sprintf("What it had not pushed is on host %s, which is gone.", s.Host)
	}
	if s.Landing != nil && s.Landing.Move != nil {
		detail += fmt.Sprintf(" It was about to land, so look at %s.", s.Landing.Onto)
	}
	s.End, s.Landing, s.Due, s.LastWords = drover.TaskClosed, nil, "", ""
	s.set(s.End, detail, "")
	return s.since(was, now)
}

// Choices are the requests that a task would take now.
type Choices struct{ Land, Propose, Merge, Undo bool }

// ChoicesOf asks the rules that those requests meet, and leaves out a request that would change nothing.
func ChoicesOf(s State, now time.Time) Choices {
	named := []string{s.Name}
	_, landErr := Land(s, drover.LandRequest{Tasks: named}, now)
	_, proposeErr := Propose(s, drover.ProposeRequest{Tasks: named}, now)
	_, undoErr := Revert(s, false, now)
	idle, proposed := s.Landing == nil && !s.State.Ended(), s.Proposal != nil || s.Terms.Land.ByPull()
	return Choices{
		Land:    idle && landErr == nil,
		Propose: idle && proposeErr == nil && (!proposed || words.NeedsPerson(s.Task)),
		Merge:   idle && proposeErr == nil && s.State == drover.TaskOpen && !s.Merges(),
		Undo:    s.Landing == nil && s.State == drover.TaskLanded && undoErr == nil,
	}
}
