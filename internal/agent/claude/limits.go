package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/text"
)

// limits are the plan's windows, as reported in one turn.
type limits struct {
	windows    []recovery.Window
	unreadable bool
}

type rateLimitInfo struct {
	// The window that Type names is the one that decided the Status.
	windowInfo
	Type           string `json:"rateLimitType"`
	IsUsingOverage bool
	UnifiedWindows map[string]windowInfo
}

type windowInfo struct {
	Status      string
	Utilization float64
	ResetsAt    float64
}

func (l *limits) read(raw json.RawMessage, model string) {
	if raw == nil || string(raw) == "null" {
		return
	}
	var info rateLimitInfo
	if json.Unmarshal(raw, &info) != nil || info.Status == "" {
		l.unreadable = true
		return
	}
	for _, window := range info.windows(model) {
		l.set(window, info.blocked())
	}
}

func (info rateLimitInfo) blocked() bool { return info.Status == "rejected" && !info.IsUsingOverage }

// windows has the one that decided last. It leaves out those of other models than
// the one in use, if that is known.
func (info rateLimitInfo) windows(model string) (all []recovery.Window) {
	listed, isListed := info.UnifiedWindows[info.Type]
	decided := info.Status == "rejected" || !isListed && info.Utilization > 0
	for _, kind := range slices.Sorted(maps.Keys(info.UnifiedWindows)) {
		family := familyOf(kind)
		if kind == info.Type && !decided || kind != info.Type && (model == "" || strings.Contains(model, family)) {
			all = append(all, info.UnifiedWindows[kind].window(kind))
		}
	}
	if decided {
		info.ResetsAt = cmp.Or(info.ResetsAt, listed.ResetsAt)
		all = append(all, info.window(info.Type))
	}
	return all
}

// planUsage reads the limits of a call that went through.
func planUsage(raw json.RawMessage, model string) (agent.PlanUsage, bool) {
	var info rateLimitInfo
	if json.Unmarshal(raw, &info) != nil || info.Status == "" || info.blocked() {
		return agent.PlanUsage{}, false
	}
	used := agent.PlanUsage{Windows: info.windows(model), Overage: info.IsUsingOverage}
	return used, used.Overage || len(used.Windows) > 0
}

// set replaces the window of that name. One that is full though the request
// went through, as on overage, stops nothing and is left out.
func (l *limits) set(window recovery.Window, blocked bool) {
	// An earlier result's report may share the slice.
	l.windows = slices.DeleteFunc(slices.Clone(l.windows), func(old recovery.Window) bool { return old.Name == window.Name })
	if blocked || window.Used < 1 {
		l.windows = append(l.windows, window)
	}
}

func (w windowInfo) window(kind string) recovery.Window {
	window := recovery.Window{Name: windowName(kind), Used: w.Utilization, OneModel: strings.HasPrefix(kind, "seven_day_")}
	if w.Status == "rejected" {
		window.Used = max(window.Used, 1)
	}
	if w.ResetsAt > 0 {
		window.ResetsAt = time.Unix(bounded(w.ResetsAt), 0).UTC()
	}
	return window
}

// familyOf returns the models that a window is for, or "" if its name does not say.
func familyOf(kind string) string {
	switch kind {
	case "seven_day_opus", "seven_day_sonnet":
		return strings.TrimPrefix(kind, "seven_day_")
	default:
		return ""
	}
}

func windowName(kind string) string {
	switch kind {
	case "five_hour":
		return "5h"
	case "seven_day":
		return "weekly"
	case "seven_day_opus":
		return "weekly Opus"
	case "seven_day_sonnet":
		return "weekly Sonnet"
	default:
		return text.Line(kind, maxDetail)
	}
}
