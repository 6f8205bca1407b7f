package tokens

import (
	"cmp"
	"crypto/rand"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	tokenIDLength = 12
	maxTokenTTL   = 10 * 365 * 24 * time.Hour
)

// newToken checks a request, and returns the record to sign and add.
func newToken(request drover.TokenRequest, now time.Time) (drover.Token, error) {
	seconds := cmp.Or(request.TTLSeconds, int64(drover.DefaultTokenTTL/time.Second))
	switch {
	case request.Holder == "" || request.Holder != text.Line(request.Holder, problem.MaxNameLength):
		return drover.Token{}, problem.New(drover.ProblemInvalidRequest,
			"The holder %.80q is not valid; name who will use the token, in up to %d characters on one line.", request.Holder, problem.MaxNameLength)
	case seconds < 0 || seconds > int64(maxTokenTTL/time.Second):
		return drover.Token{}, problem.New(drover.ProblemInvalidRequest, "The token's life is out of range; use 1s to %.0fh.", maxTokenTTL.Hours())
	case len(request.Grants) == 0:
		return drover.Token{}, problem.New(drover.ProblemInvalidRequest, "The token would open nothing; give it a scope: read, send, approve or admin.")
	}
	for _, grant := range request.Grants {
		if err := CheckGrant(grant); err != nil {
			return drover.Token{}, err
		}
	}
	now = now.UTC().Truncate(time.Microsecond)
	return drover.Token{
		ID: drover.TokenID(strings.ToLower(rand.Text()[:tokenIDLength])), Holder: request.Holder, Grants: request.Grants,
		// A JWT counts in whole seconds.
		CreatedAt: now, ExpiresAt: now.Truncate(time.Second).Add(time.Duration(seconds) * time.Second),
	}, nil
}

// CheckGrant refuses a scope that does not exist, and a name that no session can have.
func CheckGrant(grant drover.Grant) error {
	for _, name := range grant.Sessions {
		if err := problem.WithName("session", name); err != nil {
			return err
		}
	}
	switch grant.Scope {
	case drover.ScopeRead, drover.ScopeSend, drover.ScopeApprove, drover.ScopeAdmin:
		return nil
	}
	return problem.New(drover.ProblemInvalidRequest, "%.40q is not a scope; use read, send, approve or admin.", grant.Scope)
}
