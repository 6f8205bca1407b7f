package api

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/auth/tokens"
	"github.com/drover-sh/drover/internal/store"
)

// expiryLook is the longest timer, since timers stand still while a laptop sleeps.
const expiryLook = 5 * time.Second

// leases are the requests that stay open on the strength of a token.
type leases struct {
	mu   sync.Mutex
	open map[*lease]struct{}
}

type lease struct {
	token drover.TokenID
	end   context.CancelCauseFunc
}

func (l *leases) add(added *lease) (remove func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		l.open = map[*lease]struct{}{}
	}
	l.open[added] = struct{}{}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.open, added)
	}
}

func (l *leases) revoke(id drover.TokenID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for lease := range l.open {
		if lease.token == id {
			lease.end(identity.Revoked)
		}
	}
}

// lease returns a context that ends with the caller's token, and has a
// [identity.Rejection] as its cause then. It is only for reading: a change that
// was cut off like this would be answered 401, and might still be made.
func (s *server) lease(ctx context.Context) (_ context.Context, release func()) {
	caller := identity.From(ctx)
	if caller.Token == "" {
		return ctx, func() {}
	}
	ctx, end := context.WithCancelCause(ctx)
	remove := s.leases.add(&lease{caller.Token, end})
	revoked, unwatch := s.Engine.Watch(store.TopicTokens)
	// It may have been revoked just before it was listed.
	if err := s.Tokens.Stands(ctx, caller); err != nil {
		end(err)
	}
	go func() {
		defer remove()
		defer unwatch()
		for tokens.TimeLeft(caller) > 0 {
			select {
			case <-ctx.Done():
				return
			case <-revoked:
				if err := s.Tokens.Stands(ctx, caller); err != nil {
					end(err)
				}
			case <-time.After(min(tokens.TimeLeft(caller), expiryLook)):
			}
		}
		end(identity.Expired)
	}()
	return ctx, func() { end(nil) }
}

// leaseError replaces the error of a read that the end of a lease cut off.
func leaseError(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); err != nil && cause != nil && !errors.Is(cause, context.Canceled) {
		return cause
	}
	return err
}

// wait is the engine's, for as long as the caller's token stands.
func (s *server) wait(ctx context.Context, ref string) (drover.Message, error) {
	ctx, release := s.lease(ctx)
	defer release()
	message, err := s.Engine.Wait(ctx, ref)
	return message, leaseError(ctx, err)
}
