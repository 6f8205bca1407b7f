package engine

import (
	"context"
	"time"

	"github.com/drover-sh/drover/internal/store"
)

// The pause between two looks at what other hosts have done doubles while they do nothing.
const (
	shortestPoll = 5 * time.Millisecond
	longestPoll  = 160 * time.Millisecond
)

// Poll wakes those who watch what other hosts commit, until ctx ends. It asks the database only while there
// are such watchers, and then once for all of them.
func (f *Fleet) Poll(ctx context.Context) {
	var last store.Marks
	watchers := &f.e.watchers
	for pause := shortestPoll; ; pause = min(2*pause, longestPoll) {
		var again <-chan time.Time
		if topics, messages := watchers.foreign(f.runsHere); len(topics)+len(messages) == 0 {
			last = store.Marks{}
		} else if marks, err := f.db.Marks(ctx, topics, messages); err != nil {
			again = time.After(longestPoll)
		} else {
			// A mark that is new counts as a change, since its watcher may have read before it.
			news := store.ChangeNotice{Topics: changed(last.Topics, marks.Topics), Messages: changed(last.Messages, marks.Messages)}
			if watchers.hear(news); len(news.Topics)+len(news.Messages) > 0 {
				pause = shortestPoll
			}
			last, again = marks, time.After(pause)
		}
		select {
		case <-again:
		case <-watchers.grown:
		case <-ctx.Done():
			return
		}
	}
}

// runsHere reports whether this host is sure to make a session's next commit.
func (f *Fleet) runsHere(name string) bool {
	at, known := f.e.table.places.Load(name)
	return known && at.(place).host == f.Host()
}

func changed[K comparable](before, after map[K]string) (keys []K) {
	for key, mark := range after {
		if before[key] != mark {
			keys = append(keys, key)
		}
	}
	return keys
}
