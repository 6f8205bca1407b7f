package api_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/audit/trail"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/ui/api"
)

// A flakyTrail fails its second read.
type flakyTrail struct {
	*store.Store
	reads atomic.Int32
}

func (f *flakyTrail) TrailLines(ctx context.Context, name string, after, through int64) ([]string, error) {
	if f.reads.Add(1) == 2 {
		return nil, errors.New("a bad sector")
	}
	return f.Store.TrailLines(ctx, name, after, through)
}

func TestAnExportThatIsCutOffFailsOrGoesOn(t *testing.T) {
	const length = 600
	ctx, must := t.Context(), func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	h, err := home.At(t.TempDir())
	must(errors.Join(err, h.Create()))
	db, err := store.Open(ctx, h.Store())
	must(err)
	defer db.Close()
	changes := store.NewChanges(time.Now())
	for range length {
		changes.Events = append(changes.Events, drover.Event{Type: drover.EventHandover, Session: "s"})
	}
	must(db.Commit(ctx, changes))

	flaky := &flakyTrail{Store: db}
	listener, err := h.Listen()
	must(err)
	server := &http.Server{Handler: api.New(api.Options{Trails: &trail.Service{Store: flaky}}), BaseContext: func(net.Listener) context.Context {
		return identity.WithPeer(ctx, identity.Peer{Kind: identity.PeerOwner})
	}}
	go server.Serve(listener) //nolint:errcheck // It ends with an error when it is closed.
	defer server.Close()

	export := func(start func(context.Context, bool) error) (count int, err error) {
		flaky.reads.Store(0)
		client, err := drover.NewClient(drover.Options{Home: h.Dir, Start: start})
		must(err)
		defer client.Close()
		for line, err := range client.Audit(ctx, "s") {
			if err != nil {
				return count, err
			}
			var event struct{ Metadata struct{ Sequence int } }
			must(json.Unmarshal(line, &event))
			if count++; event.Metadata.Sequence != count {
				t.Fatalf("line %d has event %d", count, event.Metadata.Sequence)
			}
		}
		return count, nil
	}
	if count, err := export(nil); err == nil || count == 0 || count == length {
		t.Errorf("without Start: got %d events and %v, want some and an error", count, err)
	}
	if count, err := export(func(context.Context, bool) error { return nil }); err != nil || count != length {
		t.Errorf("with Start: got %d events and %v", count, err)
	}
}
