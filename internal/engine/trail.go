package engine

import (
	"context"
	"crypto/ed25519"
	"iter"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/audit"
)

// DaemonTrail is the name of the trail for events that belong to no session.
const DaemonTrail = ""

type trailStore interface {
	TrailStanding(ctx context.Context, name string) (audit.Standing, error)
	TrailLines(ctx context.Context, name string, after, through int64) ([]string, error)
}

// Trail returns, in pages, the lines that a trail has now, but for the first
// few that after counts. There is at least one page, which may be empty.
func (e *Engine) Trail(ctx context.Context, name string, after int64) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		standing, err := e.opts.Store.TrailStanding(ctx, name)
		if err != nil {
			yield(nil, sessionError(name, err))
			return
		}
		length := standing.Head.Length
		for after := min(after, length); ; after += eventsPerRead {
			through := min(after+eventsPerRead, length)
			page, err := e.opts.Store.TrailLines(ctx, name, after, through)
			if err != nil {
				yield(nil, ErrStore(err))
				return
			}
			if !yield(page, nil) || through == length {
				return
			}
		}
	}
}

// AuditReceipt signs a trail as it stands.
func (e *Engine) AuditReceipt(ctx context.Context, name string) (drover.AuditReceipt, error) {
	standing, err := e.opts.Store.TrailStanding(ctx, name)
	if err != nil {
		return drover.AuditReceipt{}, sessionError(name, err)
	}
	key, err := e.auditKey()
	if err != nil {
		return drover.AuditReceipt{}, err
	}
	return audit.Sign(standing, e.now(), key)
}

// AuditKey returns the key that checks receipts.
func (e *Engine) AuditKey() (drover.AuditKey, error) {
	key, err := e.auditKey()
	if err != nil {
		return drover.AuditKey{}, err
	}
	return audit.DescribeKey(key.Public().(ed25519.PublicKey))
}

func (e *Engine) auditKey() (ed25519.PrivateKey, error) {
	key, err := e.opts.AuditKey.Private()
	if err != nil {
		return nil, Problem(drover.ProblemStoreUnavailable, "drover cannot use its audit key: %v.", err)
	}
	return key, nil
}
