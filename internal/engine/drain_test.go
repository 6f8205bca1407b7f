package engine_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// ask has the agent ask to run a tool, and returns where the answer will be.
func (r *rig) ask(session, id string) <-chan agent.Decision {
	call, answer := drover.ToolCall{ID: id}, make(chan agent.Decision, 1)
	r.emit(session, agent.Receipt{}, agent.ToolStarted{Call: call}, agent.ToolAsks{Call: call, Answer: func(d agent.Decision) { answer <- d }})
	return answer
}

func (r *rig) drain(ctx context.Context) <-chan error {
	drained := make(chan error, 1)
	go func() { drained <- r.Drain(ctx, time.Hour) }()
	r.after(time.Second)
	return drained
}

func TestADrainLetsRunningCallsFinishAndStartsNone(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "m")
		<-r.ask("s", "running")
		drained := r.drain(r.Context())
		assert.Equal(r, "the daemon is about to restart or stop", r.send("other", "late").Wait.Label)
		next := r.ask("s", "next")
		r.after(time.Minute)
		assert.Equal(r, 0, len(drained))

		r.emit("s", agent.ToolEnded{Call: drover.ToolCall{ID: "running"}})
		r.after(time.Second)
		assert.Equal(r, []int{1, 0}, []int{len(drained), len(next)})
		r.delivered("m")
	})
}

func TestADrainThatIsCalledOffLetsWorkGoOn(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "m")
		<-r.ask("s", "running")
		ctx, callOff := context.WithCancel(r.Context())
		drained := r.drain(ctx)
		next := r.ask("s", "next")
		r.send("other", "late")

		callOff()
		assert.Equal(r, true, errors.Is(<-drained, context.Canceled))
		assert.Equal(r, agent.Decision{Allow: true}, <-next)
		r.after(0)
		r.delivered("m", "late")
	})
}

func TestADrainGivesUpAfterItsGrace(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "m")
		<-r.ask("s", "endless")
		began := time.Now()
		r.settle(<-r.drain(r.Context()))
		assert.Equal(r, time.Hour, time.Since(began))
	})
}

func TestADrainDoesNotWaitForASilentModel(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "m")
		drained := r.drain(r.Context())
		assert.Equal(r, 0, len(drained))
		r.after(3 * time.Second)
		assert.Equal(r, 1, len(drained))
	})
}

func TestAStopOutranksADrain(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "m")
		<-r.ask("s", "endless")
		drained := r.drain(r.Context())
		r.stop()
		assert.Equal(r, drover.ProblemConflict, problemCode(<-drained))
	})
}
