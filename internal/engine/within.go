package engine

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/identity"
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
			return "", "", errStore(err)
		}
		for _, message := range messages {
			if id := string(message.ID); strings.HasPrefix(id, ref) {
				ids, sessionOf[id] = append(ids, id), name
			}
		}
	}
	slices.Sort(ids)
	id, err = pickID(ref, ids[:min(len(ids), idsToSuggest)])
	return id, sessionOf[id], err
}
