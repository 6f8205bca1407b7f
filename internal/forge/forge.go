// Package forge says what drover needs of a server that hosts pull requests. Each
// kind of server has a package below this one, and a line in the package forges.
package forge

import (
	"context"
	"errors"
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
	// Open finds the token for a place, and returns a client for that repository.
	Open(ctx context.Context, place Place, cfg config.Config, env []string, options Options) (Repository, error)
}

// The errors that callers tell apart.
var (
	// ErrMissing is for what does not exist, or what the token may not see.
	ErrMissing = errors.New("the forge does not have it")
	// ErrRefused is for a write that the forge's rules do not allow as things are.
	ErrRefused = errors.New("the forge refuses")
)

// A Repository is a client for one place. It is safe for concurrent use, and meant to be kept: it asks again
// only for what has changed, where the server can tell. Its calls are repeatable and final, as a [Client]'s are.
type Repository interface {
	// Token returns what it signs in with, for git and to keep it out of posts.
	Token() string
	// About reads the repository's settings.
	About(ctx context.Context) (About, error)
	// Fork returns the token's user's fork once git can push to it, and makes it if there is none.
	Fork(ctx context.Context) (Place, error)

	// Pull returns a client for a pull request. It sends nothing yet.
	Pull(number int) Client
	// Stamps has a text for each open pull request. That changes when anybody pushes to it, edits it, comments on it
	// or reviews it, unless they do so within a second of the change before.
	Stamps(ctx context.Context) (map[int]string, error)
	// Propose opens a pull request. If its branch has one already that is open, or that has its marker
	// in any state, it returns that.
	Propose(ctx context.Context, proposal Proposal) (Pull, error)
	// Runs returns the latest result of each of a commit's checks, by name.
	Runs(ctx context.Context, sha string) ([]Run, error)
	// Log returns the end of a run's log, or nothing if the server gives none. It never follows a run's URL.
	Log(ctx context.Context, run Run) (string, error)

	// Comments reads those on an issue, or on a pull request as a whole, oldest first. It includes drover's.
	Comments(ctx context.Context, number int) ([]Comment, error)
	// Post comments on an issue, or on a pull request as a whole, unless its marker is there already.
	Post(ctx context.Context, number int, marker, body string) error
	// Issues lists the open issues that have a label, oldest first, without pull requests.
	Issues(ctx context.Context, label string) ([]Issue, error)
	// Issue reads an issue as it is now. It fails for a pull request.
	Issue(ctx context.Context, number int) (Issue, error)
	// Labelling finds out who last gave an issue a label.
	Labelling(ctx context.Context, issue Issue, label string) (Labelling, error)
	// Blockers lists the issues that one depends on, open or not.
	Blockers(ctx context.Context, number int) ([]Blocker, error)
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
	// Reply answers a thread and leaves it open, unless its marker is there already.
	Reply(ctx context.Context, thread, marker, answer string) error
	// Edit changes the base branch and the body, each unless it is empty. The body gets the marker.
	Edit(ctx context.Context, base, marker, body string) error
	// Merge merges the pull request if its head is still the one that is named, and returns it as it is then. It
	// succeeds if that head was merged already. It never overrides a protection, though the token's user may be
	// allowed to, and its error is then [ErrRefused].
	Merge(ctx context.Context, merge Merge) (Pull, error)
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
