package codex

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// limits are the plan's windows, as reported in one turn.
type limits struct {
	// byID has the windows of each limit, since some models have their own.
	byID       map[string][]recovery.Window
	unreadable bool
	// afterSuccess is set when the next update follows a model call that worked.
	afterSuccess bool
}

// accountLimit is the id of the limit that all models share.
const accountLimit = "codex"

type windowInfo struct {
	UsedPercent        float64
	WindowDurationMins int64
	ResetsAt           int64
}

func (t *translator) readLimits(p *params) {
	if t.turn == nil {
		return
	}
	l := &t.turn.limits
	if plan := l.read(p.RateLimits); plan.Windows != nil && l.afterSuccess {
		t.Emit(plan)
	}
	l.afterSuccess = false
}

// read returns what the update would mean after a success. Codex does not say
// who pays, but a call that works past a spent window is paid by the credits.
func (l *limits) read(raw json.RawMessage) agent.PlanUsage {
	var update struct {
		LimitID            string
		Primary, Secondary *windowInfo
		Credits            struct{ HasCredits, Unlimited bool }
	}
	if raw != nil && json.Unmarshal(raw, &update) != nil {
		l.unreadable = true
		return agent.PlanUsage{}
	}
	var windows []recovery.Window
	for _, info := range []*windowInfo{update.Primary, update.Secondary} {
		if info != nil {
			window := info.window()
			window.OneModel = update.LimitID != "" && update.LimitID != accountLimit
			windows = append(windows, window)
		}
	}
	if windows == nil {
		return agent.PlanUsage{}
	}
	if l.byID == nil {
		l.byID = map[string][]recovery.Window{}
	}
	l.byID[update.LimitID] = windows
	hasCredits := update.Credits.HasCredits || update.Credits.Unlimited
	return agent.PlanUsage{Windows: windows, Overage: hasCredits && slices.ContainsFunc(windows, isSpent)}
}

func isSpent(w recovery.Window) bool { return w.Used >= 1 }

// spent returns the windows that are used up. Codex repeats its last reading
// when an error brings none, so a window with room says nothing about the error.
func (l *limits) spent() (windows []recovery.Window) {
	for _, id := range slices.Sorted(maps.Keys(l.byID)) {
		for _, window := range l.byID[id] {
			if isSpent(window) {
				windows = append(windows, window)
			}
		}
	}
	return windows
}

func (w windowInfo) window() recovery.Window {
	window := recovery.Window{Name: windowName(w.WindowDurationMins), Used: w.UsedPercent / 100}
	if w.ResetsAt > 0 {
		window.ResetsAt = time.Unix(w.ResetsAt, 0).UTC()
	}
	return window
}

func windowName(minutes int64) string {
	const week = 7 * 24
	switch hours := (minutes + 30) / 60; {
	case hours <= 0:
		return ""
	case hours == week:
		return "weekly"
	default:
		return fmt.Sprint(hours, "h")
	}
}
