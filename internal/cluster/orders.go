package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

// replyLook is how often a caller checks that the host it waits for is still up.
const replyLook = 500 * time.Millisecond

// Ask has another host serve a request. After [store.ErrHostGone] or [store.ErrInDoubt], the request may
// or may not have been served.
func (m *Member) Ask(ctx context.Context, host string, request []byte) ([]byte, error) {
	id, replied := rand.Text(), wakeup.New()
	m.replies.Store(id, replied)
	defer m.replies.Delete(id)
	if err := m.db.PostOrder(ctx, id, host, request); err != nil {
		return nil, err
	}
	defer m.db.DropOrder(context.WithoutCancel(ctx), id) //nolint:errcheck // One that is left is removed in time.
	for {
		select {
		case <-replied:
		case <-time.After(replyLook):
		case <-m.Lost():
			return nil, store.ErrInDoubt
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		// No other error says what has become of the order.
		if reply, err := m.db.OrderReply(ctx, id); reply != nil || errors.Is(err, store.ErrHostGone) {
			return reply, err
		}
	}
}

// serveOrders serves each order once. An order lasts only for one term, so it is enough to remember in
// memory which ones have begun.
func (m *Member) serveOrders(ctx context.Context, running *sync.WaitGroup) {
	var begun sync.Map
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.ordered:
		}
		open, _ := m.db.OpenOrders(ctx) // The next beat signals again.
		for _, id := range open {
			if _, already := begun.LoadOrStore(id, true); !already {
				running.Go(func() {
					defer begun.Delete(id)
					m.serveOrder(ctx, id)
				})
			}
		}
	}
}

func (m *Member) serveOrder(ctx context.Context, id string) {
	request, err := m.db.Order(ctx, id)
	if err != nil {
		return // The order is answered already, or the next pass finds it again.
	}
	reply := m.Fleet.Serve(ctx, request)
	m.persist(ctx, func(ctx context.Context) error { return m.db.ReplyToOrder(ctx, id, reply) })
}
