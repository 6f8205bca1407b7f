package engine_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// A release that changes what is stored adds a fixture. None is ever rewritten.
var newFixture = flag.String("new-fixture", "", "write a store as testdata/NAME.db.gz, and its content as NAME.json")

var fixtureImage = []byte("\x89PNG\r\n\x1a\n\x00\xff")

// fillFixture leaves work in every phase, as a crash would.
func fillFixture(r *rig) {
	send := func(session, prompt string, changes ...func(*drover.Request)) {
		r.send(session, prompt, append(changes, func(q *drover.Request) { q.Caller.Dir = "/" })...)
		r.after(time.Millisecond)
	}
	_, err := r.SetContinue(r.Context(), drover.ContinueChange{Limit: new(42)})
	r.settle(err)

	fillGuardsAndReviews(r)

	send("done", "completed", func(q *drover.Request) { q.Model = "small" })
	<-r.ask("done", "call")
	r.emit("done", agent.ToolEnded{Call: drover.ToolCall{ID: "call"}, Output: "é\x00"}, agent.Spent{Tokens: 7, CostMicroUSD: 9})
	r.fail("done", "529 Overloaded")
	r.after(firstBackoff)
	r.answer("done")
	send("done", "empty", func(q *drover.Request) { q.Prompt = "" })
	_, err = r.Close(r.Context(), "done")
	r.settle(err)

	send("paused", "failed")
	send("paused", "behind-a-pause", func(q *drover.Request) { q.Attachments = []drover.Attachment{{Name: "a.png", Data: fixtureImage}} })
	r.fail("paused", "API Error: 400 bad request")

	send("limited", "at-a-limit", onAgent("b"))
	r.fail("limited", limitFor2h)
	send("running", "accepted")
	r.emit("running", agent.Receipt{})
	send("running", "queued")
	send("doubtful", "handed-over")
}

type storeContent struct {
	Sessions []drover.Session        `json:"sessions"`
	Messages []drover.Message        `json:"messages"`
	Events   []drover.Event          `json:"events"`
	Holds    []drover.Hold           `json:"holds"`
	Continue drover.ContinueSettings `json:"continue"`
	guardsAndReviews
}

func (r *rig) content() []byte {
	status, err := r.Status(r.Context(), true, identity.Reach{All: true})
	r.settle(err)
	content := storeContent{Sessions: status.Sessions, Holds: status.Holds, Continue: status.Continue, guardsAndReviews: r.guardsAndReviews()}
	for page, err := range r.Events(r.Context(), drover.EventQuery{}) {
		r.settle(err)
		content.Events = append(content.Events, page...)
	}
	for _, event := range content.Events {
		if event.Type == drover.EventAdmission {
			content.Messages = append(content.Messages, r.message(string(cmp.Or(event.Attempt, event.Message))))
		}
	}
	data, err := json.MarshalIndent(content, "", " ")
	r.settle(err)
	return append(data, '\n')
}

func TestEveryReleasedStoreOpensWholeAndCarriesOn(t *testing.T) {
	if *newFixture != "" {
		withRig(t, "", writeFixture)
	}
	fixtures, _ := filepath.Glob("testdata/*.db.gz")
	if len(fixtures) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			// Their sessions work in the root, which only this setting allows.
			withRig(t, "sandbox.mechanism = 'none'", func(r *rig) {
				r.stop()
				r.after(time.Minute)
				defer r.openFixture(fixture).Close()
				r.load()
				stored, err := os.ReadFile(strings.TrimSuffix(fixture, ".db.gz") + ".json")
				r.settle(err)
				r.holdsAllOf("", stored, r.content())

				r.run()
				defer func() { r.stop() }()
				r.after(firstBackoff)
				r.answer("running")
				r.answer("running")
				assert.Equal(r, drover.OutcomeUnknown, r.message("handed-over").Outcome)
				r.delivered("continue running", "queued")
				_, err = r.Resume(r.Context(), "paused", nil, drover.Raise{})
				r.settle(err)
				r.delivered("behind-a-pause")
				assert.Equal(r, fixtureImage, r.agent("paused").lastPrompt.Load().Attachments[0].Data)
				r.answer("paused")
				r.after(2*time.Hour + time.Minute)
				r.delivered("continue limited")
				r.guardedWorkCarriesOn()
			})
		})
	}
}

// holdsAllOf compares JSON, and lets a later version add keys.
func (r *rig) holdsAllOf(path string, want, got json.RawMessage) {
	var wantObject, gotObject map[string]json.RawMessage
	var wantList, gotList []json.RawMessage
	switch {
	case bytes.Equal(want, got):
	case errors.Join(json.Unmarshal(want, &wantObject), json.Unmarshal(got, &gotObject)) == nil && wantObject != nil:
		for key := range wantObject {
			r.holdsAllOf(path+"."+key, wantObject[key], gotObject[key])
		}
	case errors.Join(json.Unmarshal(want, &wantList), json.Unmarshal(got, &gotList)) == nil && len(wantList) == len(gotList):
		for i := range wantList {
			r.holdsAllOf(fmt.Sprintf("%s[%d]", path, i), wantList[i], gotList[i])
		}
	default:
		r.Errorf("%s was %.200s, and reads as %.200s", path, want, got)
	}
}

func (r *rig) openFixture(fixture string) *store.Store {
	packed, err := os.ReadFile(fixture)
	r.settle(err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	r.settle(err)
	data, err := io.ReadAll(unpacker)
	path := filepath.Join(r.dir, "fixture.db")
	r.settle(errors.Join(err, os.WriteFile(path, data, 0o600)))
	db, err := store.Open(r.Context(), path)
	r.settle(err)
	r.store = &faultyStore{Store: db}
	return db
}

func writeFixture(r *rig) {
	fillFixture(r)
	content := r.content()
	r.store.full.Store(true)
	r.stop()
	r.settle(r.store.Close())
	data, err := os.ReadFile(filepath.Join(r.dir, "drover.db"))
	r.settle(err)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(data)
	name := filepath.Join("testdata", *newFixture)
	r.settle(errors.Join(err, packer.Close(), os.WriteFile(name+".db.gz", packed.Bytes(), 0o644), os.WriteFile(name+".json", content, 0o644)))
}
