package taskrules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

// maxRepairs is how often a task goes back to its agent for one request to land it.
const maxRepairs = 3

// A Target is a branch of a repository. Each has one merge queue.
type Target struct{ Repo, Branch string }

// Target returns the queue that the task is in, if it is in one.
func (s State) Target() (Target, bool) {
	if s.Landing == nil {
		return Target{}, false
	}
	return Target{s.Repo, s.Landing.Onto}, true
}

// A Queue decides which of a target's tasks to try together. The tasks' own records say who is in it and
// which move is under way. What it remembers itself is about the present search for a task at fault, and may be lost.
type Queue struct {
	Target Target
	// suspects fail the check when they are landed together, in this order.
	suspects []string
	// red is set while the target fails the check by itself. Halving would then blame every task.
	red bool
	// resting are the tasks whose obstacle was met since the last [Queue.Wake].
	resting []string
	// failed has the checks that failed for several tasks together. witnesses have one of them as their own, and have landed since.
	failed    []string
	witnesses []State
}

// A Round is what a queue does next.
type Round struct {
	// Tasks are in the order in which they go onto the target. There are none if it must wait.
	Tasks []State
	Push  bool
	// Witnesses have landed, and their checks must pass too. Otherwise halving would land what failed as a whole.
	Witnesses []State
	// Move is set if they have passed the check, and the target is to move. Otherwise they are to be tried.
	Move *Move
	// OnlyLook is set if the move is no longer wanted, and may have been made before a crash.
	OnlyLook bool
}

// Wake has the tasks that met an obstacle try again.
func (q Queue) Wake() Queue {
	q.resting = nil
	return q
}

// rests is false once a person has asked again, since that clears the obstacle.
func (q Queue) rests(s State) bool {
	return s.Landing.Obstacle != "" && slices.Contains(q.resting, s.Name)
}

// Members returns the tasks that are in the queue, oldest request first.
func (q Queue) Members(all Tasks) (members []State) {
	for _, s := range all {
		if target, queued := s.Target(); queued && target == q.Target {
			members = append(members, s)
		}
	}
	slices.SortFunc(members, func(a, b State) int {
		return cmp.Or(a.Landing.Since.Compare(b.Landing.Since), a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.Name, b.Name))
	})
	return members
}

// Next returns the next round.
func (q Queue) Next(all Tasks) (round Round) {
	members := q.Members(all)
	for _, s := range members {
		if move := s.Landing.Move; move != nil {
			round.Tasks, round.Move, round.Push = append(round.Tasks, s), move, s.Landing.Push
			round.OnlyLook = round.OnlyLook || s.State != drover.TaskLanding || string(s.Head) != move.Part.Head
		}
	}
	if round.Move != nil {
		if !slices.ContainsFunc(round.Tasks, func(s State) bool { return !q.rests(s) }) {
			return Round{}
		}
		return round
	}

	eligible := q.inOrder(members, all)
	suspects := slices.DeleteFunc(slices.Clone(eligible), func(s State) bool { return !slices.Contains(q.suspects, s.Name) })
	switch {
	case len(eligible) == 0:
		return Round{}
	case q.red:
		eligible = eligible[:1]
	case len(suspects) > 0 && len(suspects) == len(q.suspects):
		eligible = suspects[:(len(suspects)+1)/2]
	}
	round = Round{Tasks: eligible, Push: eligible[0].Landing.Push}
	for _, witness := range q.witnesses {
		if all[witness.Name].Landing == nil { // Its check may need the work that a revert takes out.
			round.Witnesses = append(round.Witnesses, witness)
		}
	}
	return round
}

// inOrder returns the members that can be tried together now, each after those that it builds on.
func (q Queue) inOrder(members []State, all Tasks) (order []State) {
	placed := map[string]bool{}
	for grown := true; grown; {
		grown = false
		for _, s := range members {
			waits := !s.Landing.Revert && slices.ContainsFunc(s.After, func(name string) bool { return all[name].unlanded() && !placed[name] })
			if placed[s.Name] || waits || s.State != drover.TaskLanding || q.rests(s) ||
				len(order) > 0 && s.Landing.Push != order[0].Landing.Push {
				continue
			}
			order, placed[s.Name], grown = append(order, s), true, true
		}
	}
	return order
}

// SharedSandbox returns the sandbox for a check of two tasks' work. An empty one is the configured one.
func SharedSandbox(configured, a, b drover.Sandbox) drover.Sandbox {
	switch {
	case a == b:
		return a
	case configured != drover.SandboxNone:
		return ""
	case a == "" || a == drover.SandboxNone:
		return b
	}
	return a
}

// A Trial is what came of building a round's commit and checking it.
type Trial struct {
	// From is where the target was. Tip is what the tasks were put on, which also has the remote's commits.
	From, Tip string
	// To is the commit that the target would become.
	To string
	// Parts has the tasks that To holds. A task in none of these three maps is tried in a later round.
	Parts map[string]Arrival
	// Conflicts has the files in which a task conflicts with Tip itself.
	Conflicts map[string][]string
	// InTheWay has the files of a task in which the person has uncommitted work.
	InTheWay map[string][]string
	// Failure is set if To failed a check.
	Failure *Failure
	// Trouble says why the round could not be tried.
	Trouble string
}

// A Failure is a run of a check that did not pass.
type Failure struct {
	Command string
	Check   drover.Check
}

// Tried takes in a trial, and returns the tasks that it changes. newID makes ids for messages.
func (q Queue) Tried(all Tasks, round Round, trial Trial, newID func() drover.MessageID, now time.Time) (Queue, []State) {
	var tried []string
	stale := false
	for _, was := range round.Tasks {
		if _, in := trial.Parts[was.Name]; in {
			tried, stale = append(tried, was.Name), stale || !all[was.Name].stillAs(was)
		}
	}
	tipIsRed := trial.Failure != nil && trial.Failure.Check.OnBase != nil && !trial.Failure.Check.OnBase.Passed

	var changed []State
	for _, was := range round.Tasks {
		s := all[was.Name]
		if !s.stillAs(was) {
			continue
		}
		s.Landing = new(*s.Landing)
		switch part, in := trial.Parts[s.Name]; {
		case trial.Trouble != "":
			s.decline(trial.From, trial.Trouble)
		case trial.Conflicts[s.Name] != nil:
			s.sendBack(conflictRepair(s, trial), newID())
		case trial.InTheWay[s.Name] != nil:
			s.Landing.Obstacle, q.resting = inTheWay(s, trial.InTheWay[s.Name]), append(slices.Clip(q.resting), s.Name)
			s.queued()
		case !in || stale || trial.Failure != nil && len(tried) > 1:
			continue
		case trial.Failure == nil:
			s.Landing.Move, s.Landing.Obstacle = &Move{From: trial.From, To: trial.To, Part: part}, ""
			s.queued()
		case tipIsRed:
			s.decline(trial.From, fmt.Sprintf("the check fails on %s itself, also without this task: %s", s.Onto, trial.Failure.gist()))
		default:
			s.sendBack(failureRepair(s, trial), newID())
		}
		changed = append(changed, s.since(was, now))
	}

	switch {
	case stale || len(tried) == 0 || trial.Trouble != "":
		q.suspects = nil
	case trial.Failure == nil:
		q.suspects, q.red = slices.DeleteFunc(slices.Clone(q.suspects), func(name string) bool { return slices.Contains(tried, name) }), false
	case len(tried) > 1:
		q.suspects, q.failed = tried, append(slices.Clip(q.failed), trial.Failure.Command)
	default:
		q.suspects, q.red = nil, tipIsRed
	}
	return q, changed
}

// stillAs reports whether a task still waits to land what it had when a round began.
func (s State) stillAs(was State) bool {
	return s.State == drover.TaskLanding && s.Landing != nil && s.Head == was.Head && s.Landing.Onto == was.Landing.Onto && s.Landing.Push == was.Landing.Push
}

// decline takes a task out of the queue for a cause that is not its own fault.
func (s *State) decline(tip, cause string) {
	verb, state, command := "landed", drover.TaskReady, "drover land "+s.Name
	if s.Landing.Revert {
		verb, state, command = "undone", drover.TaskLanded, ""
	}
	s.Landing, s.Note = nil, Note{Tip: tip, Text: words.Sentence(fmt.Sprintf("it was not %s, since %s", verb, cause))}
	s.set(state, s.Note.Text, command)
}

// sendBack gives a task to its agent again, while it has tries left.
func (s *State) sendBack(repair repairPlan, id drover.MessageID) {
	switch {
	case s.Landing.Revert:
		s.decline(repair.Tip, "its revert "+repair.cause)
	case s.Repairs >= maxRepairs:
		detail := words.Sentence(fmt.Sprintf("after %s by its agent, it still %s", tries(s.Repairs), repair.cause))
		s.Landing, s.Setback = nil, Setback{Head: string(s.Head), State: repair.Failing, Detail: detail}
		s.set(repair.Failing, detail, s.reply())
	default:
		s.Repair, s.Repairs, s.Due, s.Landing.Obstacle = repair.Repair, s.Repairs+1, SendRepair, ""
		s.Repair.ID = id
		s.set(drover.TaskWorking, words.Sentence("it "+repair.cause), s.look())
	}
}

// A MoveResult is what came of a move. The zero value means that the target is elsewhere by now.
type MoveResult struct {
	Done bool
	// Obstacle is something that the person can clear away, and Trouble is a failure.
	Obstacle, Trouble string
}

// Moved takes in the result of a move, and returns the tasks that it changes.
func (q Queue) Moved(all Tasks, round Round, result MoveResult, now time.Time) (Queue, []State) {
	var changed []State
	for _, was := range round.Tasks {
		s, open := all[was.Name]
		if !open {
			continue
		}
		s.Landing = new(*s.Landing)
		move := s.Landing.Move
		switch s.Landing.Move, s.Landing.Obstacle = nil, ""; {
		case result.Done && s.Landing.Revert:
			s.End, s.Landing, s.Arrival.Undone, q.witnesses = drover.TaskUndone, nil, true, nil
			s.set(s.End, "", "")
		case result.Done:
			s.arrive(move.Part)
			s.set(s.End, "", "")
			s.Due = Remove // This keeps it from being settled before it is observed again.
			if slices.Contains(q.failed, s.Terms.Verify) {
				q.witnesses = append(slices.Clip(q.witnesses), s)
			}
		case result.Obstacle != "":
			s.Landing.Move, s.Landing.Obstacle, q.resting = move, words.Sentence(result.Obstacle), append(slices.Clip(q.resting), s.Name)
		case result.Trouble != "" && s.State == drover.TaskLanding:
			s.decline(move.From, result.Trouble)
		case round.Push:
			s.Landing.Pushed, q.suspects = move.Part, nil
		default:
			q.suspects = nil
		}
		if s.Landing != nil && s.State == drover.TaskLanding {
			s.queued()
		}
		changed = append(changed, s.since(all[was.Name], now))
	}
	// The tasks behind a move wait for its obstacle too, and must say so.
	for _, s := range q.Members(all) {
		if l := s.Landing; l.Move == nil && s.State == drover.TaskLanding && (l.Obstacle == "" || l.Obstacle == round.Tasks[0].Landing.Obstacle) {
			s.Landing = new(*l)
			if s.Landing.Obstacle = ""; result.Obstacle != "" {
				s.Landing.Obstacle = words.Sentence(result.Obstacle)
			}
			s.queued()
			changed = append(changed, s)
		}
	}
	return q, changed
}
