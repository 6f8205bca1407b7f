package tokens

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/drover-sh/drover"
)

// Of each kind of refusal, a burst is recorded at once, and then one in a while.
const (
	RefusalBurst = 10
	RefusalEvery = time.Minute
)

// Each kind has its own allowance, so that a flood of one hides no other.
type refusalKind struct {
	actor drover.Actor
	rule  string
}

// A throttle keeps refused callers from filling the disk.
type throttle struct {
	mu    sync.Mutex
	kinds map[refusalKind]*allowance
}

type allowance struct {
	*rate.Limiter
	skipped int
}

// admit reports whether to record a refusal, and how many were left out before it.
func (t *throttle) admit(kind refusalKind, now time.Time) (skipped int, due bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	a := t.kinds[kind]
	if a == nil {
		if t.kinds == nil {
			t.kinds = map[refusalKind]*allowance{}
		}
		maps.DeleteFunc(t.kinds, func(_ refusalKind, old *allowance) bool { return old.skipped == 0 && old.TokensAt(now) >= RefusalBurst })
		a = &allowance{Limiter: rate.NewLimiter(rate.Every(RefusalEvery), RefusalBurst)}
		t.kinds[kind] = a
	}
	if !a.AllowN(now, 1) {
		a.skipped++
		return 0, false
	}
	skipped, a.skipped = a.skipped, 0
	return skipped, true
}
