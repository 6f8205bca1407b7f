package engine

import (
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// recordTransitions notes what the batch's sessions do from now on, where that has changed.
func (b *batch) recordTransitions() {
	sessions := b.changes.Sessions
	if len(b.changes.Holds) > 0 || len(b.table.downSince) > 0 {
		// A hold changes why others wait, and a new daemon knows no transitions.
		sessions = b.table.sessions
	}
	for name, state := range sessions {
		if since, was := b.table.downSince[name]; was && since.Before(b.at) {
			down := session.Activity{State: drover.SessionWaiting, Cause: drover.WaitDaemonDown}
			b.changes.Transitions = append(b.changes.Transitions, session.Transition{Session: name, At: since, Activity: down, Spent: state.Spent.Usage})
		}
		transition := session.Transition{Session: name, At: b.at, Spent: state.Spent.Usage}
		transition.State, transition.Cause = state.Activity(b.table.holds[accountOf(b.cfg, state)])
		if b.hostless(state) && state.Busy() && !state.Paused() && (state.Host != "" || transition.Cause == drover.WaitNoFreeSlot) {
			transition.State, transition.Cause = drover.SessionWaiting, hostWait(b.tx.Hosts, state).Cause
		}
		if transition.Follows(b.table.transitions[name]) {
			b.changes.Transitions = append(b.changes.Transitions, transition)
		}
	}
}

// noteDowntime works out since when a session has waited for a daemon: its last update if it was
// running, and otherwise the end of its wait.
func (t *table) noteDowntime(stored store.Session, holds account.Holds) {
	state, _ := stored.Activity(holds)
	hold := holds.On(stored.NextModel())
	claim, wanted := stored.Claim()
	if state == drover.SessionRunning {
		t.downSince[stored.Name] = stored.UpdatedAt.Add(time.Microsecond)
	} else if wanted && !hold.NeedsPerson() {
		t.downSince[stored.Name] = slices.MaxFunc([]time.Time{stored.UpdatedAt.Add(time.Microsecond), claim.Due, hold.Until}, time.Time.Compare)
	}
}

func (t *table) keepTransitions(transitions []session.Transition) {
	clear(t.downSince)
	for _, transition := range transitions {
		t.transitions[transition.Session] = transition
	}
}

func (b *batch) keepWindows(name string, windows []recovery.Window) {
	for _, w := range windows {
		window := drover.PlanWindow{Name: w.Name, UsedPercent: w.Percent(), SeenAt: b.at}
		if !w.ResetsAt.IsZero() {
			window.ResetsAt = new(w.ResetsAt.UTC())
		}
		b.changes.Windows = append(b.changes.Windows, store.AccountWindow{Account: name, PlanWindow: window})
	}
}
