package account

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// blindHold is how long a window that names no reset holds the account.
const blindHold = 30 * time.Minute

// Terms are how much of a subscription drover may use.
type Terms struct {
	// Reserve is the percentage of each window to leave to the person.
	Reserve int
	// Overage allows calls that are paid for on top of the plan.
	Overage bool
}

// Forbid reports whether the account is on paid overage although the terms do not allow it.
func (t Terms) Forbid(onOverage bool) bool { return onOverage && !t.Overage }

// Holds returns the holds that a plan's usage calls for: one on the whole account,
// and one on the model that was called. Either may be zero.
func (t Terms) Holds(windows []recovery.Window, onOverage bool, now time.Time) (whole, model Hold) {
	for _, window := range windows {
		hold := &whole
		if window.OneModel {
			hold = &model
		}
		place := func(label string, until time.Time) {
			if until.After(now) {
				*hold = hold.Extend(Hold{Class: drover.FailureUsageLimit, Label: label, Until: until})
			}
		}
		switch percent := window.Percent(); {
		case t.Forbid(onOverage) && percent >= 100:
			place(overageLabel, window.ResetsAt)
		case t.Reserve > 0 && percent >= 100-t.Reserve:
			place(strings.TrimSpace(fmt.Sprintf("%s window %d%% spent, reserve %d%%", window.Name, percent, t.Reserve)), cmp.Or(window.ResetsAt, now.Add(blindHold)))
		}
	}
	if t.Forbid(onOverage) && !whole.Placed() && !model.Placed() {
		// With no reset to wait for, each try would be paid for.
		whole = Hold{Class: drover.FailureUsageLimit, Label: overageLabel}
	}
	return whole, model
}

const overageLabel = "paid overage"
