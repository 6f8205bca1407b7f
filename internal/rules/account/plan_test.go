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
		if hold, _ := (account.Terms{}).Holds(windows, true, now); !hold.NeedsPerson() {
			t.Errorf("%v gives %+v", windows, hold)
		}
		if hold, _ := (account.Terms{Overage: true}).Holds(windows, true, now); hold.Placed() {
			t.Errorf("%v gives %+v, though overage is allowed", windows, hold)
		}
	}
}

func TestAReserveOnOneModelsWindowHoldsThatModel(t *testing.T) {
	now := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	windows := []recovery.Window{{Used: 0.5}, {Used: 1, ResetsAt: now.Add(time.Hour), OneModel: true}}
	for _, overage := range []bool{false, true} {
		if whole, model := (account.Terms{Reserve: 10}).Holds(windows, overage, now); whole.Placed() || !model.Blocks(now) {
			t.Errorf("got %+v and %+v", whole, model)
		}
	}
}
