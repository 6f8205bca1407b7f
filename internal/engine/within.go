package engine

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/store"
)

// FindMessage returns the whole id and the session of the message that ref
// names, as if there were no sessions but those within reach.
func (e *Engine) FindMessage(ctx context.Context, ref string, within identity.Reach) (id, session string, err error) {
	message, err := e.find(ctx, ref)
	if within.All && err != nil {
		return "", "", err
	} else if err == nil && within.Covers(message.Session) {
		return string(message.ID), message.Session, nil
	}

	var ids []string
	sessionOf := map[string]string{}
	for _, name := range within.Sessions {
		messages, err := e.opts.Store.LatestMessages(ctx, name, math.MaxInt32)
		if err != nil {
			return "", "", problem.Store(err)
		}
		for _, message := range messages {
			if id := string(message.ID); strings.HasPrefix(id, ref) {
				ids, sessionOf[id] = append(ids, id), name
			}
		}
	}
	slices.Sort(ids)
	id, err = messageIDs.Find(ctx, ref, func(ctx context.Context, prefix string, _ int) ([]string, error) {
		if anywhere, err := e.opts.Store.MessageIDs(ctx, prefix, 1); len(anywhere) == 0 { // It may have been pruned.
			return nil, err
		}
		return ids, nil
	})
	return id, sessionOf[id], err
}

// statusOf returns some sessions, and the holds on their accounts.
func (v viewer) statusOf(ctx context.Context, names []string) (drover.Status, error) {
	sessions := []drover.Session{}
	for _, name := range names {
		stored, err := v.opts.Store.Session(ctx, name)
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return drover.Status{}, problem.Store(err)
		}
		summary, err := v.summary(ctx, stored)
		if err != nil {
			return drover.Status{}, err
		}
		sessions = append(sessions, summary)
	}
	slices.SortStableFunc(sessions, func(a, b drover.Session) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	holds := slices.DeleteFunc(v.blockingHolds(), func(hold drover.Hold) bool {
		return !slices.ContainsFunc(sessions, func(s drover.Session) bool { return s.Account == hold.Account })
	})
	return drover.Status{Sessions: sessions, Holds: holds, Continue: v.settings}, nil
}
