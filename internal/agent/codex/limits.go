package codex

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/drover-sh/drover/internal/rules/recovery"
)

// limits are the plan's windows, as reported in one turn.
type limits struct {
	// byID has the windows of each limit, since some models have their own.
	byID       map[string][]recovery.Window
	unreadable bool
}

type windowInfo struct {
	UsedPercent        float64
	WindowDurationMins int64
	ResetsAt           int64
}

func (l *limits) read(raw json.RawMessage) {
	var update struct {
		LimitID            string
		Primary, Secondary *windowInfo
	}
	if raw != nil && json.Unmarshal(raw, &update) != nil {
		l.unreadable = true
		return
	}
	var windows []recovery.Window
	for _, info := range []*windowInfo{update.Primary, update.Secondary} {
		if info != nil {
			windows = append(windows, info.window())
		}
	}
	if windows == nil {
		return
	}
	if l.byID == nil {
		l.byID = map[string][]recovery.Window{}
	}
	l.byID[update.LimitID] = windows
}

// spent returns the windows that are used up. Codex repeats its last reading
// when an error brings none, so a window with room says nothing about the error.
func (l *limits) spent() (windows []recovery.Window) {
	for _, id := range slices.Sorted(maps.Keys(l.byID)) {
		for _, window := range l.byID[id] {
			if window.Used >= 1 {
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
