package account_test

import (
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
)

func TestTheStricterHoldStays(t *testing.T) {
	now := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	ascending := []account.Hold{
		{Class: drover.FailureUsageLimit, Until: now.Add(time.Hour)},
		{Class: drover.FailureUsageLimit, Until: now.Add(72 * time.Hour)},
		{Class: drover.FailureAuth},
	}
	for i, a := range ascending {
		for j, b := range ascending {
			if got, want := a.Extend(b), ascending[max(i, j)]; got != want {
				t.Errorf("%+v extended by %+v is %+v, want %+v", a, b, got, want)
			}
		}
		if got := (account.Hold{}).Extend(a); got != a {
			t.Errorf("no hold extended by %+v is %+v", a, got)
		}
		if tried := a.TryNow(now); !a.Blocks(now) || tried.Blocks(now) || !tried.Placed() {
			t.Errorf("%+v should block until it is tried, and stay placed: %+v", a, tried)
		}
	}
}
