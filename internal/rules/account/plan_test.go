package account_test

import (
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

func TestOverageWithNoResetWaitsForAPerson(t *testing.T) {
	now := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	for _, windows := range [][]recovery.Window{nil, {{Used: 1}}, {{Used: 0.5, ResetsAt: now.Add(time.Hour)}}} {
		if hold := (account.Terms{}).Hold(windows, true, now); !hold.NeedsPerson() {
			t.Errorf("%v gives %+v", windows, hold)
		}
		if hold := (account.Terms{Overage: true}).Hold(windows, true, now); hold.Placed() {
			t.Errorf("%v gives %+v, though overage is allowed", windows, hold)
		}
	}
}
