package taskrules

import (
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// A scene is a task whose one message has made the commit "head", which passed its check.
type scene struct {
	State
	facts  Facts
	others Tasks
}

func newScene() *scene {
	s := &scene{State: State{Repo: "repo"}, others: Tasks{}, facts: Facts{
		Now: time.Unix(100, 0), Tip: "tip", NewReview: "review", Branch: drover.Branch{Base: "base", Head: "head", Files: 1},
		Session: session.State{Name: "a", Worktree: &drover.Worktree{Branch: "drover/a", Onto: "main"}},
	}}
	s.say("first")
	return s
}

// say adds a message that has completed and left the branch as it is.
func (s *scene) say(id drover.MessageID) *session.Message {
	m := &session.Message{Terms: &drover.Request{Verify: "check"}}
	m.ID, m.Root, m.Origin, m.Outcome, m.Verify = id, id, drover.OriginPerson, drover.OutcomeCompleted, "check"
	m.EndedAt, m.Branch, m.Check = new(s.facts.Now), new(s.facts.Branch), &drover.Check{Passed: true, Commit: s.facts.Branch.Head}
	s.facts.Messages, s.facts.Session.LastMessage = append(s.facts.Messages, m), id
	return m
}

func (s *scene) first() *session.Message { return s.facts.Messages[0] }

func (s *scene) observe() { s.State = Observe(s.State, s.facts, s.others) }

func (s *scene) mergeByHand() {
	s.facts.MergedAt = "merged"
	s.observe()
	s.facts.MergedAt = ""
}

// goOn has the session work on another message, which changes nothing.
func (s *scene) goOn() *session.Message {
	s.facts.Session.Queue = []*session.Message{{}}
	s.observe()
	s.facts.Session.Queue = nil
	return s.say("second")
}

// pass puts the task in its queue, with a commit that has passed.
func (s *scene) pass(revert bool) Round {
	s.observe()
	s.Landing = &Landing{Onto: "main", Revert: revert, Move: &Move{From: "tip", To: "next", Part: Arrival{Head: "head", Commit: "next"}}}
	s.observe()
	return s.next()
}

func (s *scene) next() Round {
	return Queue{Target: Target{"repo", "main"}}.Next(Tasks{"a": s.State})
}

func (s *scene) moved(round Round, done bool) {
	_, changed := Queue{}.Moved(Tasks{"a": s.State}, round, MoveResult{Done: done}, s.facts.Now)
	s.State = changed[0]
}

func TestObserve(t *testing.T) {
	byItself := func(s *scene) { s.first().Terms.Land = drover.LandMerge }
	for name, c := range map[string]struct {
		change func(*scene)
		state  drover.TaskState
		due    Duty
	}{
		"work that passed":      {func(*scene) {}, drover.TaskReady, ""},
		"a question":            {func(s *scene) { s.first().Question = true }, drover.TaskQuestion, ""},
		"no change":             {func(s *scene) { s.facts.Branch.Files = 0 }, drover.TaskEmpty, ""},
		"a check that failed":   {func(s *scene) { s.first().Outcome, s.first().Check.Passed = drover.OutcomeFailed, false }, drover.TaskRed, ""},
		"the person's commit":   {func(s *scene) { s.facts.Branch.Head = "theirs" }, drover.TaskWorking, Check},
		"no review yet":         {func(s *scene) { s.first().Terms.Review = true }, drover.TaskReviewing, Review},
		"an unreadable branch":  {func(s *scene) { s.facts.Trouble = "broken" }, drover.TaskFailed, ""},
		"closed":                {func(s *scene) { s.facts.Session.Closed = true }, drover.TaskClosed, ""},
		"landing by itself":     {byItself, drover.TaskLanding, ""},
		"landed":                {func(s *scene) { s.moved(s.pass(false), true) }, drover.TaskLanded, Close},
		"merged by hand":        {(*scene).mergeByHand, drover.TaskLanded, Remove},
		"a commit as it landed": {func(s *scene) { s.moved(s.pass(false), true); s.facts.Branch.Head = "theirs" }, drover.TaskWorking, Check},
		"behind another task": {func(s *scene) {
			byItself(s)
			s.facts.After, s.others["b"] = []string{"b"}, State{Task: drover.Task{Name: "b", State: drover.TaskReady}}
		}, drover.TaskReady, ""},

		"no change after landing":  {func(s *scene) { s.mergeByHand(); s.goOn() }, drover.TaskLanded, Remove},
		"a question after landing": {func(s *scene) { s.mergeByHand(); s.goOn().Question = true }, drover.TaskQuestion, ""},
		"a failure after landing":  {func(s *scene) { s.mergeByHand(); s.goOn().Outcome = drover.OutcomeFailed }, drover.TaskFailed, ""},
		"no change after an undo":  {func(s *scene) { s.mergeByHand(); s.moved(s.pass(true), true); s.goOn() }, drover.TaskUndone, ""},

		"declined on this tip":    {func(s *scene) { byItself(s); s.observe(); s.decline("tip", "red") }, drover.TaskReady, ""},
		"declined on no tip":      {func(s *scene) { byItself(s); s.observe(); s.decline("", "broken") }, drover.TaskReady, ""},
		"declined on an old tip":  {func(s *scene) { byItself(s); s.observe(); s.decline("old", "red") }, drover.TaskLanding, ""},
		"a repair never sent out": {func(s *scene) { byItself(s); s.Repair.ID = "old"; s.observe() }, drover.TaskLanding, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			c.change(s)
			s.observe()
			assert.Equal(t, []any{c.state, c.due}, []any{s.State.State, s.Due})
		})
	}
}

func TestAClosedTaskLandsOnlyIfItsMoveWasMadeAlready(t *testing.T) {
	for made, want := range map[bool]drover.TaskState{false: drover.TaskClosed, true: drover.TaskLanded} {
		s := newScene()
		s.pass(false)
		s.facts.Session.Closed = true
		s.observe()
		round := s.next()
		assert.Equal(t, true, round.OnlyLook)
		s.moved(round, made)
		s.observe()
		assert.Equal(t, want, s.State.State)
	}
}

func TestAMovesObstacleRestsTheQueueAndBlocksTheTasksBehind(t *testing.T) {
	s := newSim(t, 2)
	first := s.tasks["t00"]
	first.State, first.Landing.Move = drover.TaskWorking, &Move{}
	s.tasks["t00"] = first
	for _, obstacle := range []string{"a merge is unfinished", ""} {
		queue, changed := s.queue.Moved(s.tasks, s.queue.Next(s.tasks), MoveResult{Obstacle: obstacle}, time.Time{})
		for _, task := range changed {
			s.tasks[task.Name] = task
		}
		assert.Equal(t, []bool{obstacle != "", obstacle != ""}, []bool{s.tasks["t01"].Blocked, len(queue.Next(s.tasks).Tasks) == 0})
	}
}

func TestASharedCheckIsConfinedIfEitherTaskIs(t *testing.T) {
	const none, some = drover.SandboxNone, drover.SandboxLandlock
	for _, c := range [][4]drover.Sandbox{{none, some, "", some}, {none, none, some, some}, {some, none, "", ""}, {some, none, none, none}} {
		assert.Equal(t, c[3], SharedSandbox(c[0], c[1], c[2]))
	}
}
