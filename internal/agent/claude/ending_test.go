package claude

import (
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func reportAfter(t *testing.T, frames ...string) recovery.Report {
	t.Helper()
	return agenttest.Only[agent.TurnEnded](t, newPlay().do(underWay()...).do(frames...).do(idle).events).Report
}

func TestReport(t *testing.T) {
	const unnamed = "Claude Code ended the turn with an error that it did not name"
	throttled := with(apiFailure, `"api_error_status":429`)
	for name, c := range map[string]struct {
		frames []string
		want   recovery.Report
	}{
		"a delay that was asked for": {
			list(retry, apiError("rate_limit", "slow down"), throttled),
			recovery.Report{Class: drover.FailureTransient, Status: 429, Text: "slow down", RetryAfter: 1500 * time.Millisecond},
		},
		"a delay that was got past": {list(retry, opens("next"), throttled), recovery.Report{Status: 429, Text: unnamed}},
		"an error that was got past": {
			list(apiError("billing_error", "old"), says("a", "x"), with(apiFailure, `"errors":["new"]`)),
			recovery.Report{Text: "new"},
		},
		"a subagent's error": {
			list(apiError("server_error", "main"), fromSubagent(apiError("billing_error", "sub")), apiFailure),
			recovery.Report{Class: drover.FailureTransient, Text: "main"},
		},
		"prose in a failed result": {
			list(says("a", "usage limit reached"), with(apiFailure, `"result":"usage limit reached"`)),
			recovery.Report{Text: unnamed},
		},
		"the exact code outranks the category": {
			list(apiError("invalid_request", "long"), with(apiFailure, `"api_error":"prompt_too_long"`)),
			recovery.Report{Class: drover.FailureContext, Text: "long"},
		},
		"the user's own cap": {
			list(`{"type":"result","subtype":"error_max_budget_usd","terminal_reason":"budget_exhausted","errors":["spent"]}`),
			recovery.Report{Class: drover.FailureInvalid, Text: "spent"},
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, reportAfter(t, c.frames...)) })
	}
}

func TestWindows(t *testing.T) {
	soon, later := time.Unix(100, 0), time.Unix(900, 0)
	for name, c := range map[string]struct {
		info       string
		want       []recovery.Window
		unreadable bool
	}{
		"a rejection": {
			info: `{"status":"rejected","rateLimitType":"seven_day","resetsAt":900,"unifiedWindows":{"five_hour":{"utilization":0.4,"resetsAt":100},"seven_day":{"utilization":0.99}}}`,
			want: []recovery.Window{{Name: "5h", Used: 0.4, ResetsAt: soon}, {Name: "weekly", Used: 1, ResetsAt: later}},
		},
		"a warning": {
			info: `{"status":"allowed_warning","rateLimitType":"five_hour","utilization":0.9,"resetsAt":100,"overageStatus":"rejected"}`,
			want: []recovery.Window{{Name: "5h", Used: 0.9, ResetsAt: soon}},
		},
		"rejected overage":     {info: `{"status":"allowed","rateLimitType":"five_hour","resetsAt":100,"overageStatus":"rejected"}`},
		"running on overage":   {info: `{"status":"rejected","isUsingOverage":true,"unifiedWindows":{"five_hour":{"utilization":1.2,"resetsAt":100}}}`},
		"a time in a new form": {info: `{"status":"rejected","resetsAt":"tomorrow"}`, unreadable: true},
		"a new form":           {info: `{"limits":[]}`, unreadable: true},
	} {
		t.Run(name, func(t *testing.T) {
			report := reportAfter(t, `{"type":"rate_limit_event","rate_limit_info":`+c.info+`}`, apiFailure)
			assert.Equal(t, c.want, report.Windows)
			assert.Equal(t, c.unreadable, report.WindowsUnreadable)
		})
	}
}

func TestAnotherModelsWindowIsLeftOut(t *testing.T) {
	raw := []byte(`{"status":"allowed","unifiedWindows":{"five_hour":{"utilization":0.1},"seven_day_opus":{"utilization":0.95}}}`)
	shared, opus := recovery.Window{Name: "5h", Used: 0.1}, recovery.Window{Name: "weekly Opus", Used: 0.95, OneModel: true}
	for model, want := range map[string][]recovery.Window{"claude-sonnet-5": {shared}, "claude-opus-5": {shared, opus}, "": {shared, opus}} {
		used, _ := planUsage(raw, model)
		assert.Equal(t, want, used.Windows)
	}
}

func TestAWeeklyLimitOnOpusCoversOneModel(t *testing.T) {
	rejected := `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","rateLimitType":"seven_day_opus","resetsAt":259200}}`
	report := reportAfter(t, rejected, apiError("rate_limit", "You've hit your limit"), apiFailure)
	reading := recovery.Read(report, time.Unix(0, 0), time.UTC)
	assert.Equal(t, []any{drover.FailureUsageLimit, true, int64(259200)}, []any{reading.Class, reading.OneModel, reading.ResetsAt.Unix()})
}
