package engine

import (
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/rules/session"
)

// senders is what admission knows of tokens beyond what a request proved.
type senders struct {
	// revoked has the tokens revoked since the daemon started, for requests that were already under way. The
	// API refuses those that were revoked earlier.
	revoked  map[drover.TokenID]bool
	limiters map[drover.TokenID]*rate.Limiter
}

func newSenders() senders {
	return senders{revoked: map[drover.TokenID]bool{}, limiters: map[drover.TokenID]*rate.Limiter{}}
}

// allow takes one send from a token's allowance, which refills evenly.
func (s senders) allow(id drover.TokenID, perMinute int, now time.Time) bool {
	if s.limiters[id] == nil || s.limiters[id].Burst() != perMinute {
		s.limiters[id] = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
	}
	return s.limiters[id].AllowN(now, 1)
}

func (b *batch) revoked(id drover.TokenID) bool {
	return b.table.senders.revoked[id] || b.changes.Tokens[id].RevokedAt != nil || slices.Contains(b.tx.Revoked, id)
}

func tokenOf(ctx context.Context) session.Token {
	sender := identity.From(ctx)
	return session.Token{ID: sender.Token, ExpiresAt: sender.ExpiresAt}
}
