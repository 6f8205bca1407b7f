package recovery_test

import (
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

func TestPlanWaits(t *testing.T) {
	now := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	policy := recovery.Policy{
		ContinueSettings: drover.ContinueSettings{Enabled: true, Limit: recovery.MaxLimit},
		FirstDelay:       5 * time.Second, MaxDelay: 5 * time.Minute, ResetMargin: time.Minute, MaxWait: 192 * time.Hour,
	}
	transient, limit := recovery.Reading{Class: drover.FailureTransient}, recovery.Reading{Class: drover.FailureUsageLimit}
	for _, c := range []struct {
		failure   recovery.Reading
		continues int
		chance    float64
		want      string
	}{
		{transient, 0, 0, "5s"},
		{transient, 1, 0, "15s"},
		{transient, 2, 0, "45s"},
		{transient, 3, 0, "2m15s"},
		{transient, 4, 0, "5m0s"},
		{transient, 998, 0, "5m0s"},
		{transient, 4, 1, "5m30s"},
		{recovery.Reading{Class: drover.FailureOther}, 0, 0.5, "5.25s"},
		{recovery.Reading{Class: drover.FailureTransient, RetryAfter: time.Hour}, 0, 1, "1h0m0s"},
		{recovery.Reading{Class: drover.FailureTransient, RetryAfter: time.Second}, 0, 0, "5s"},
		{recovery.Reading{Class: drover.FailureUsageLimit, ResetsAt: now.Add(192 * time.Hour)}, 0, 1, "192h1m0s"},
		{recovery.Reading{Class: drover.FailureUsageLimit, WindowsUnreadable: true}, 1, 0, "15s"},
		{limit, 0, 0, "1m0s"},
		{limit, 50, 1, "30m0s"},
	} {
		plan := policy.Plan(c.failure, recovery.Stretch{Continues: c.continues}, now, c.chance)
		if got := plan.At.Sub(now).String(); got != c.want || plan.GiveUp != "" {
			t.Errorf("%+v after %d continues: waits %s (%q), want %s", c.failure, c.continues, got, plan.GiveUp, c.want)
		}
	}
}
