package issue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/forges"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/task/issue/issuerules"
)

// run tends the repository's open issues whenever a task has changed, and reads them from the forge at each poll.
func (t *tracker) run(ctx context.Context) {
	tasks, stop := t.Engine.Watch(store.TopicTasks)
	defer stop()
	var next time.Time
	for {
		polls := !time.Now().Before(next)
		watched, err := t.round(ctx, polls)
		if ctx.Err() != nil {
			return
		} else if polls {
			next = time.Now().Add(forges.Poll(t.Settings(), t.place))
		}
		t.warn(err, polls || watched == 0)
		var poll <-chan time.Time
		var changed <-chan struct{}
		if watched > 0 || err != nil {
			poll = time.After(time.Until(next))
		}
		if watched > 0 && err == nil { // What has failed waits for the next poll, so as not to spend the rate limit.
			changed = tasks
		}
		select {
		case <-poll:
		case <-changed:
		case <-t.wake:
		case <-ctx.Done():
			return
		}
	}
}

// warn keeps a failure for the status. Only a round that has tried everything clears it.
func (t *tracker) warn(err error, whole bool) {
	if err != nil {
		warning := words.Sentence(err.Error())
		if was := t.warning.Swap(&warning); was == nil || *was != warning {
			t.Log.Warn("cannot tend an issue", "error", err)
		}
	} else if whole {
		t.warning.Store(nil)
	}
}

// round tends each open issue, and returns how many there were and the first failure.
func (t *tracker) round(ctx context.Context, polls bool) (watched int, failure error) {
	open, err := t.open(ctx)
	if err != nil {
		return 0, err
	}
	listed := listings{}
	for _, state := range open {
		if !strings.EqualFold(state.Place.WebURL, t.place.WebURL) {
			continue
		}
		var find finder
		if watched++; polls {
			find = func(client forge.Repository) (forge.Issue, error) { return listed.find(ctx, client, state) }
		}
		if err := t.tendInTurn(ctx, state, find); err != nil && failure == nil {
			env, _ := t.envOf(state) // Without it, the error has none of its secrets.
			failure = fmt.Errorf("drover cannot keep up with issue %d of %s/%s, and will try again: %s", state.Number, t.place.Owner, t.place.Name, t.line(err, env))
		}
	}
	return watched, failure
}

func (t *tracker) tendInTurn(ctx context.Context, listed issuerules.State, find finder) error {
	if err := t.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer t.turn.Release(1)
	state, err := t.Store.Issue(ctx, listed.Key())
	if err != nil || !t.owns(state) || state.Claim.ID != listed.Claim.ID {
		return problem.Store(err)
	}
	_, err = t.tend(ctx, state, find)
	if _, turnedAway := errors.AsType[notAdmitted](err); err != nil && !turnedAway {
		t.forgetClients()
	}
	return err
}

// listings has the lists of one poll, so that each label costs one request however many issues have it.
type listings map[listingKey]listing

type listingKey struct{ token, label string }

type listing struct {
	issues []forge.Issue
	err    error
}

// find asks for an issue by itself if it is not listed, since a list may lag.
func (l listings) find(ctx context.Context, client forge.Repository, state issuerules.State) (forge.Issue, error) {
	key := listingKey{client.Token(), strings.ToLower(state.Label)}
	list, known := l[key]
	if !known && state.Label != "" {
		list.issues, list.err = client.Issues(ctx, state.Label)
		l[key] = list
	}
	if list.err != nil {
		return forge.Issue{}, list.err
	} else if i := slices.IndexFunc(list.issues, func(issue forge.Issue) bool { return issue.Number == state.Number }); i >= 0 {
		return list.issues[i], nil
	}
	return client.Issue(ctx, state.Number)
}
