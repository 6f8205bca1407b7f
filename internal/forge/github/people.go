package github

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/drover-sh/drover/internal/forge/wire"
)

const (
	botSuffix = "[bot]"
	// refusalLasts spares the rate limit, since a refusal counts against it and an unchanged answer does not.
	refusalLasts = 10 * time.Minute
)

// An actor is somebody as GraphQL describes them. It is zero for a deleted account.
type actor struct {
	Login string
	Type  string `graphql:"__typename"`
}

// actorOf drops the suffix that only REST gives a bot.
func actorOf(user *rest.User) actor {
	return actor{strings.TrimSuffix(user.GetLogin(), botSuffix), user.GetType()}
}

// name is ghost for a deleted account, as GitHub shows it.
func (a actor) name() string { return cmp.Or(a.Login, "ghost") }

func (a actor) isBot() bool { return a.Type == "Bot" }

// A viewer is the token's user.
type viewer struct {
	Login string
	ID    int64 `graphql:"databaseId"`
}

func (v viewer) isApp() bool { return strings.HasSuffix(v.Login, botSuffix) }

// whoAmI asks GraphQL, since REST has no user for an app's token.
func (r *Repository) whoAmI(ctx context.Context) (viewer, error) {
	if known := r.viewer.Load(); known != nil {
		return *known, nil
	}
	me, err := query(ctx, r, "find out whose token it is", nil, func(q *struct{ Viewer *viewer }) *viewer { return q.Viewer })
	if err == nil {
		r.viewer.Store(&me)
	}
	return me, err
}

// access is what GitHub has said of somebody's right to write.
type access int

const (
	noAccess access = iota
	writeAccess
	// untoldAccess is all that a token learns whose own user may not push.
	untoldAccess
)

// A roster asks about each person once, and lasts for one call, so that access that was taken away is noticed.
type roster struct {
	r     *Repository
	known map[string]access
	// err is the first failure to ask.
	err error
}

func (r *Repository) newRoster() *roster { return &roster{r: r, known: map[string]access{}} }

// canWrite reports whether somebody is known to have write access. vouched is set if their review says that they
// have it, which is for when GitHub does not tell.
func (ro *roster) canWrite(ctx context.Context, who actor, vouched bool) bool {
	if who.Type != "User" {
		return false
	}
	level, asked := ro.known[who.Login]
	if !asked {
		var err error
		level, err = ro.r.accessOf(ctx, who.Login)
		ro.known[who.Login], ro.err = level, cmp.Or(ro.err, err)
	}
	return level == writeAccess || level == untoldAccess && (vouched || strings.EqualFold(who.Login, ro.r.place.Owner))
}

// A refusal is GitHub's to give somebody's permission.
type refusal struct {
	access access
	until  time.Time
}

// accessOf asks for the permission itself, as a comment's author association counts readers as members too.
func (r *Repository) accessOf(ctx context.Context, login string) (access, error) {
	r.mu.Lock()
	maps.DeleteFunc(r.refusals, func(_ string, old refusal) bool { return time.Now().After(old.until) })
	refused, isRefused := r.refusals[login]
	r.mu.Unlock()
	if isRefused {
		return refused.access, nil
	}
	level, err := get(ctx, r, r.on("read who may write to"), func() (*rest.RepositoryPermissionLevel, *rest.Response, error) {
		return r.rest.Repositories.GetPermissionLevel(ctx, r.place.Owner, r.place.Name, login)
	})
	switch {
	// GitHub reports the role maintain as write, and triage as read.
	case level.GetPermission() == "admin", level.GetPermission() == "write":
		return writeAccess, nil
	case wire.IsKind(err, wire.Forbidden):
		refused.access = untoldAccess
	case !wire.IsKind(err, wire.Missing):
		return noAccess, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refusals[login] = refusal{refused.access, time.Now().Add(refusalLasts)}
	return refused.access, nil
}
