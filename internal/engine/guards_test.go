package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

var everywhere = identity.Reach{All: true}

func withBudget(limits drover.Budget) func(*drover.Request) {
	return func(request *drover.Request) { request.Budget = limits }
}

func underPolicy(name string) func(*drover.Request) {
	return func(request *drover.Request) { request.Policy = name }
}

// askToRun is ask for a shell command.
func (r *rig) askToRun(session, command string) <-chan agent.Decision {
	call, answer := drover.ToolCall{ID: command, Name: "Bash", Summary: command}, make(chan agent.Decision, 1)
	r.emit(session, agent.Receipt{}, agent.ToolStarted{Call: call}, agent.ToolAsks{
		Call: call, Full: tool.Call{Name: "Bash", Kind: drover.ToolExecute, Command: command}, Answer: func(d agent.Decision) { answer <- d },
	})
	return answer
}

func (r *rig) pending() []drover.Approval {
	r.Helper()
	pending, err := r.Approvals(r.Context(), everywhere)
	r.settle(err)
	return pending
}

func (r *rig) haltedBy(id string, reason drover.StopReason) {
	r.Helper()
	r.after(5 * time.Second) // The fake agent ignores its interrupt.
	message := r.message(id)
	assert.Equal(r, []any{drover.OutcomeHalted, &reason}, []any{message.Outcome, message.StopReasonID})
	assert.Equal(r, true, r.agent(message.Session).closed.Load())
}

func TestWaitingForAPersonIsNeitherWorkNorAStallAndHoldsNoSlot(t *testing.T) {
	withRig(t, "max_parallel = 1", func(r *rig) {
		r.send("s", "m", underPolicy("ask"), withBudget(drover.Budget{WorkMs: 60_000}))
		r.send("other", "behind")
		r.after(10 * time.Second)
		answer := r.askToRun("s", "npm publish")
		r.delivered("m", "behind")
		r.answer("other")

		r.after(7 * time.Hour)
		assert.Equal(r, []any{0, false}, []any{len(answer), r.agent("s").interrupted.Load()})
		_, err := r.Answer(r.Context(), string(r.message("m").Wait.Approval), true, "")
		r.settle(err)
		assert.Equal(r, true, (<-answer).Allow)

		r.after(49 * time.Second)
		assert.Equal(r, false, r.agent("s").interrupted.Load())
		r.after(time.Second)
		assert.Equal(r, true, r.agent("s").interrupted.Load())
		r.haltedBy("m", drover.StopBudgetExceeded)
	})
}

func TestAnApprovalTakesOneAnswerAndDeniesAtItsDeadline(t *testing.T) {
	withRig(t, `approval_timeout = "1h"`, func(r *rig) {
		r.send("s", "m", underPolicy("ask"))
		answer := r.askToRun("s", "npm publish")
		id := string(r.pending()[0].ID)
		for range 2 {
			_, err := r.Answer(r.Context(), id, false, "no")
			r.settle(err)
		}
		_, err := r.Answer(r.Context(), id, true, "")
		assert.Equal(r, drover.ProblemConflict, problemCode(err))
		assert.Equal(r, agent.Decision{Reason: "The person denied this call. They say: no"}, <-answer)

		r.askToRun("s", "git push origin feature")
		id = string(r.pending()[0].ID)
		r.crash()
		r.after(59 * time.Minute)
		r.delivered("m")
		r.after(time.Minute)
		assert.Equal(r, true, strings.Contains(r.agent("s").lastPrompt.Load().Text, "nobody gave it in time"))
		_, err = r.Answer(r.Context(), id, true, "")
		assert.Equal(r, []any{drover.ProblemConflict, 0, 2}, []any{problemCode(err), len(r.pending()), r.message("m").Denied})
	})
}

func TestAgentsThatWaitForPeopleAreBoundedInNumber(t *testing.T) {
	withRig(t, "", func(r *rig) {
		for i := range 9 {
			name := fmt.Sprint("s", i)
			r.send(name, name, underPolicy("ask"))
			r.askToRun(name, "npm publish")
			r.after(time.Second)
		}
		assert.Equal(r, []any{true, false, 9}, []any{r.agent("s0").closed.Load(), r.agent("s1").closed.Load(), len(r.pending())})
		_, err := r.Answer(r.Context(), string(r.pending()[0].ID), true, "")
		r.settle(err)
		assert.Equal(r, true, (<-r.askToRun("s0", "npm publish")).Allow)
		assert.Equal(r, 0, r.message("s0").Continues)
	})
}

func TestADaysBudgetSpansSessionsAndCrashesAndEndsAtMidnight(t *testing.T) {
	withRig(t, "budget.day.max_cost = 10", func(r *rig) {
		now := time.Now()
		r.after(time.Until(time.Date(now.Year(), now.Month(), now.Day()+1, 12, 0, 0, 0, time.Local)))
		r.send("one", "m1")
		r.emit("one", agent.Spent{CostMicroUSD: 6e6})
		r.answer("one")
		r.crash()

		r.send("two", "m2", onAgent("twin"))
		r.emit("two", agent.Receipt{}, agent.Spent{CostMicroUSD: 4e6})
		r.haltedBy("m2", drover.StopBudgetExceeded)
		assert.Equal(r, drover.AdmissionBudgetSpent, r.send("three", "m3").AdmissionReason)
		assert.Equal(r, drover.DispositionRun, r.send("four", "m4", onAgent("b")).Disposition)
		r.answer("four")

		r.after(12 * time.Hour)
		resumed, err := r.Resume(r.Context(), "two", nil, drover.Raise{})
		r.settle(err)
		assert.Equal(r, drover.MessageID("m2"), resumed.Current.ContinueOf)
		r.answer("two")
		assert.Equal(r, drover.OutcomeCompleted, r.message(string(resumed.Current.ID)).Outcome)
	})
}

func TestRaisedWorkBringsAPromptThatTheAgentErased(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "the-task", withBudget(drover.Budget{CostMicroUSD: 1}))
		r.emit("s", agent.Receipt{}, agent.Spent{CostMicroUSD: 1}, agent.TurnEnded{Kind: recovery.Interrupted, ErasedPrompt: true})
		r.haltedBy("the-task", drover.StopBudgetExceeded)
		r.crash()
		_, err := r.Resume(r.Context(), "s", nil, drover.Raise{Budget: drover.Budget{CostMicroUSD: 2}})
		r.settle(err)
		assert.Equal(r, true, strings.HasSuffix(r.agent("s").lastPrompt.Load().Text, recovery.CarriedPromptHeading+"the-task"))
	})
}

func TestGuardsThatCouldNotWorkAreRefusedUpFront(t *testing.T) {
	withRig(t, "", func(r *rig) {
		for _, change := range []func(*drover.Request){
			withBudget(drover.Budget{Tokens: 5}), withBudget(drover.Budget{ToolCalls: -2}), underPolicy("wokspace"),
		} {
			_, err := r.trySend("s", "m", change)
			assert.Equal(r, drover.ProblemInvalidRequest, problemCode(err))
		}
		r.delivered()
	})
}

func TestAPolicyThatIsBrokenStaysAndOneThatIsGoneDenies(t *testing.T) {
	const mine = "policies.mine.rules = [{ action = 'deny', command = 'make deploy' }]\n"
	withRig(t, mine, func(r *rig) {
		r.send("s", "m", underPolicy("mine"))
		r.configure(strings.Replace(mine, "'deny'", "'dney'", 1))
		assert.Equal(r, []bool{false, true}, []bool{(<-r.askToRun("s", "make deploy")).Allow, (<-r.askToRun("s", "make")).Allow})
		r.configure("")
		assert.Equal(r, false, (<-r.askToRun("s", "make test")).Allow)
	})
}

func TestATokensWorkIsRateLimitedAndEndsWithIt(t *testing.T) {
	withRig(t, "api.sends_per_minute = 2", func(r *rig) {
		token := drover.Token{ID: "t1", Holder: "ci", ExpiresAt: time.Now().Add(time.Hour)}
		r.addToken(token)
		send := func(id drover.MessageID) drover.AdmissionReason {
			ctx := identity.With(context.Background(), identity.Principal{Actor: "token:ci", Token: token.ID, ExpiresAt: token.ExpiresAt})
			message, err := r.Send(ctx, drover.Request{ID: id, Session: "s", Dir: r.dir, Prompt: "work"})
			r.settle(err)
			return message.AdmissionReason
		}
		assert.Equal(r, []drover.AdmissionReason{"", "session_busy", "rate_limited"}, []drover.AdmissionReason{send("m1"), send("m2"), send("m3")})
		r.after(30 * time.Second)
		assert.Equal(r, drover.AdmissionSessionBusy, send("m4"))

		r.emit("s", agent.Receipt{})
		_, err := r.tokens().Revoke(r.Context(), "t1")
		r.settle(err)
		r.haltedBy("m1", drover.StopIdentityRejected)
		assert.Equal(r, []any{drover.OutcomeNotAdmitted, drover.Actor("token:ci")}, []any{r.message("m2").Outcome, r.message("m2").Sender})
		assert.Equal(r, drover.AdmissionIdentityRejected, send("on-its-way"))
	})
}

func TestAnotherAccountsKeyFileIsClosedToAnAgent(t *testing.T) {
	withRig(t, "accounts.b.key_file = '/srv/keys/b'\n", func(r *rig) {
		r.send("s", "m")
		assert.Equal(r, []bool{false, true}, []bool{(<-r.askToRun("s", "cat /srv/keys/b")).Allow, (<-r.askToRun("s", "cat /srv/keys/notes")).Allow})
	})
}

func TestASubagentThatWaitsForAPersonDoesNotKeepItsParentAtWork(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "m", underPolicy("ask"), withBudget(drover.Budget{WorkMs: 60_000}))
		call := drover.ToolCall{ID: "sub", Kind: drover.ToolExecute, Subagent: true}
		r.emit("s", agent.Receipt{}, agent.ToolStarted{Call: drover.ToolCall{ID: "parent", Kind: drover.ToolOther}}, agent.ToolStarted{Call: call},
			agent.ToolAsks{Call: call, Full: tool.Call{Kind: drover.ToolExecute, Command: "make"}, Answer: func(agent.Decision) {}})
		r.after(7 * time.Hour)
		assert.Equal(r, []any{false, drover.WaitApproval}, []any{r.agent("s").interrupted.Load(), r.message("m").Wait.Cause})
	})
}

func TestAnApprovalIsNotLostToARestartACrashOrAToolBudget(t *testing.T) {
	for name, cut := range map[string]func(*rig, func()){
		"answered during a drain": func(r *rig, approve func()) {
			r.settle(<-r.drain(r.Context()))
			approve()
			r.stop()
			r.start()
		},
		"a crash with continues off": func(r *rig, approve func()) {
			_, err := r.SetContinue(r.Context(), drover.ContinueChange{Enabled: new(false)})
			r.settle(err)
			r.crash()
			approve()
		},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, "", func(r *rig) {
				r.send("s", "m", underPolicy("ask"), withBudget(drover.Budget{ToolCalls: 1}))
				r.askToRun("s", "npm publish")
				cut(r, func() {
					_, err := r.Answer(r.Context(), string(r.pending()[0].ID), true, "")
					r.settle(err)
				})
				assert.Equal(r, 1, len(r.askToRun("s", "npm publish")))
				assert.Equal(r, []any{0, int64(1)}, []any{r.message("m").Denied, r.message("m").Usage.ToolCalls})
			})
		})
	}
}

func TestADeadlineOnAFullDiskIsTriedOnceASecond(t *testing.T) {
	withRig(t, `approval_timeout = "1m"`, func(r *rig) {
		r.send("s", "m", underPolicy("ask"))
		answer := r.askToRun("s", "npm publish")
		r.store.full.Store(true)
		r.after(time.Minute + 10*time.Second)
		assert.Equal(r, 70, strings.Count(r.log.String(), "commit failed"))
		r.store.full.Store(false)
		r.after(time.Second)
		assert.Equal(r, false, (<-answer).Allow)
	})
}

func TestATokenThatMayOnlySendCannotLoosenAGuard(t *testing.T) {
	withRig(t, "budget.session.max_cost = 1", func(r *rig) {
		for scope, want := range map[drover.Scope]drover.ProblemCode{drover.ScopeSend: drover.ProblemForbidden, drover.ScopeApprove: ""} {
			ctx := identity.With(r.Context(), identity.Principal{Token: "t", Grants: []drover.Grant{{Scope: scope}}})
			send := func(request drover.Request) drover.ProblemCode {
				request.Dir, request.Prompt = r.dir, "work"
				_, err := r.Send(ctx, request)
				return problemCode(err)
			}
			assert.Equal(r, []drover.ProblemCode{want, want, ""}, []drover.ProblemCode{
				send(drover.Request{Policy: "open"}), send(drover.Request{SessionBudget: drover.Budget{CostMicroUSD: 2e6}}),
				send(drover.Request{Policy: "read-only", SessionBudget: drover.Budget{CostMicroUSD: 1, ToolCalls: 9}}),
			})
			assert.Equal(r, []drover.ProblemCode{want, want, want, "", ""}, []drover.ProblemCode{
				send(drover.Request{Budget: drover.Budget{CostMicroUSD: 51e6}}), send(drover.Request{Budget: drover.Budget{WorkMs: drover.NoLimit}}),
				send(drover.Request{SessionBudget: drover.Budget{CostMicroUSD: drover.NoLimit}}),
				send(drover.Request{Budget: drover.Budget{ToolCalls: 2000}}), send(drover.Request{SessionBudget: drover.Budget{ToolCalls: 9000}}),
			})
		}
	})
}
