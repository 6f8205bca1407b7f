package identity

import (
	"slices"

	"github.com/drover-sh/drover"
)

// A Reach is the set of sessions in which a caller has some scope. The zero value is empty.
type Reach struct {
	// All means every session. Acting on the daemon as a whole needs it too.
	All      bool
	Sessions []string
}

// Reach returns where p has a scope. An admin grant counts for every scope.
func (p Principal) Reach(scope drover.Scope) Reach {
	var sessions []string
	for _, grant := range p.Grants {
		if grant.Scope != scope && grant.Scope != drover.ScopeAdmin {
			continue
		}
		if len(grant.Sessions) == 0 {
			return Reach{All: true}
		}
		sessions = append(sessions, grant.Sessions...)
	}
	slices.Sort(sessions)
	return Reach{Sessions: slices.Compact(sessions)}
}

// Covers reports whether a session is within reach.
func (r Reach) Covers(session string) bool { return r.All || slices.Contains(r.Sessions, session) }

// Empty reports whether nothing is within reach.
func (r Reach) Empty() bool { return !r.All && len(r.Sessions) == 0 }
