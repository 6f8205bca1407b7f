package engine

import (
	"fmt"
	"time"
)

const (
	// interruptGrace is how long an agent has to end its turn when asked.
	interruptGrace = 1200 * time.Millisecond
	never          = 100 * 365 * 24 * time.Hour
)

// A watchdog knows when a turn's silence has lasted too long.
type watchdog struct {
	stall, toolStall time.Duration
	quietSince       time.Time
	tools            map[string]struct{}
	// interruptDue is set while the agent owes the end of its turn.
	interruptDue time.Time
	barked       bool
}

func newWatchdog(stall, toolStall time.Duration, now time.Time) watchdog {
	return watchdog{stall: stall, toolStall: max(toolStall, stall), quietSince: now, tools: map[string]struct{}{}}
}

func (w *watchdog) heard(now time.Time) { w.quietSince = now }

// excuse leaves out time in which the model could not have been heard.
func (w *watchdog) excuse(quiet time.Duration) { w.quietSince = w.quietSince.Add(quiet) }

func (w *watchdog) toolStarted(id string) { w.tools[id] = struct{}{} }

func (w *watchdog) toolEnded(id string) { delete(w.tools, id) }

func (w *watchdog) interrupted(now time.Time) { w.interruptDue = now.Add(interruptGrace) }

// standDown follows an alarm, so that it is raised once.
func (w *watchdog) standDown() { w.barked, w.interruptDue = true, time.Time{} }

func (w *watchdog) deadline() time.Time {
	switch {
	case !w.interruptDue.IsZero():
		return w.interruptDue
	case w.barked:
		return w.quietSince.Add(never)
	case len(w.tools) > 0:
		return w.quietSince.Add(w.toolStall)
	}
	return w.quietSince.Add(w.stall)
}

func (w *watchdog) ignoredInterrupt(now time.Time) bool {
	return !w.interruptDue.IsZero() && !now.Before(w.interruptDue)
}

// stalled says what has been silent for too long, or returns "".
func (w *watchdog) stalled(now time.Time) string {
	switch {
	case now.Before(w.deadline()):
		return ""
	case len(w.tools) > 0:
		return fmt.Sprintf("A tool was silent for %s.", w.toolStall)
	}
	return fmt.Sprintf("The model was silent for %s.", w.stall)
}
