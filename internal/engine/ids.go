package engine

import (
	"context"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
)

const (
	// minPrefix keeps a short id that names nothing from being taken for the start of another.
	minPrefix = 4
	// idsSearched bounds the look at those that start alike, of which callers may have chosen most.
	idsSearched = 100
)

// An IDForm describes the ids that drover makes for one kind of thing: a fixed start, and then
// some random characters. Only those can be shortened. An id that a caller chose, such as
// task-1, may be the start of another that they chose, and must never reach that one.
type IDForm struct {
	Start  string
	Random int
	// Missing is the answer for a ref that names nothing.
	Missing func(ref string) error
}

var messageIDs = IDForm{Random: len(drover.NewMessageID()), Missing: problem.NoMessage}

// An IDFinder returns the first few ids that start with a prefix, in order.
type IDFinder func(ctx context.Context, prefix string, limit int) ([]string, error)

// Find returns the id that is ref, or else the only one of this form that ref is short for.
func (f IDForm) Find(ctx context.Context, ref string, starting IDFinder) (string, error) {
	ids, err := starting(ctx, ref, idsSearched)
	if err != nil {
		return "", problem.Store(err)
	}
	var matches []string
	for _, id := range ids {
		random, starts := strings.CutPrefix(id, f.Start)
		if id == ref {
			return id, nil
		} else if starts && len(ref) >= len(f.Start)+minPrefix && len(random) == f.Random && strings.Trim(random, "abcdefghijklmnopqrstuvwxyz234567") == "" {
			matches = append(matches, id)
		}
	}
	switch len(matches) {
	case 0:
		return "", f.Missing(ref)
	case 1:
		return matches[0], nil
	}
	return "", problem.SeveralIDs(ref, matches)
}
