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

// leases are the requests that stay open on the strength of a token. Each key is a *[lease].
type leases struct{ sync.Map }

type lease struct {
	token drover.TokenID
	end   context.CancelCauseFunc
}

func (l *leases) revoke(id drover.TokenID) {
	for key := range l.Range {
		if open := key.(*lease); open.token == id {
			open.end(identity.Revoked)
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
	open := &lease{caller.Token, end}
	s.leases.Store(open, nil)
	revoked, unwatch := s.Engine.Watch(store.TopicTokens)
	// It may have been revoked just before it was listed.
	if err := s.Tokens.Stands(ctx, caller); err != nil {
		end(err)
	}
	go func() {
		defer s.leases.Delete(open)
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

// leased makes a wait last only as long as the caller's token stands.
func leased[T any](ctx context.Context, s *server, wait func(context.Context, string) (T, error), ref string) (T, error) {
	ctx, release := s.lease(ctx)
	defer release()
	ended, err := wait(ctx, ref)
	return ended, leaseError(ctx, err)
}
