package taskrules

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// A sim is a repository in which a commit is the list of the tasks' works that it has.
type sim struct {
	*testing.T
	queue   Queue
	tasks   Tasks
	commits map[string][]string
	target  string
	// bad has works that fail the check, and clashes the works that cannot be merged with each.
	bad     map[string]bool
	clashes map[string]string
	dirty   map[string]bool
	// passed has the commits that have passed the check.
	passed map[string]bool
	checks int
	ids    int
}

func newSim(t *testing.T, count int) *sim {
	s := &sim{
		T: t, queue: Queue{Target: Target{"repo", "main"}}, tasks: Tasks{}, commits: map[string][]string{"c0": nil}, target: "c0",
		bad: map[string]bool{}, clashes: map[string]string{}, dirty: map[string]bool{}, passed: map[string]bool{},
	}
	for i := range count {
		name := fmt.Sprintf("t%02d", i)
		task := State{Task: drover.Task{Name: name, State: drover.TaskReady, Onto: "main", Head: drover.OptionalText(name)}, Repo: "repo"}
		s.tasks[name] = assert.Must(Land(task, drover.LandRequest{}, time.Time{}))
	}
	return s
}

func (s *sim) commit(parent string, work string) string {
	id := fmt.Sprint("c", len(s.commits))
	s.commits[id] = append(slices.Clip(s.commits[parent]), work)
	return id
}

func (s *sim) green(commit string) bool {
	s.checks++
	return !slices.ContainsFunc(s.commits[commit], func(work string) bool { return s.bad[work] })
}

func (s *sim) try(round Round) Trial {
	trial := Trial{From: s.target, Tip: s.target, To: s.target, Parts: map[string]Arrival{}, Conflicts: map[string][]string{}, InTheWay: map[string][]string{}}
	leftOut := map[string]bool{}
	for _, task := range round.Tasks {
		work := string(task.Head)
		switch leftOut[task.Name] = true; {
		case slices.ContainsFunc(task.After, func(name string) bool { return leftOut[name] }):
		case slices.Contains(s.commits[trial.To], s.clashes[work]):
			if len(trial.Parts) == 0 {
				trial.Conflicts[task.Name] = []string{"file"}
			}
		case s.dirty[task.Name]:
			trial.InTheWay[task.Name] = []string{"file"}
		default:
			next := s.commit(trial.To, work)
			trial.Parts[task.Name], trial.To, leftOut[task.Name] = Arrival{Head: work, Before: trial.To, After: next, Commit: next}, next, false
		}
	}
	if len(trial.Parts) > 0 {
		if s.passed[trial.To] = s.green(trial.To); !s.passed[trial.To] {
			trial.Failure = &Failure{Command: "check"}
			if len(trial.Parts) == 1 {
				trial.Failure.Check.OnBase = &drover.BaseCheck{Passed: s.green(s.target)}
			}
		}
	}
	return trial
}

func (s *sim) move(round Round) MoveResult {
	want := s.commits[round.Move.To]
	switch has := s.commits[s.target]; {
	case len(has) >= len(want) && slices.Equal(has[:len(want)], want):
		return MoveResult{Done: true}
	case round.OnlyLook || s.target != round.Move.From:
		return MoveResult{}
	case !s.passed[round.Move.To]:
		s.Fatalf("the target takes %v, which did not pass", want)
	}
	s.target = round.Move.To
	return MoveResult{Done: true}
}

// play does a round. meanwhile runs before its result is taken in, and may say that the daemon has died.
func (s *sim) play(meanwhile func() (died bool)) (played bool) {
	round := s.queue.Next(s.tasks)
	if len(round.Tasks) == 0 {
		return false
	}
	var trial Trial
	var moved MoveResult
	if round.Move != nil {
		moved = s.move(round)
	} else {
		trial = s.try(round)
	}
	var changed []State
	switch {
	case meanwhile():
		s.queue = Queue{Target: s.queue.Target}
	case round.Move != nil:
		s.queue, changed = s.queue.Moved(s.tasks, round, moved, time.Time{})
	default:
		s.queue, changed = s.queue.Tried(s.tasks, round, trial, func() drover.MessageID { s.ids++; return drover.MessageID(fmt.Sprint(s.ids)) }, time.Time{})
	}
	for _, task := range changed {
		s.tasks[task.Name] = task
	}
	return true
}

func (s *sim) drain() {
	for s.play(func() bool { return false }) {
	}
}

func (s *sim) in(state drover.TaskState) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(s.tasks)) {
		if s.tasks[name].State == state {
			names = append(names, name)
		}
	}
	return names
}

func TestGoodTasksCostOneRunOfTheCheck(t *testing.T) {
	s := newSim(t, 50)
	s.drain()
	assert.Equal(t, []int{50, 1}, []int{len(s.in(drover.TaskLanded)), s.checks})
}

func TestOneBadTaskAmongFiftyIsFoundInTenRuns(t *testing.T) {
	for i := range 50 {
		s, bad := newSim(t, 50), fmt.Sprintf("t%02d", i)
		s.bad[bad] = true
		s.drain()
		assert.Equal(t, []string{bad}, s.in(drover.TaskWorking))
		assert.Equal(t, 49, len(s.in(drover.TaskLanded)))
		if s.checks > 10 {
			t.Errorf("finding %s took %d runs", bad, s.checks)
		}
	}
}

func TestARedTargetSendsNoTaskBack(t *testing.T) {
	s := newSim(t, 8)
	s.target, s.bad["theirs"] = s.commit(s.target, "theirs"), true
	s.drain()
	assert.Equal(t, 8, len(s.in(drover.TaskReady)))
	assert.Contains(t, s.tasks["t07"].Detail, "fails on main itself")
}

func TestATaskGoesBackToItsAgentThreeTimesAtMost(t *testing.T) {
	s := newSim(t, 2)
	s.clashes["t01"] = "t00"
	for try := 1; try <= maxRepairs; try++ {
		s.drain()
		task := s.tasks["t01"]
		assert.Equal(t, SendRepair, task.Due)
		assert.Contains(t, task.Repair.Prompt, "file", fmt.Sprintf("try %d of 3", try))
		task.State, task.Due = drover.TaskLanding, ""
		s.tasks["t01"] = task
	}
	s.drain()
	assert.Equal(t, []string{"t01"}, s.in(drover.TaskConflict))
	assert.Equal(t, []string{"t00"}, s.in(drover.TaskLanded))
}

// Tasks depend on each other, clash and fail. The daemon dies, the person commits, has files in the way and asks for changes.
func TestTheQueueKeepsItsPromisesWhateverHappens(t *testing.T) {
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := newSim(t, 1+random.IntN(9))
		names := slices.Sorted(maps.Keys(s.tasks))
		pick := func() string { return names[random.IntN(len(names))] }
		for _, name := range names {
			task := s.tasks[name]
			if other := pick(); other < name && random.IntN(2) == 0 {
				task.After = []string{other}
			} else if other != name && random.IntN(3) == 0 {
				s.clashes[name], s.clashes[other] = other, name
			}
			s.tasks[name], s.bad[name], s.dirty[name] = task, random.IntN(5) == 0, random.IntN(6) == 0
		}
		var theirs []string
		calm := false
		meanwhile := func() (died bool) {
			switch task := s.tasks[pick()]; {
			case calm:
			case random.IntN(4) == 0:
				theirs = append(theirs, fmt.Sprint("theirs", len(theirs)))
				s.target = s.commit(s.target, theirs[len(theirs)-1])
			case random.IntN(6) == 0 && task.State == drover.TaskLanding:
				task.State = drover.TaskWorking
				s.tasks[task.Name] = task
			}
			return !calm && random.IntN(4) == 0
		}
		for rounds := 0; ; rounds++ {
			if rounds > 400 {
				t.Fatalf("seed %d: the queue does not come to rest", seed)
			} else if calm = rounds > 30; s.play(meanwhile) {
				continue
			}
			// The agents mend their work, and the person clears their files away.
			mended := s.in(drover.TaskWorking)
			for _, name := range mended {
				task := s.tasks[name]
				task.State, task.Due, task.Head = drover.TaskLanding, "", task.Head+"+"
				s.tasks[name] = task
			}
			if len(mended) == 0 && len(s.dirty) == 0 {
				break
			}
			clear(s.dirty)
			s.queue = s.queue.Wake()
		}

		var own, others []string
		for _, work := range s.commits[s.target] {
			if strings.HasPrefix(work, "theirs") {
				others = append(others, work)
			} else {
				own = append(own, strings.TrimRight(work, "+"))
			}
		}
		if !slices.Equal(theirs, others) || !slices.Equal(names, slices.Sorted(slices.Values(own))) || !slices.Equal(names, s.in(drover.TaskLanded)) || !s.green(s.target) {
			t.Fatalf("seed %d: the target has %v, and %v are called landed", seed, s.commits[s.target], s.in(drover.TaskLanded))
		}
		for name, task := range s.tasks {
			if len(task.After) > 0 && slices.Index(own, task.After[0]) > slices.Index(own, name) {
				t.Fatalf("seed %d: %s landed before %s, which it builds on", seed, name, task.After[0])
			}
		}
	}
}
