package runner

import (
	"fmt"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
)

const (
	// interruptGrace is how long an agent has to end its turn when asked.
	interruptGrace = 1200 * time.Millisecond
	// warnAfter is when a silence is worth a notice. Some agents retry without a word.
	warnAfter = 2 * time.Minute
	never     = 100 * 365 * 24 * time.Hour
)

// A watchdog knows when a turn's silence has lasted too long.
type watchdog struct {
	limits     config.Continue
	quietSince time.Time
	// excused is the part of this silence that the agent announced.
	excused time.Duration
	warned  bool
	tools   map[string]drover.ToolKind
	// interruptDue is set while the agent owes the end of its turn.
	interruptDue time.Time
	barked       bool
}

func newWatchdog(limits config.Continue, now time.Time) watchdog {
	return watchdog{limits: limits, quietSince: now, tools: map[string]drover.ToolKind{}}
}

func (w *watchdog) heard(now time.Time) { w.quietSince, w.excused, w.warned = now, 0, false }

// pause leaves out time in which drover was not listening.
func (w *watchdog) pause(d time.Duration) { w.quietSince = w.quietSince.Add(d) }

// excuse does not count a wait that the agent announced as silence, up to the longest wait that the config allows.
func (w *watchdog) excuse(quiet time.Duration) {
	w.excused = min(w.excused+quiet, w.limits.Background+w.limits.AgentRetries)
}

func (w *watchdog) toolStarted(call drover.ToolCall) { w.tools[call.ID] = call.Kind }

func (w *watchdog) toolEnded(id string) { delete(w.tools, id) }

func (w *watchdog) interrupted(now time.Time) { w.interruptDue = now.Add(interruptGrace) }

// standDown silences the watchdog after an alarm, so that the alarm is raised only once.
func (w *watchdog) standDown() { w.barked, w.interruptDue = true, time.Time{} }

func (w *watchdog) limit() time.Duration {
	if len(w.tools) > 0 {
		return max(w.limits.ToolStall, w.limits.Stall)
	}
	return w.limits.Stall
}

func (w *watchdog) after(silence time.Duration) time.Time {
	return w.quietSince.Add(w.excused + silence)
}

func (w *watchdog) owesWarning() bool { return !w.warned && !w.barked && len(w.tools) == 0 }

func (w *watchdog) deadline() time.Time {
	switch {
	case !w.interruptDue.IsZero():
		return w.interruptDue
	case w.barked:
		return w.after(never)
	case w.owesWarning():
		return w.after(min(warnAfter, w.limit()))
	}
	return w.after(w.limit())
}

func (w *watchdog) ignoredInterrupt(now time.Time) bool {
	return !w.interruptDue.IsZero() && !now.Before(w.interruptDue)
}

func (w *watchdog) stalled(now time.Time) bool {
	return !w.barked && w.interruptDue.IsZero() && !now.Before(w.after(w.limit()))
}

// takeWarning reports, once for each silence, that it is time to tell of it.
func (w *watchdog) takeWarning(now time.Time) bool {
	due := w.owesWarning() && !now.Before(w.after(warnAfter))
	w.warned = w.warned || due
	return due
}

func (w *watchdog) describeWarning() string {
	return fmt.Sprintf("The model has been silent for %s; at %s the turn is ended and continued.", warnAfter, w.limit())
}

func (w *watchdog) describeStall() string {
	if len(w.tools) > 0 {
		return fmt.Sprintf("A tool was silent for %s.", w.limit())
	}
	return fmt.Sprintf("The model was silent for %s.", w.limit())
}
