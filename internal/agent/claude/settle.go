package claude

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// lull is how long the CLI may be silent after a result before it counts as
// done, though it has not said so.
const lull = 3 * time.Second

// A wait is what the timer runs for.
type wait int

const (
	nothing wait = iota
	forCommands
	forLull
	forCount
	forHalt
)

func (t *translator) readTasks(tasks []task) {
	ended := slices.ContainsFunc(t.tasks, func(old task) bool {
		return !slices.ContainsFunc(tasks, func(now task) bool { return now.ID == old.ID })
	})
	// During a run the CLI stays busy until it has passed the news on. Otherwise
	// it looks idle, with no task, for a moment before it wakes.
	t.wakeDue = t.wakeDue || ended && !t.running
	t.tasks = tasks
}

// settle ends the turn if its work is over, and otherwise sets the timer.
func (t *translator) settle() {
	turn := t.turn
	if len(t.checkpoint.held) > 0 && !turn.interrupted {
		t.await(t.checkpoint.wait())
		return
	}
	if turn == nil || turn.ending == nil || t.running || len(t.asks) > 0 && !turn.interrupted {
		t.await(nothing)
		return
	}
	unfinished := len(t.tasks) > 0 || len(t.asks) > 0 || t.wakeDue
	switch {
	case unfinished && !turn.ending.Succeeded():
		t.end(true)
	case unfinished && turn.interrupted:
		turn.ending.Kind = recovery.Interrupted
		t.end(true)
	case len(t.tasks) > 0 && t.subagentsAtWork():
		t.await(nothing)
	case len(t.tasks) > 0 && t.grace <= 0:
		t.end(true)
	case len(t.tasks) > 0:
		t.await(forCommands)
	case t.idle && !t.wakeDue:
		t.end(false)
	default:
		t.await(forLull)
	}
}

// subagentsAtWork takes any task but a command for a subagent, as long as the
// CLI itself waits for it.
func (t *translator) subagentsAtWork() bool {
	return !t.idle && slices.ContainsFunc(t.tasks, func(task task) bool { return task.Type != "local_bash" })
}

// await sets the timer. Each frame begins a lull anew, but the grace runs on.
func (t *translator) await(next wait) {
	if next == t.waiting && next != forLull {
		return
	}
	t.waiting = next
	switch next {
	case nothing:
		t.SetTimer(0)
	case forLull:
		t.SetTimer(lull)
	case forCount:
		t.SetTimer(countPatience)
	case forHalt:
		t.SetTimer(haltWindow)
	case forCommands:
		t.SetTimer(t.grace)
		t.notice(fmt.Sprintf("Waiting up to %s for background commands.", t.grace), t.grace)
	}
}

func (t *translator) Expire() {
	switch t.waiting {
	case nothing:
	case forCount, forHalt:
		t.stopHolding()
		t.waiting = nothing
		t.settle()
	case forCommands, forLull:
		t.end(t.waiting == forCommands)
	}
}

// exited lets a final result outrank the exit. A result that other work was
// still to follow is not final.
func (t *translator) Exited(detail string) {
	switch turn := t.turn; {
	case turn == nil:
	case turn.held != nil:
		t.reject(drover.RejectedProviderExited, detail)
	case turn.ending != nil && !t.running && !t.subagentsAtWork() && len(t.asks) == 0:
		t.end(true)
	}
}

func (t *translator) end(unfit bool) {
	ending := *t.turn.ending
	ending.Unfit = unfit
	if t.turn.cutShort && ending.Succeeded() {
		ending.Kind = recovery.Interrupted
	}
	if ending.Succeeded() {
		for _, task := range t.tasks {
			ending.Abandoned = append(ending.Abandoned, cmp.Or(task.Description, "a command"))
		}
	}
	t.close(ending)
}
