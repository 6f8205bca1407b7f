package engine

import (
	"context"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/rules/session"
)

// senders is what admission knows of tokens beyond what a request proved.
type senders struct {
	// revoked has the tokens revoked since the daemon started, for requests that were already under way. The
	// API refuses those that were revoked earlier.
	revoked map[drover.TokenID]bool
	// rested is when each token will have its whole allowance again.
	rested map[drover.TokenID]time.Time
}

func newSenders() senders {
	return senders{revoked: map[drover.TokenID]bool{}, rested: map[drover.TokenID]time.Time{}}
}

// allow takes one send from a token's allowance, which refills evenly.
func (s senders) allow(id drover.TokenID, perMinute int, now time.Time) bool {
	rested := s.rested[id]
	if rested.Before(now) || rested.Sub(now) > time.Minute { // The second is a clock that was set back.
		rested = now
	}
	rested = rested.Add(time.Minute / time.Duration(perMinute))
	if rested.Sub(now) > time.Minute {
		return false
	}
	s.rested[id] = rested
	return true
}

func (b *batch) revoked(id drover.TokenID) bool {
	return b.table.senders.revoked[id] || b.changes.Tokens[id].RevokedAt != nil || slices.Contains(b.tx.Revoked, id)
}

func tokenOf(ctx context.Context) session.Token {
	sender := identity.From(ctx)
	return session.Token{ID: sender.Token, ExpiresAt: sender.ExpiresAt}
}
