package engine_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestATransactionThatFailsLeavesNothingAndSparesThoseThatShareItsCommit(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("busy", "work")
		r.delivered("work")
		gate, errNo := make(chan struct{}), errors.New("no")
		r.store.gate.Store(&gate)
		results := make(chan error, 3)
		update := func(run func(tx *engine.Tx) error) {
			go func() { results <- r.Update(r.Context(), run) }()
			synctest.Wait()
		}
		note := func(text string) func(tx *engine.Tx) error {
			return func(tx *engine.Tx) error { return tx.Step("busy", session.Noted{Text: text}) }
		}
		update(note("first")) // Its commit waits at the gate, so the next two share one.
		update(note("second"))
		update(func(tx *engine.Tx) error {
			assert.NoError(r, tx.Step("busy", session.Stop{}))
			assert.NoError(r, tx.SetPool("rv-1", engine.Pool{Width: 1}))
			tx.Record(drover.Event{Session: "busy", Type: drover.EventNotice, Text: "lost"})
			return errNo
		})
		close(gate)
		assert.Equal(r, errNo.Error(), errors.Join(<-results, <-results, <-results).Error())

		var notices []string
		for page, err := range r.Events(r.Context(), drover.EventQuery{Session: "busy"}) {
			r.settle(err)
			for _, event := range page {
				if event.Type == drover.EventNotice {
					notices = append(notices, event.Text)
				}
			}
		}
		assert.Equal(r, []string{"first", "second"}, notices)
		assert.Equal(r, false, r.agent("busy").interrupted.Load())
		r.answer("busy")
		assert.Equal(r, drover.OutcomeCompleted, r.message("work").Outcome)
		working, _ := r.Working()
		assert.Equal(r, false, working)
	})
}

func TestAMessageAndAFeaturesRecordAreCommittedTogether(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.stop()
		r.load()
		var fates []bool
		r.Extend(engine.Hooks{Prepare: func(context.Context, engine.Draft) (*engine.Companion, error) {
			return &engine.Companion{
				Admit: func(*engine.Tx, *session.Message) error { return nil },
				Done:  func(admitted bool) { fates = append(fates, admitted) },
			}, nil
		}})
		r.run()
		request := drover.Request{ID: "m", Session: "s", Prompt: "m", Caller: &drover.Caller{Dir: r.dir, Env: []string{"WHO=person"}}}
		send := func(then error) (repeat bool, err error) {
			err = r.Update(r.Context(), func(tx *engine.Tx) (err error) {
				tx.Changes().Dismissals = append(tx.Changes().Dismissals, "record")
				_, repeat, err = tx.Send(request, engine.Source{Origin: drover.OriginPerson})
				return cmp.Or(err, then)
			})
			synctest.Wait()
			return repeat, err
		}

		_, err := send(io.EOF)
		assert.Equal(r, true, errors.Is(err, io.EOF))
		_, err = r.Message(r.Context(), "m")
		assert.Equal(r, drover.ProblemNotFound, problemCode(err))
		assert.Equal(r, 0, len(assert.Must(os.ReadDir(filepath.Join(r.dir, "env")))))
		r.delivered()

		assert.Equal(r, false, assert.Must(send(nil)))
		assert.Equal(r, true, assert.Must(send(nil)))
		r.delivered("m")
		assert.Equal(r, "person", r.agent("s").launch.Process.Getenv("WHO"))
		assert.Equal(r, []bool{false, true, false}, fates)
	})
}

func TestAFailedTransactionKeepsAPausedSessionsEnvironment(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "m", withEnv("WHO=person"))
		r.fail("s", "API Error: 400 bad request")
		r.after(11 * time.Minute) // The idle agent exits, and the session leaves the table.
		err := r.Update(r.Context(), func(tx *engine.Tx) error { return cmp.Or(tx.Step("s", session.Noted{Text: "lost"}), io.EOF) })
		assert.Equal(r, true, errors.Is(err, io.EOF))
		synctest.Wait()
		assert.Equal(r, 1, len(assert.Must(os.ReadDir(filepath.Join(r.dir, "env")))))
	})
}

// A feature must not get a method of its own on the engine.
func TestTheEngineHasASmallFace(t *testing.T) {
	if methods := reflect.TypeFor[*engine.Engine]().NumMethod(); methods > 30 {
		t.Errorf("the engine exports %d methods; build on Update and Hooks", methods)
	}
}
