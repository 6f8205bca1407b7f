package engine

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// A table is the loop's copy of the sessions that have open work or a process,
// with the indexes that decisions across sessions need. put derives every index
// from the state, so putting an old state back undoes a step completely.
type table struct {
	// host is this host's name. Other hosts' sessions are in no index.
	host     string
	sessions map[string]session.State
	holds    map[string]account.Holds
	settings drover.ContinueSettings
	pools    map[drover.ReviewID]pool
	// busy has the work that features have under way. It changes only after a commit.
	busy map[string]bool
	// days and senders change only after a commit, and so need no undoing.
	days    store.Days
	senders senders
	// These too change only after a commit. transitions has each session's last transition, and downSince
	// has when each began to wait for this daemon, until that is recorded.
	transitions map[string]session.Transition
	downSince   map[string]time.Time
	// places has the place of each committed session, and spares each send a read of the store. It is all of
	// the table that other goroutines may read.
	places sync.Map
	// timesOff is the settings' TimesOff as last applied to this host's sessions.
	timesOff int
	// strays are the sessions that have an environment file here and were last seen without a host.
	strays       map[string]struct{}
	straysSeenAt time.Time
	// clock is the time of the last batch.
	clock time.Time

	// followers has the sessions that may wait for a message. One too many does no
	// harm, so it needs no undoing either.
	followers index[drover.MessageID]

	// working has the sessions with open work that is not paused, by their folder.
	working index[string]
	// turns has the sessions that hold a slot, and the account that each probes.
	turns  map[string]string
	claims claims
	// alarms has the sessions that want a turn later, or have a deadline.
	alarms *alarms
	// idle has the sessions whose process is unused or waits for a person, and since when.
	idle map[string]time.Time
	// offerDue is set when a claim that was refused may now succeed.
	offerDue bool
	// recheckedAt is when an offer last came due because of the time alone.
	recheckedAt time.Time
}

func newTable() *table {
	return &table{
		sessions:    map[string]session.State{},
		pools:       map[drover.ReviewID]pool{},
		busy:        map[string]bool{},
		senders:     newSenders(),
		transitions: map[string]session.Transition{},
		downSince:   map[string]time.Time{},
		working:     index[string]{},
		followers:   index[drover.MessageID]{},
		turns:       map[string]string{},
		claims:      newClaims(),
		alarms:      newAlarms(),
		strays:      map[string]struct{}{},
		idle:        map[string]time.Time{},
	}
}

func (t *table) owns(state session.State) bool { return state.Host == t.host }

func (t *table) put(state session.State, now time.Time) {
	name := state.Name
	if t.sessions[name] = state; !t.owns(state) {
		state = session.State{Name: name, Dir: state.Dir}
	}

	if state.Busy() && !state.Paused() {
		t.working.add(state.Dir, name)
	} else {
		t.working.remove(state.Dir, name)
	}

	if state.HoldsSlot() {
		t.turns[name] = state.Sight.Probes
		if state.Work.Probe {
			t.turns[name] = state.Work.Account
		}
	} else if _, held := t.turns[name]; held {
		delete(t.turns, name)
		t.offerDue = true
	}

	claim, wanted := state.Claim()
	claimed := t.claims.remove(name)
	alarm := state.Deadline()
	if wanted && !claim.Due.After(now) {
		t.claims.add(state, claim.Since)
		t.offerDue = t.offerDue || !claimed
	} else if wanted && (alarm.IsZero() || claim.Due.Before(alarm)) {
		alarm = claim.Due
	}
	if t.alarms.clear(name); !alarm.IsZero() {
		t.alarms.set(name, alarm)
	}

	if state.Process.State != session.Ready || state.HoldsSlot() {
		delete(t.idle, name)
	} else if _, idle := t.idle[name]; !idle {
		t.idle[name] = now
	}
}

func (t *table) remove(name string, now time.Time) {
	t.put(session.State{Name: name, Dir: t.sessions[name].Dir}, now)
	delete(t.sessions, name)
	delete(t.transitions, name)
	t.places.Delete(name)
}

func (t *table) setHolds(name string, holds account.Holds) {
	if holds.Any() {
		t.holds[name] = holds
	} else {
		delete(t.holds, name)
	}
	t.offerDue = true
}

// committed updates the parts of the table that change only after a commit.
func (t *table) committed(changes *store.Changes) {
	maps.Copy(t.days, changes.Days)
	t.keepTransitions(changes.Transitions)
	for name, state := range changes.Sessions {
		t.places.Store(name, placeOf(state))
	}
	for id, token := range changes.Tokens {
		t.senders.revoked[id] = token.RevokedAt != nil
	}
}

// caughtUp records that the work of [Fleet.catchUp] is committed.
func (t *table) caughtUp(shared store.Shared) {
	t.timesOff = t.settings.TimesOff
	for _, id := range shared.Revoked {
		t.senders.revoked[id] = true
	}
}

func (t *table) all() []session.State { return slices.Collect(maps.Values(t.sessions)) }

func (t *table) probing(account string) bool {
	for _, probed := range t.turns {
		if probed == account {
			return true
		}
	}
	return false
}

// nextWake returns the time of the next alarm or recheck, or zero if there is neither.
func (t *table) nextWake() time.Time {
	next := t.alarms.next()
	if !t.claims.any() {
		return next
	}
	if recheck := t.nextRecheck(); next.IsZero() || recheck.Before(next) {
		next = recheck
	}
	return next
}

// nextRecheck returns when refused claims are next worth an offer. It counts from the last
// recheck and not from now, so that no stream of jobs can put it off or skip a hold's end.
func (t *table) nextRecheck() time.Time {
	next := t.recheckedAt.Add(recheckEvery)
	for _, holds := range t.holds {
		if try := holds.NextTry(t.recheckedAt); !try.IsZero() && try.Before(next) {
			next = try
		}
	}
	return next
}

// recheck makes an offer due if its time has come, or if the clock was set back.
func (t *table) recheck(now time.Time) {
	if t.claims.any() && (!now.Before(t.nextRecheck()) || now.Before(t.recheckedAt)) {
		t.offerDue, t.recheckedAt = true, now
	}
}

// oldestFirst orders names by their times.
func oldestFirst(since map[string]time.Time) []string {
	return slices.SortedFunc(maps.Keys(since), func(a, b string) int {
		return cmp.Or(since[a].Compare(since[b]), cmp.Compare(a, b))
	})
}

// An index has the names of sessions under a key, and no key without a name.
type index[K comparable] map[K]map[string]struct{}

func (x index[K]) add(key K, name string) {
	if x[key] == nil {
		x[key] = map[string]struct{}{}
	}
	x[key][name] = struct{}{}
}

func (x index[K]) remove(key K, name string) {
	if delete(x[key], name); len(x[key]) == 0 {
		delete(x, key)
	}
}
