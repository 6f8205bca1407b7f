package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// firstBackoff is the first delay with all its jitter.
const firstBackoff = 5500 * time.Millisecond

const limitFor2h = "You've hit your usage limit. Try again in 2 hours."

func TestAUsageLimitHoldsItsAccountUntilOneTurnGetsThrough(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("first", "f")
		r.fail("first", limitFor2h)
		r.after(time.Second)
		held := r.send("second", "s", onAgent("twin"))
		r.after(time.Second)
		r.send("third", "t")
		r.send("elsewhere", "e", onAgent("b"))
		r.answer("elsewhere")
		assert.Equal(r, drover.AdmissionAccountHeld, held.AdmissionReason)
		assert.Equal(r, r.message("f").WaitingUntil, held.WaitingUntil)
		r.delivered("f", "e")

		r.crash()
		r.after(time.Until(*held.WaitingUntil) - time.Millisecond)
		r.delivered()
		r.after(time.Millisecond)
		r.delivered("continue first")

		r.fail("first", "Connection lost mid-response")
		r.delivered("s")
		r.emit("second", agent.Receipt{})
		r.delivered()
		r.emit("second", agent.Thinking{})
		r.delivered("t")
	})
}

func TestAnOlderTurnsAnswerLiftsNoHold(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("older", "o1")
		r.send("older", "o2")
		r.send("limited", "l")
		r.fail("limited", limitFor2h)
		r.answer("older")
		r.delivered("o1", "l")

		r.settle(r.ResumeAccount(r.Context(), "a"))
		r.delivered("continue limited")
		assert.Equal(r, drover.ProblemNotFound, problemCode(r.ResumeAccount(r.Context(), "nobody")))
	})
}

func TestAnAuthFailureKeepsOtherSessionsFromFailingOneByOne(t *testing.T) {
	withRig(t, "max_parallel = 1", func(r *rig) {
		r.send("first", "f")
		r.send("second", "s")
		r.fail("first", "API Error: 401 invalid x-api-key")
		r.after(time.Hour)
		r.delivered("f")
		assert.Equal(r, "drover resume second", r.message("s").Wait.Remedy)

		r.send("third", "t")
		r.answer("third")
		r.delivered("t", "s")
	})
}

func TestADeadlinePassesWhileTheMachineSleepsAndSilenceDoesNot(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("limited", "l")
		r.fail("limited", limitFor2h)
		r.send("thinking", "t", onAgent("b"))
		r.delivered("l", "t")

		r.skew.Store(int64(8 * time.Hour))
		r.after(time.Second)
		r.delivered("continue limited")
		assert.Equal(r, false, r.agent("thinking").interrupted.Load())
	})
}

func TestContinueSettingsApplyToAllSessionsAndAreStored(t *testing.T) {
	withRig(t, "", func(r *rig) {
		for _, name := range []string{"x", "y"} {
			r.send(name, name)
			r.fail(name, "529 Overloaded")
		}
		_, err := r.SetContinue(r.Context(), drover.ContinueChange{Limit: new(1000)})
		assert.Equal(r, drover.ProblemInvalidRequest, problemCode(err))
		_, err = r.SetContinue(r.Context(), drover.ContinueChange{Enabled: new(false), Limit: new(7)})
		r.settle(err)
		r.crash()

		status, err := r.Status(r.Context(), false, identity.Reach{All: true})
		r.settle(err)
		assert.Equal(r, drover.ContinueSettings{Limit: 7, TimesOff: 1}, status.Continue)
		assert.Equal(r, 2, len(status.Sessions))
		for _, session := range status.Sessions {
			assert.Equal(r, drover.OutcomeFailed, session.Current.Outcome)
			assert.Equal(r, 0, session.Continues)
		}
	})
}

func TestStalls(t *testing.T) {
	tool := drover.ToolCall{ID: "t"}
	for name, c := range map[string]struct {
		last []agent.Event
		want time.Duration
	}{
		"the model":                 {[]agent.Event{agent.Text{Text: "so"}}, 10 * time.Minute},
		"a running tool":            {[]agent.Event{agent.ToolStarted{Call: tool}}, 2 * time.Hour},
		"the model after a tool":    {[]agent.Event{agent.ToolStarted{Call: tool}, agent.ToolEnded{Call: tool}}, 10 * time.Minute},
		"an announced retry wait":   {[]agent.Event{agent.Thinking{}, agent.Notice{Text: "retrying", Quiet: time.Minute}}, 11 * time.Minute},
		"notices alone":             {[]agent.Event{agent.Notice{Text: "retrying"}}, time.Minute},
		"an endless announced wait": {[]agent.Event{agent.Thinking{}, agent.Notice{Text: "retrying", Quiet: 99 * time.Hour}}, 16 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, "", func(r *rig) {
				r.send("s", "m")
				r.emit("s", agent.Receipt{})
				r.after(9 * time.Minute)
				r.emit("s", c.last...)
				stalled := r.agent("s")
				r.after(c.want - time.Second)
				assert.Equal(r, false, stalled.interrupted.Load())
				r.after(time.Second)
				assert.Equal(r, true, stalled.interrupted.Load())

				// This agent ignores the interrupt too, so it is replaced.
				r.after(2 * time.Second)
				assert.Equal(r, true, stalled.closed.Load())
				assert.Equal(r, "stalled", r.message("m").Wait.Label)
				r.after(firstBackoff)
				r.delivered("m", "continue s")
			})
		})
	}
}

func TestAStartThatHangsIsEnded(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.agents.hang.Store(true)
		r.send("slow", "s")
		r.send("stopped", "x")
		_, err := r.Stop(r.Context(), "stopped")
		r.settle(err)
		assert.Equal(r, drover.RejectedCancelled, r.message("x").Rejection.Kind)
		r.after(2 * time.Minute)
		assert.Equal(r, drover.RejectedHostStopped, r.message("s").Rejection.Kind)
	})
}

func TestUnusedAgentsEnd(t *testing.T) {
	withRig(t, "", func(r *rig) {
		for i := range 9 {
			name := fmt.Sprint("s", i)
			r.send(name, name)
			r.answer(name)
			r.after(time.Second)
		}
		assert.Equal(r, true, r.agent("s0").closed.Load())
		assert.Equal(r, false, r.agent("s1").closed.Load())
		r.after(10 * time.Minute)
		assert.Equal(r, true, r.agent("s8").closed.Load())

		r.send("s8", "again")
		assert.Equal(r, "c", r.agent("s8").launch.Conversation)
	})
}

func TestAClockThatIsSetBackMakesNoWaitLonger(t *testing.T) {
	for name, meanwhile := range map[string]func(*rig){"while running": func(*rig) {}, "across a crash": (*rig).crash} {
		t.Run(name, func(t *testing.T) {
			withRig(t, "", func(r *rig) {
				r.send("backoff", "b", onAgent("b"))
				r.fail("backoff", "529 Overloaded")
				r.send("limited", "l")
				r.fail("limited", limitFor2h)
				r.delivered("b", "l")

				r.skew.Store(int64(-8 * time.Hour))
				meanwhile(r)
				r.after(firstBackoff + time.Second)
				r.delivered("continue backoff")
				r.answer("backoff")
				r.after(2 * time.Hour)
				r.delivered()
				r.after(time.Minute)
				r.delivered("continue limited")
			})
		})
	}
}

func TestASilentWaitIsToldOnce(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "m")
		r.after(9 * time.Minute)
		var notices []string
		for page, err := range r.Events(r.Context(), drover.EventQuery{}) {
			r.settle(err)
			for _, event := range page {
				if event.Type == drover.EventNotice {
					notices = append(notices, event.Text)
				}
			}
		}
		assert.Equal(r, []string{"The model has been silent for 2m0s; at 10m0s the turn is ended and continued."}, notices)
	})
}

func TestALimitOnOneModelHoldsNoOther(t *testing.T) {
	on := func(model string) func(*drover.Request) {
		return func(request *drover.Request) { request.Model = model }
	}
	withRig(t, "max_parallel = 1", func(r *rig) {
		r.send("first", "f", on("opus"))
		r.after(time.Second)
		r.send("same", "s", on("opus"))
		r.after(time.Second)
		r.send("other", "o", on("sonnet"))
		r.fail("first", "You've hit your Opus limit. Try again in 72 hours.")
		r.answer("other")
		r.delivered("f", "o")

		r.crash()
		r.skew.Store(int64(72*time.Hour - time.Minute))
		r.after(time.Minute)
		r.delivered()
		r.after(time.Minute)
		r.delivered("continue first")
		r.answer("first")
		r.delivered("s")
	})
}

func TestAnAgentThatPrintsWithoutEndIsHalted(t *testing.T) {
	withRig(t, "loop_breaker = false", func(r *rig) {
		r.send("s", "m")
		r.emit("s", agent.Receipt{})
		piece := agent.Text{Text: strings.Repeat("x", 1<<20)}
		for range 15 {
			r.emit("s", piece)
		}
		// A continue does not start the count again.
		r.fail("s", "529 Overloaded")
		r.after(firstBackoff)
		assert.Equal(r, true, r.message("m").Open())
		r.emit("s", agent.Receipt{}, piece)
		assert.Equal(r, true, r.agent("s").interrupted.Load())
		r.emit("s", agent.TurnEnded{Kind: recovery.Interrupted})
		halted := r.message("m")
		assert.Equal(r, drover.OutcomeHalted, halted.Outcome)
		assert.Equal(r, true, strings.Contains(string(halted.StopDetail), "16 MiB"))
	})
}
