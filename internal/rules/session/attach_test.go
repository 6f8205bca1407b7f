package session_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/rules/session"
)

// A visit is a session whose message "first" has a live turn, with "second" behind it.
type visit struct {
	*harness
	t *testing.T
}

func newVisit(t *testing.T) visit {
	v := visit{newHarness(), t}
	v.steps(submit("first", drover.IfBusyQueue), session.Started{Conversation: "c", Resumes: true}, session.Receipt{}, submit("second", drover.IfBusyQueue))
	return v
}

func (v visit) steps(inputs ...session.Input) (effects []session.Effect) {
	for _, input := range inputs {
		effects = append(effects, v.step(input).Effects...)
	}
	return effects
}

func (v visit) causes(want []session.Effect, inputs ...session.Input) {
	v.t.Helper()
	if got := v.steps(inputs...); !slices.Equal(got, want) {
		v.t.Fatalf("the effects are %#v, want %#v", got, want)
	}
}

func (v visit) holds(what string, ok bool) {
	v.t.Helper()
	if !ok {
		v.t.Fatalf("not so: %s\n%+v", what, v.state)
	}
}

func (v visit) agentExits() session.Input { return session.Exited{Given: v.given} }

func endsAgent() []session.Effect { return []session.Effect{session.EndAgent{}} }

func resumes(conversation string) []session.Effect {
	return []session.Effect{session.StartAgent{Conversation: conversation, Established: true}}
}

func TestAnAdoptedConversationMustNotStartAfresh(t *testing.T) {
	v := visit{newHarness(), t}
	v.causes(resumes("c"), session.Adopt{Conversation: "c"}, session.Adopt{Conversation: "other"}, submit("m", drover.IfBusyQueue))
}

func TestAttachWaitsForTheTurnAndOutlivesTheDaemon(t *testing.T) {
	v := newVisit(t)
	v.causes(nil, session.Attach{Visit: "a"}, session.Attach{Visit: "b", Interrupt: true})
	v.causes(endsAgent(), session.TurnEnded{Kind: recovery.Answered}, session.Offer{})
	v.holds("it is not free while its agent lives", !v.state.Free())
	v.steps(v.agentExits())
	v.holds("it is free", v.state.Free() && v.messages["first"].Outcome == drover.OutcomeCompleted)

	v.state = v.reloaded()
	v.causes(nil, session.Restarted{}, session.Resume{}, submit("third", drover.IfBusyFollowUp), session.Detach{Visit: "b"}, session.Offer{})
	v.causes(resumes("c"), session.Detach{Visit: "a"}, session.Offer{})
}

func TestAttachInterruptsOnlyTheLiveTurn(t *testing.T) {
	v := newVisit(t)
	interrupt := session.Attach{Visit: "a", Interrupt: true}
	v.causes([]session.Effect{session.Interrupt{}}, interrupt, interrupt)
	v.causes(endsAgent(), session.TurnEnded{Kind: recovery.Interrupted}, v.agentExits(), interrupt)
	v.holds("the first is stopped", v.state.Free() && v.messages["first"].Outcome == drover.OutcomeStopped && v.messages["second"].Open())
}

func TestOnlyTurnsByHandTakeThePlaceOfWaitingWork(t *testing.T) {
	waits := map[string]func(v visit) session.Input{
		"a continue": func(v visit) session.Input {
			return session.TurnEnded{Kind: recovery.Errored, Failure: v.failure("500 internal server error")}
		},
		"an approval": func(visit) session.Input {
			return session.ToolAsks{Ticket: 1, Judged: session.Judged{Digest: "d", Verdict: policy.Verdict{Action: drover.ActionAsk}}}
		},
	}
	for name, wait := range waits {
		for how, detach := range map[string]session.Detach{"looked": {}, "worked": {Worked: true}, "cleared": {MovedTo: "new"}} {
			t.Run(name+"/"+how, func(t *testing.T) {
				v := newVisit(t)
				v.causes(endsAgent(), wait(v), session.Attach{Visit: "a", Interrupt: true}, v.agentExits())
				v.world.Now = v.world.Now.Add(time.Hour)
				v.causes(nil, session.Offer{})
				v.holds("it is free, and the work waits", v.state.Free() && v.messages["first"].Open())

				detach.Visit = "a"
				v.steps(detach)
				approvals := len(v.state.Summary(v.world).Approvals)
				switch {
				case how != "looked":
					v.holds("it is superseded", v.messages["first"].Outcome == drover.OutcomeSuperseded && approvals == 0)
					v.causes(resumes(map[string]string{"worked": "c", "cleared": "new"}[how]), session.Offer{})
				case name == "a continue":
					v.causes(resumes("c"), session.Offer{})
					v.holds("the continue runs", v.state.Work.Continue != nil)
				default:
					v.holds("the approval is pending", approvals == 1)
				}
			})
		}
	}
}

func TestTurnsByHandLiftAPauseButNoHalt(t *testing.T) {
	for outcome, stays := range map[drover.Outcome]bool{drover.OutcomeFailed: false, drover.OutcomeHalted: true} {
		v := visit{newHarness(), t}
		v.state.Established, v.state.Pause = true, session.Pause{By: "m", Outcome: outcome}
		v.steps(session.Attach{Visit: "a"}, session.Detach{Visit: "a"})
		v.holds("looking lifts nothing", v.state.Paused())
		v.steps(session.Attach{Visit: "b"}, session.Detach{Visit: "b", Worked: true})
		v.holds(string(outcome), v.state.Paused() == stays)
	}
}

func TestCheckAttach(t *testing.T) {
	for want, state := range map[string]session.State{
		"closed for good":     {Established: true, Closed: true},
		"works for review r":  {Established: true, Role: session.Role{Review: "r"}},
		"attached already":    {Established: true, Attached: true, Visit: "b"},
		"no conversation yet": {Conversation: "never used"},
	} {
		if err := state.CheckAttach("a"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := (session.State{Work: session.Work{Phase: session.Starting}}).CheckAttach("a"); err != nil {
		t.Errorf("a first turn is worth waiting for: %v", err)
	}
}
