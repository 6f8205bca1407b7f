package recovery_test

import (
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

var usualPolicy = recovery.Policy{
	ContinueSettings: drover.ContinueSettings{Enabled: true, Limit: recovery.DefaultLimit},
	FirstDelay:       5 * time.Second, MaxDelay: 5 * time.Minute, ResetMargin: time.Minute, MaxWait: 192 * time.Hour,
}

func TestATimeInDoubtIsProbed(t *testing.T) {
	now := time.Date(2026, 9, 8, 3, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Duration{
		"Usage limit reached for 5 hour. Your limit will reset at 2026-09-08 14:29:33": time.Minute,
		"Usage limit reached. Your limit will reset at 2026-09-08 06:00:00":            time.Minute,
		"You've hit your 5-hour limit · resets 1am (UTC)":                              time.Minute,
		"Daily limit reached, resets Oct 30, 9am":                                      time.Minute,
		"Rate limit exceeded, resets at 2026-09-08 11:00:30":                           5 * time.Second,
		// No zone has that time sooner.
		"Weekly limit reached. It will reset at 2026-09-10 17:00:00": 48 * time.Hour,

		"Usage limit reached for 5 hour. Your limit will reset at 2026-09-08 14:00:00 +08:00": 3*time.Hour + time.Minute,
		"You've hit your 5-hour limit · resets 8am":                                           5*time.Hour + time.Minute,
		"You've hit your 5-hour and weekly limits · resets Sep 10, 3am":                       48*time.Hour + time.Minute,
		"You've hit your usage limit. Try again in 2 days 3 hours or raise the limit":         51*time.Hour + time.Minute,
	} {
		plan := usualPolicy.Plan(recovery.Read(recovery.Report{Text: text}, now, time.UTC), recovery.Stretch{}, now, 0)
		if got := plan.At.Sub(now); got != want || plan.GiveUp != "" {
			t.Errorf("%q waits %s (%q), want %s", text, got, plan.GiveUp, want)
		}
	}
}

func TestProbesFindAResetInAnyZone(t *testing.T) {
	for hours := -12; hours <= 14; hours++ {
		now := readAt
		reset := now.Add(290 * time.Minute)
		text := "Usage limit reached for 5 hour. Your limit will reset at " + reset.In(time.FixedZone("", hours*3600)).Format(time.DateTime)
		for stretch := (recovery.Stretch{}); now.Before(reset); stretch.Continues++ {
			plan := usualPolicy.Plan(recovery.Read(recovery.Report{Text: text}, now, time.UTC), stretch, now, 0)
			if now = plan.At; plan.GiveUp != "" {
				t.Fatalf("UTC%+d: %s", hours, plan.GiveUp)
			}
		}
		if late := now.Sub(reset); late > 30*time.Minute {
			t.Errorf("UTC%+d: %s late", hours, late)
		}
	}
}

func TestWhatALimitCovers(t *testing.T) {
	spent := recovery.Window{Name: "5h", Used: 1, ResetsAt: readAt.Add(time.Hour)}
	ofModel := recovery.Window{Name: "weekly Opus", Used: 1, ResetsAt: readAt.Add(72 * time.Hour), OneModel: true}
	for _, c := range []struct {
		text     string
		windows  []recovery.Window
		oneModel bool
	}{
		{"You've hit your limit", []recovery.Window{ofModel}, true},
		{"You've hit your limit with Opus", []recovery.Window{spent}, false},
		{"You've hit your weekly limit", nil, false},
		{"Opus weekly limit reached", nil, true},
		{"You have exhausted your daily quota on this model.", nil, true},
		{"You've hit your usage limit for GPT-5.3-Codex-Spark.", nil, true},
		{"Fable 5 requires usage credits.", nil, true},
		{"Credit balance is too low", nil, false},
	} {
		if got := recovery.Read(recovery.Report{Text: c.text, Windows: c.windows}, readAt, time.UTC); got.OneModel != c.oneModel {
			t.Errorf("%q with %v: got %+v", c.text, c.windows, got)
		}
	}
}
