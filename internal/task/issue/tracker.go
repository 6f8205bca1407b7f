package issue

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/forges"
	"github.com/drover-sh/drover/internal/sys/envfile"
	"github.com/drover-sh/drover/internal/sys/wakeup"
	"github.com/drover-sh/drover/internal/task/issue/issuerules"
)

const (
	// stampSettles is longer than the second within which a change may leave an issue's stamp as it was.
	stampSettles = 1500 * time.Millisecond
	// sightLasts bounds how late a change is noticed that leaves no stamp, such as a person's new write access.
	sightLasts = time.Hour
)

// A tracker is drover's side of one repository's issues.
type tracker struct {
	*Service
	place   forge.Place
	wake    wakeup.Signal
	warning atomic.Pointer[string]

	// turn is held from reading an issue's row to committing its change, and guards sights.
	turn   *semaphore.Weighted
	sights map[sightKey]keptSight

	// clientsMu guards clients, which has one for each environment's digest.
	clientsMu sync.Mutex
	clients   map[string]forge.Repository
}

type sightKey struct {
	number int
	label  string
}

// A keptSight was read at a time, and its stamp had been seen since an earlier one.
type keptSight struct {
	issuerules.Sight
	since, at time.Time
}

func newTracker(s *Service, place forge.Place) *tracker {
	return &tracker{
		Service: s, place: place, wake: wakeup.New(), turn: semaphore.NewWeighted(1),
		sights: map[sightKey]keptSight{}, clients: map[string]forge.Repository{},
	}
}

// client is kept, since finding a token may run a program. Environments with the same token share one, and with it
// what that has read.
func (t *tracker) client(ctx context.Context, env []string) (forge.Repository, error) {
	t.clientsMu.Lock()
	defer t.clientsMu.Unlock()
	key, cfg := envfile.Digest(env), t.Settings()
	if t.clients[key] == nil {
		client, err := forges.Open(ctx, t.place, cfg, t.orDaemons(env), forge.Options{FirstDelay: cmp.Or(cfg.Continue.FirstDelay/5, time.Second)})
		if err != nil {
			return nil, err
		}
		for _, other := range t.clients {
			if other.Token() == client.Token() {
				client = other
			}
		}
		t.clients[key] = client
	}
	return t.clients[key], nil
}

// forgetClients is for after a failure, since a token may have been replaced.
func (t *tracker) forgetClients() {
	t.clientsMu.Lock()
	defer t.clientsMu.Unlock()
	clear(t.clients)
}

// look adds its labelling and its comments to an issue. It asks the forge only if they may have changed.
func (t *tracker) look(ctx context.Context, client forge.Repository, issue forge.Issue, label string) (issuerules.Sight, error) {
	key, now := sightKey{issue.Number, strings.ToLower(label)}, time.Now()
	for key, kept := range t.sights {
		if now.Sub(kept.at) > sightLasts {
			delete(t.sights, key)
		}
	}
	kept, known := t.sights[key]
	if !known || kept.Stamp != issue.Stamp {
		kept = keptSight{since: now}
	} else if kept.at.Sub(kept.since) > stampSettles {
		kept.Issue = issue
		return kept.Sight, nil
	}
	sight, err := read(ctx, client, issue, label)
	if err == nil {
		t.sights[key] = keptSight{sight, kept.since, now}
	}
	return sight, err
}

func read(ctx context.Context, client forge.Repository, issue forge.Issue, label string) (sight issuerules.Sight, err error) {
	if sight.Issue = issue; issuerules.HasLabel(issue, label) {
		if sight.Labelling, err = client.Labelling(ctx, issue, label); err != nil {
			return sight, err
		}
	}
	sight.Comments, err = client.Comments(ctx, issue.Number)
	return sight, err
}
