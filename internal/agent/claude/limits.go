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
		family := knownWindows[kind].family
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
	name := cmp.Or(knownWindows[kind].name, agent.Detail(kind))
	window := recovery.Window{Name: name, Used: w.Utilization, OneModel: strings.HasPrefix(kind, "seven_day_")}
	if w.Status == "rejected" {
		window.Used = max(window.Used, 1)
	}
	if w.ResetsAt > 0 {
		window.ResetsAt = time.Unix(bounded(w.ResetsAt), 0).UTC()
	}
	return window
}

// knownWindows has the name of each kind of window, and the family of models that it is for, if not for all.
var knownWindows = map[string]struct{ name, family string }{
	"five_hour":        {"5h", ""},
	"seven_day":        {"weekly", ""},
	"seven_day_opus":   {"weekly Opus", "opus"},
	"seven_day_sonnet": {"weekly Sonnet", "sonnet"},
}
