package checkpoint

import (
	"sync"
	"time"
)

// recentFor is about how long a person takes to answer. A snapshot of a large checkout is megabytes.
const recentFor = 30 * time.Second

// recent keeps the latest snapshot of each folder for a while, since the next checkpoint needs it again.
type recent struct{ byRoot sync.Map }

type summed struct {
	sum sum
	snapshot
}

func (r *recent) put(s sum, taken snapshot) {
	root, kept := taken.roots[0], &summed{s, taken}
	r.byRoot.Store(root, kept)
	// The timer must not keep alive a snapshot that a later one has replaced.
	time.AfterFunc(recentFor, func() {
		if latest, _ := r.byRoot.Load(root); latest != nil && latest.(*summed).sum == s {
			r.byRoot.CompareAndDelete(root, latest)
		}
	})
}

// loadRecent is load for a snapshot that may have been taken a moment ago. A sweep may have removed it since.
func (b *blobs) loadRecent(s sum) (snapshot, error) {
	for _, kept := range b.store.recent.byRoot.Range {
		if kept := kept.(*summed); kept.sum == s && b.has(s) {
			return kept.snapshot, nil
		}
	}
	return b.load(s)
}
