// Package forge says what drover needs of a server that hosts pull requests. Each
// kind of server has a package below this one, and a line in the package forges.
package forge

import (
	"context"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

// A Forge is one kind of server.
type Forge interface {
	// Name is stored with a review, and so never changes.
	Name() string
	// TokenVariables are all the variables from which it may take a token, the usual one first.
	TokenVariables() []string
	// Locate chooses the repository that a checkout belongs to, and the remote's name or
	// URL by which git reaches it. It fails if the checkout is on no server of this kind.
	Locate(ctx context.Context, routes []git.Route, cfg config.Config, env []string) (place Place, remote string, err error)
	// Open finds the token for a place, and returns a client for one pull request there.
	Open(ctx context.Context, place Place, number int, env []string, options Options) (Client, error)
}

// A Client works on one pull request. Any call may be repeated, even after a crash,
// and posts at most once. It retries what may pass, so its errors are final.
type Client interface {
	// Token returns what it signs in with, for git and to keep it out of posts.
	Token() string
	Pull(ctx context.Context) (Pull, error)
	// Checks sums up a commit's CI. Any failure to read that makes it unknown.
	Checks(ctx context.Context, sha string) drover.Checks
	// Block returns what else keeps the pull request from being merged, or nothing.
	Block(ctx context.Context) drover.MergeBlock
	// Threads reads the conversations on lines and files.
	Threads(ctx context.Context) ([]Thread, error)
	// Remarks reads what people have said of the pull request as a whole.
	Remarks(ctx context.Context) ([]Thread, error)
	// PostReview posts a review unless its marker is there already.
	PostReview(ctx context.Context, review Review) error
	// Settle answers a thread for good. Afterwards Threads shows it as resolved, with the
	// answer among its comments. Where the server has no call to reply or to resolve, the
	// client posts the answer as it can, and knows it again by its marker.
	Settle(ctx context.Context, thread, marker, answer string) error
	// MarkReady takes the pull request out of draft, if it is in it.
	MarkReady(ctx context.Context) error
}

// Options tune how a [Client] waits.
type Options struct {
	// FirstDelay is the pause after a first failure, and the others are multiples of it.
	FirstDelay time.Duration
	// OnWait, if set, is called before each pause, and with a zero time if a wait ends sooner.
	OnWait func(until time.Time, why string)
}

// TellOfWait calls OnWait, if it is set.
func (o Options) TellOfWait(until time.Time, why string) {
	if o.OnWait != nil {
		o.OnWait(until, why)
	}
}

// Pending checks are read every pollDelays first delays, which is for half an hour by default.
const (
	pollDelays = 15
	maxPolls   = 120
)

// AwaitChecks returns a commit's checks once they are no longer pending, or it has waited long enough.
func AwaitChecks(ctx context.Context, client Client, sha string, options Options) drover.Checks {
	pause := pollDelays * options.FirstDelay
	until := time.Now().Add(maxPolls * pause)
	for polls := 0; ; polls++ {
		checks := client.Checks(ctx, sha)
		if checks != drover.ChecksPending || polls == maxPolls {
			return checks
		}
		options.TellOfWait(until, "CI is still running")
		err := sleep.For(ctx, pause)
		options.TellOfWait(time.Time{}, "")
		if err != nil {
			return checks
		}
	}
}
