package account_test

import (
	"encoding/json"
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

func TestAHoldOnOneModelLeavesTheOthers(t *testing.T) {
	now := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	limit := func(d time.Duration) account.Hold {
		return account.Hold{Class: drover.FailureUsageLimit, Until: now.Add(d)}
	}
	opus := account.Holds{}.With("opus", limit(72*time.Hour))
	if !opus.Any() || !opus.On("opus").Blocks(now) || opus.On("sonnet").Placed() {
		t.Errorf("got %+v", opus)
	}
	both := opus.With("", limit(time.Hour))
	if !both.On("sonnet").Blocks(now) || !both.NextTry(now).Equal(now.Add(time.Hour)) || !both.NextTry(now.Add(time.Hour)).Equal(now.Add(72*time.Hour)) {
		t.Errorf("got %+v", both)
	}
	lift := func(account.Hold) account.Hold { return account.Hold{} }
	if left := both.ChangeOn("sonnet", lift); !left.Equal(opus) {
		t.Errorf("an answer from another model leaves %+v", left)
	}
	if left := both.ChangeOn("opus", lift); left.Any() || len(both.Models) != 1 {
		t.Errorf("an answer from the model leaves %+v of %+v", left, both)
	}
}

func TestAStoredHoldCoversEveryModel(t *testing.T) {
	var holds account.Holds
	if err := json.Unmarshal([]byte(`{"class":"auth","label":"not signed in"}`), &holds); err != nil || !holds.On("any").NeedsPerson() {
		t.Errorf("got %+v, %v", holds, err)
	}
}
