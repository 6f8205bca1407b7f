package api

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2/queryparam"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
)

// An access is what a route asks of its caller: a scope, over what the request
// is about.
type access struct {
	scope drover.Scope
	// session finds the session that a request is about, or "" for the whole
	// daemon. It is nil if the scope in any session will do.
	session func(r *http.Request, within identity.Reach) (string, error)
}

// overDaemon asks for a grant that is not limited to sessions.
func overDaemon(scope drover.Scope) access {
	return overNamed(scope, func(*http.Request) string { return "" })
}

// overAny asks for the scope in any session. The handler must leave out of its
// reply whatever is beyond [readable].
func overAny(scope drover.Scope) access { return access{scope: scope} } //nolint:unparam // Every route spells its scope out.

// readable returns the sessions that the caller may see.
func readable(ctx context.Context) identity.Reach { return identity.From(ctx).Reach(drover.ScopeRead) }

// overPathSession asks for the scope in the session that the path has as {name}.
func overPathSession(scope drover.Scope) access {
	return overNamed(scope, func(r *http.Request) string { return r.PathValue("name") })
}

// queryValue reads a query as the handler will. net/url would read some otherwise.
func queryValue(r *http.Request, name string) string { return queryparam.Get(r.URL.RawQuery, name) }

// overBodySession asks for the scope in the session that the body names, and
// over the daemon if it names none.
func overBodySession(scope drover.Scope) access {
	return overNamed(scope, func(r *http.Request) string {
		data, _ := io.ReadAll(r.Body) // guardBody has put it in memory.
		r.Body = io.NopCloser(bytes.NewReader(data))
		var body struct {
			Session string `json:"session"`
		}
		if json.Unmarshal(data, &body) != nil {
			return ""
		}
		return body.Session
	})
}

func overNamed(scope drover.Scope, name func(*http.Request) string) access {
	return access{scope, func(r *http.Request, _ identity.Reach) (string, error) { return name(r), nil }}
}

// A lookup returns the whole id that starts with ref, and its session. It acts
// as if nothing beyond reach existed, so that a prefix tells nothing of the rest.
type lookup func(ctx context.Context, ref string, within identity.Reach) (id, session string, err error)

// overPathID asks for the scope in the session of what the path has as {id}.
// The handler gets the very id that was checked.
func overPathID(scope drover.Scope, find lookup) access {
	return access{scope, func(r *http.Request, within identity.Reach) (string, error) {
		id, session, err := find(r.Context(), r.PathValue("id"), within)
		if err == nil {
			r.SetPathValue("id", id)
		}
		return session, err
	}}
}

// allows reports whether a caller with some reach may make a request. What does
// not exist is refused like what is out of reach, so that neither shows.
func (a access) allows(r *http.Request, reach identity.Reach) (bool, error) {
	if reach.All || reach.Empty() || a.session == nil {
		return !reach.Empty(), nil
	}
	session, err := a.session(r, reach)
	if problem.Is(err, drover.ProblemNotFound) {
		return false, nil
	}
	return err == nil && session != "" && reach.Covers(session), err
}
