// Package trail reads audit trails from the store, and signs receipts for them.
package trail

import (
	"context"
	"crypto/ed25519"
	"iter"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/audit"
	"github.com/drover-sh/drover/internal/auth/keys"
	"github.com/drover-sh/drover/internal/engine/problem"
)

// Daemon is the name of the trail for events that belong to no session.
const Daemon = ""

const linesPerRead = 256

// A Store has the trails.
type Store interface {
	TrailStanding(ctx context.Context, name string) (audit.Standing, error)
	TrailLines(ctx context.Context, name string, after, through int64) ([]string, error)
}

// A Service is safe for concurrent use.
type Service struct {
	Store  Store
	Signer *keys.Key
	Now    func() time.Time
}

// Lines returns, in pages, the lines that a trail has now, but for the first
// few that after counts. There is at least one page, which may be empty.
func (s *Service) Lines(ctx context.Context, name string, after int64) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		standing, err := s.Store.TrailStanding(ctx, name)
		if err != nil {
			yield(nil, problem.Session(name, err))
			return
		}
		length := standing.Head.Length
		for after := min(after, length); ; after += linesPerRead {
			through := min(after+linesPerRead, length)
			page, err := s.Store.TrailLines(ctx, name, after, through)
			if err != nil {
				yield(nil, problem.Store(err))
				return
			}
			if !yield(page, nil) || through == length {
				return
			}
		}
	}
}

// Receipt signs a trail as it stands.
func (s *Service) Receipt(ctx context.Context, name string) (drover.AuditReceipt, error) {
	standing, err := s.Store.TrailStanding(ctx, name)
	if err != nil {
		return drover.AuditReceipt{}, problem.Session(name, err)
	}
	key, err := s.private()
	if err != nil {
		return drover.AuditReceipt{}, err
	}
	return audit.Sign(standing, s.Now(), key)
}

// Key returns the key that checks receipts.
func (s *Service) Key() (drover.AuditKey, error) {
	key, err := s.private()
	if err != nil {
		return drover.AuditKey{}, err
	}
	return audit.DescribeKey(key.Public().(ed25519.PublicKey))
}

func (s *Service) private() (ed25519.PrivateKey, error) {
	key, err := s.Signer.Private()
	if err != nil {
		return nil, problem.New(drover.ProblemStoreUnavailable, "drover cannot use its audit key: %v.", err)
	}
	return key, nil
}
