package daemon

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/drover-sh/drover/internal/store"
)

const (
	// A busy daemon's live heap is so small that the default would collect every few messages.
	gcPercent = 300
	restLook  = 5 * time.Second
	// quietBytes is the most that a daemon with nothing to do allocates between two looks.
	quietBytes = 64 << 10
	// worthBytes is how much it must have allocated for a rest to be worth its cost.
	worthBytes = 1 << 20
)

// A rester gives memory back when work has stopped. The runtime would take minutes.
type rester struct{ store *store.Store }

func (rester) Warnings() []string { return nil }

func (r rester) Run(ctx context.Context) {
	debug.SetGCPercent(gcPercent)
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	look := time.NewTicker(restLook)
	defer look.Stop()
	var atLook, atRest uint64
	for {
		select {
		case <-ctx.Done():
			return
		case <-look.C:
		}
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-atLook < quietBytes && now-atRest > worthBytes {
			_ = r.store.Rest(ctx) // It only saves memory.
			debug.FreeOSMemory()
			releaseCode()
			atRest = now
		}
		atLook = now
	}
}
