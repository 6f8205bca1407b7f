package codex

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func endingOf(t *testing.T, steps ...string) agent.TurnEnded {
	t.Helper()
	p := newPlay()
	var last agenttest.Trace
	for _, step := range slices.Concat(underWay(), steps) {
		last = p.do(step)
	}
	return agenttest.Only[agent.TurnEnded](t, last)
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		info, message string
		kind          recovery.EndKind
		class         drover.FailureClass
		status        int
	}{
		{`"serverOverloaded"`, "", recovery.Errored, drover.FailureTransient, 0},
		{`"unauthorized"`, "", recovery.Errored, drover.FailureAuth, 0},
		{`"projectSpendLimitExceeded"`, "", recovery.Errored, drover.FailureBilling, 0},
		{`"modelNotFound"`, "", recovery.Errored, drover.FailureInvalid, 0},
		{`{"httpConnectionFailed":{"httpStatusCode":401}}`, "", recovery.Errored, "", 401},
		{`{"httpConnectionFailed":{"httpStatusCode":null}}`, "", recovery.Errored, drover.FailureTransient, 0},
		{`"other"`, `{"error":{"message":"bad"}}`, recovery.Errored, drover.FailureInvalid, 400},
		{`"novel"`, "", recovery.Errored, "", 0},
		{`{"novel":[1]}`, "", recovery.Errored, "", 0},
		{`null`, "", recovery.Errored, "", 0},
		{`"bioPolicy"`, "", recovery.Refused, "", 0},
		{`"other"`, "Incomplete response returned, reason: content_filter", recovery.Refused, "", 0},
		{`"other"`, "Incomplete response returned, reason: max_output_tokens", recovery.Truncated, "", 0},
	} {
		t.Run(c.info+c.message, func(t *testing.T) {
			got := endingOf(t, failed(fmt.Sprintf(`{"codexErrorInfo":%s,"message":%q}`, c.info, c.message)))
			assert.Equal(t, []any{c.kind, c.class, c.status}, []any{got.Kind, got.Report.Class, got.Report.Status})
		})
	}
}

func TestWindows(t *testing.T) {
	update := func(limits string) string {
		return `{"method":"account/rateLimits/updated","params":{"rateLimits":` + limits + `}}`
	}
	var (
		spent = update(`{"primary":{"usedPercent":40,"resetsAt":5},"secondary":{"usedPercent":100,"windowDurationMins":10080,"resetsAt":9}}`)
		empty = update(`{"primary":null,"secondary":null}`)
		limit = failed(`{"codexErrorInfo":"usageLimitExceeded"}`)
		week  = []recovery.Window{{Name: "weekly", Used: 1, ResetsAt: time.Unix(9, 0)}}
	)
	for name, c := range map[string]struct {
		steps      []string
		windows    []recovery.Window
		unreadable bool
	}{
		"spent":                {steps: []string{spent, empty, limit}, windows: week},
		"beside another limit": {steps: []string{spent, update(`{"limitId":"x","primary":{"usedPercent":1}}`), limit}, windows: week},
		"empty":                {steps: []string{empty, limit}},
		"since reset":          {steps: []string{spent, update(`{"primary":{"usedPercent":1}}`), limit}},
		"of an earlier turn":   {steps: slices.Concat([]string{spent, limit}, underWay(), []string{limit})},
		"with another error":   {steps: []string{spent, failed(`{"codexErrorInfo":"rateLimitExceeded"}`)}},
		"unreadable":           {steps: []string{update(`{"primary":"full"}`), limit}, unreadable: true},
	} {
		t.Run(name, func(t *testing.T) {
			report := endingOf(t, c.steps...).Report
			assert.Equal(t, c.windows, report.Windows)
			assert.Equal(t, c.unreadable, report.WindowsUnreadable)
		})
	}
}
