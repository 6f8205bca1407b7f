package session_test

import (
	gocmp "cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
)

// Pass -rapid.seed=0 for a fresh seed, and -rapid.checks for a longer search.
func init() {
	for name, value := range map[string]string{"rapid.seed": "20270105", "rapid.checks": "300"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// A referee watches every step for a broken promise.
type referee struct {
	*harness
	t *rapid.T

	sent      int
	outcomes  map[drover.MessageID]int
	delivered []drover.MessageID
	// inOrder has the admitted messages that may not pass one another.
	inOrder     []drover.MessageID
	alive       bool
	finishing   bool
	inOperation bool

	// asked has the unanswered calls by ticket, and granted the unused approvals by digest.
	asked   map[int]session.Judged
	granted map[string]int
	answers map[drover.ApprovalID]int
}

func TestPromisesHoldUnderAnyOrderOfInputs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := &referee{harness: newHarness(), t: t, outcomes: map[drover.MessageID]int{}}
		r.asked, r.granted, r.answers = map[int]session.Judged{}, map[string]int{}, map[drover.ApprovalID]int{}
		if rapid.Bool().Draw(t, "worktree") {
			r.state.Worktree = &drover.Worktree{}
		}
		r.world.Fallbacks = draw(r, "fallbacks", nil, nil, []string{"b"})
		r.world.Checkpoints = rapid.Bool().Draw(t, "checkpoints")
		for range rapid.IntRange(1, 80).Draw(t, "steps") {
			// Inputs picked blindly would seldom get a turn far enough to matter.
			if rapid.Bool().Draw(t, "healthy") {
				r.check(r.healthyInput())
			} else {
				r.check(r.anyInput())
			}
		}

		// Left alone with a healthy agent, and resumed when it asks, all work ends.
		r.world.SlotFree, r.world.Probing, r.finishing = true, false, true
		for tries := 0; r.state.Busy(); tries++ {
			if tries > 500 {
				t.Fatalf("stuck: %+v", r.state)
			}
			r.check(r.healthyInput())
		}
		for id, answers := range r.answers {
			if answers != 1 {
				t.Fatalf("approval %s ended %d times", id, answers)
			}
		}
		for id, message := range r.messages {
			if message.Open() || r.outcomes[id] != 1 {
				t.Fatalf("%s has outcome %q, recorded %d times", id, message.Outcome, r.outcomes[id])
			}
		}
	})
}

// healthyInput is what would happen next if nothing went wrong.
func (r *referee) healthyInput() session.Input {
	state := r.state
	switch {
	case r.world.ShuttingDown && state.Process.State == session.Absent:
		return r.restart()
	case state.Sight.Awaited:
		return r.looked()
	case state.Reach != "":
		return session.Reaching{}
	case state.Work.Yielded && r.finishing:
		r.world.Now = r.world.Now.Add(time.Hour) // The account may be held.
		return session.Resume{}
	case state.FolderOp != session.NoFolderOp && state.Work.Phase == session.Verifying:
		return session.Checked{Check: drover.Check{Passed: r.pick("passes", 2) == 0}}
	case state.FolderOp != session.NoFolderOp && state.Work.Phase == session.Starting:
		return session.Prepared{}
	case state.FolderOp != session.NoFolderOp && state.Worktree == nil:
		return session.Saved{}
	case state.FolderOp != session.NoFolderOp:
		return session.Committed{}
	case r.finishing && len(state.Queue) > 0 && state.Queue[0].Awaits:
		return r.endBefore()
	case state.Process.State == session.Ending:
		return session.Exited{Given: r.given}
	case state.Process.State == session.Launching:
		return session.Started{Conversation: "c", Resumes: true, Evidence: recovery.Evidence(r.pick("evidence", 3))}
	case state.Work.Phase == session.Running && r.messages[r.given].DispatchState == drover.DispatchPending:
		return session.Receipt{}
	case state.Work.Phase == session.Waiting && !state.Deadline().IsZero():
		r.world.Now = state.Deadline()
		return session.Alarm{}
	case state.Work.Phase == session.Running && !r.finishing && r.pick("works", 3) > 0:
		return r.guardInput()
	case state.Work.Phase == session.Running:
		return session.TurnEnded{Kind: recovery.Answered, Answer: "done"}
	case state.AwaitsSubtasks():
		return session.SubtasksEnded{Report: "done"}
	case state.Busy():
		return session.Resume{}
	}
	return r.submit()
}

func (r *referee) pick(label string, n int) int { return rapid.IntRange(0, n-1).Draw(r.t, label) }

func draw[T any](r *referee, label string, values ...T) T { return values[r.pick(label, len(values))] }

func (r *referee) submit() session.Input {
	r.sent++
	input := submit(drover.MessageID(fmt.Sprint("m", r.sent)),
		draw(r, "ifBusy", drover.IfBusyQueue, drover.IfBusyFollowUp, drover.IfBusyInterrupt, drover.IfBusyDrop))
	input.Message.Budget = draw(r, "budget", drover.Budget{}, drover.Budget{Tokens: 1}, drover.Budget{ToolCalls: 1})
	input.Token = draw(r, "token", session.Token{}, session.Token{}, session.Token{ID: "t", ExpiresAt: epoch.Add(time.Hour)})
	input.Message.Model = draw[drover.OptionalText](r, "model", "", "", "other")
	input.Message.Verify, input.Branch = draw(r, "verify", "", "test"), r.branch
	input.Message.Deadline = draw(r, "deadline", nil, nil, new(r.world.Now.Add(time.Hour)))
	if input.IfBusy != drover.IfBusyInterrupt && r.pick("after", 5) == 4 {
		input.Message.After, input.After = r.before.ID, session.Predecessors{r.before.ID: r.before}
	}
	return input
}

func (r *referee) endBefore() session.Input {
	r.before.Outcome = gocmp.Or(r.before.Outcome, draw(r, "before", drover.OutcomeCompleted, drover.OutcomeFailed))
	return session.Preceded{Latest: session.Predecessors{r.before.ID: r.before}}
}

func (r *referee) restart() session.Input {
	r.state, r.world.ShuttingDown = r.reloaded(), false
	return session.Restarted{}
}

func (r *referee) anyInput() session.Input {
	cause := rejection.Cause{Kind: draw(r, "cause",
		drover.RejectedWriteFailed, drover.RejectedProviderRejected, drover.RejectedNotSignedIn, drover.RejectedHostStopped, drover.RejectedCLIMissing)}
	always := func(input session.Input) func() session.Input { return func() session.Input { return input } }
	ending := func() session.Input {
		return session.TurnEnded{
			Kind: draw(r, "kind", recovery.Errored, recovery.Errored, recovery.Answered, recovery.Silent, recovery.Refused, recovery.Truncated, recovery.Interrupted),
			Failure: r.failure(draw(r, "error",
				"API Error: 529 Overloaded", "You've hit your limit · resets 5pm", "Prompt is too long", "API Error: 401", "API Error: 400 bad")),
			ErasedPrompt: r.pick("erased", 4) == 3, Unfit: r.pick("unfit", 4) == 3,
		}
	}
	return draw(r, "input",
		ending, ending, ending, r.submit, r.submit, r.restart,
		always(session.Exited{Given: r.given}), always(session.Exited{}), always(session.StartFailed{Cause: cause}),
		always(session.Undelivered{Cause: cause}), always(session.Receipt{}), always(session.Answering{}),
		always(session.Stalled{}), always(session.Idle{}), always(session.Stop{}),
		always(session.Resume{}), always(session.Offer{}), always(session.Spent{Spend: budget.Spend{Usage: drover.Usage{Tokens: 1}}}),
		r.guardInput, r.guardInput, r.guardInput, r.guardInput, r.guardInput, r.guardInput,
		r.endBefore, always(session.Checked{Aborted: true}), always(session.Prepared{Cause: cause}),
		func() session.Input {
			if r.state.Worktree == nil {
				return session.Saved{}
			}
			return session.Committed{Trouble: "conflicts"}
		},
		func() session.Input {
			r.branch = draw(r, "branch", "main", "other")
			return session.OnBranch{Name: "main"}
		},
		always(session.Started{Conversation: "c", Forgot: true}), always(session.Reaching{Doing: "fetching"}),
		func() session.Input {
			return session.Cancel{ID: drover.MessageID(fmt.Sprint(draw(r, "whose", "m", "auto"), r.pick("which", r.sent+1)))}
		},
		func() session.Input {
			r.world.Now = r.world.Now.Add(draw(r, "time", time.Minute, 9*time.Hour, -8*time.Hour))
			r.world.SlotFree, r.world.Probing = r.pick("slot", 4) < 3, r.pick("probing", 4) == 3
			r.world.Policy.Enabled, r.world.Policy.Limit = true, 1+r.pick("limit", 4)
			return session.Offer{}
		},
		func() session.Input {
			r.world.Policy.Enabled = false
			return session.ContinuesOff{}
		},
		func() session.Input {
			r.world.ShuttingDown = true
			return session.Suspend{}
		},
		func() session.Input {
			return draw[session.Input](r, "rarely", session.Offer{}, session.Offer{}, session.Close{})
		},
	)()
}

func (r *referee) guardInput() session.Input {
	call := judged(draw(r, "action", drover.ActionAsk, drover.ActionAsk, drover.ActionAllow, drover.ActionDeny, drover.ActionHalt), draw(r, "call", "a", "b"))
	switch r.pick("guard", 10) {
	case 0, 1, 2:
		r.tickets++
		r.asked[r.tickets] = call
		return session.ToolAsks{Ticket: r.tickets, Judged: call}
	case 3:
		return session.ToolStarted{Call: call.Call}
	case 4:
		return session.ToolEnded{Judged: call, Ticket: r.pick("ticket", r.tickets+1)}
	case 5:
		return session.TokenRevoked{ID: "t"}
	case 6:
		if plan, err := r.planResume(drover.Raise{Budget: drover.Budget{Tokens: 3, ToolCalls: 3}}); err == nil {
			return plan
		}
	case 9:
		if r.state.Worktree != nil {
			return session.Delegated{Name: "s.part"}
		}
	case 7:
		if len(r.state.Work.Asks) > 0 {
			return session.Answer{ID: draw(r, "ask", r.state.Work.Asks...).ID, Approve: r.pick("approve", 3) < 2}
		}
	}
	return session.Alarm{}
}

func (r *referee) check(input session.Input) {
	r.t.Logf("%T in phase %q", input, r.state.Work.Phase)
	switch input.(type) {
	case session.Exited, session.StartFailed, session.Restarted:
		r.alive = false
	}
	switch input.(type) {
	case session.Restarted:
		r.inOperation = false
	case session.Checked:
		r.inOperation = r.inOperation && r.state.Work.Phase != session.Verifying
	case session.Prepared:
		r.inOperation = r.inOperation && r.state.Work.Phase != session.Starting
	case session.Committed, session.Saved:
		r.inOperation = r.inOperation && r.state.Work.Phase != session.Committing
	}
	before, frozen := r.state, snapshot(r.state)
	old := maps.Clone(r.messages)
	duties := r.step(input)

	if snapshot(before) != frozen {
		r.t.Fatal("the step wrote to the state that it was given")
	}
	for _, message := range duties.Messages {
		r.checkChange(old[message.ID], *message)
	}
	if id := duties.LateEvidence.ID; id != "" && (old[id].Open() || old[id].DispatchState != drover.DispatchUnknown) {
		r.t.Fatalf("late evidence about %+v", old[id])
	}
	if in, ok := input.(session.Submit); ok && in.IfBusy != drover.IfBusyInterrupt {
		r.inOrder = append(r.inOrder, in.Message.ID)
	}
	for _, event := range duties.Events {
		if event.Type == drover.EventOutcome {
			r.outcomes[gocmp.Or(event.Attempt, event.Message)]++
		}
		if approval := event.Approval; approval != nil && approval.State == drover.ApprovalPending {
			r.answers[approval.ID] = 0
		} else if approval != nil {
			if r.answers[approval.ID]++; approval.State == drover.ApprovalApproved {
				r.granted[event.Digest]++
			}
		}
	}
	switch input.(type) {
	case session.Resume, session.Close:
	default:
		if before.Halted() && (!r.state.Halted() || r.state.Work.Phase != "") {
			r.t.Fatal("a halt was lifted without a resume")
		}
	}
	if r.state.Halted() && (r.state.Process.State == session.Ready || r.state.Process.State == session.Launching) {
		r.t.Fatal("the agent outlives a halt")
	}
	if r.state.Reach != "" && r.state.HoldsSlot() {
		r.t.Fatal("a wait for a remote holds a slot")
	}
	for _, effect := range duties.Effects {
		r.checkEffect(effect)
	}

	stored := r.reloaded()
	stored.Process, stored.FolderOp, stored.Sight = r.state.Process, r.state.FolderOp, r.state.Sight
	if snapshot(stored) != snapshot(r.state) {
		r.t.Fatalf("a restart would change the session (-live +stored):\n%s", cmp.Diff(r.state, stored, cmpopts.EquateEmpty()))
	}
	if _, looked := input.(session.Looked); looked {
		r.check(session.Offer{})
	}
}

func snapshot(s session.State) string {
	data, err := json.Marshal([]any{s, s.Work.Lineage, s.Work.Continue, append([]*session.Message{}, s.Queue...), s.Process})
	if err != nil {
		panic(err)
	}
	return string(data)
}

func (r *referee) checkChange(old, now session.Message) {
	if old.ID != "" && !old.Open() {
		r.t.Fatalf("%s changed after its outcome:\n%s", now.ID, cmp.Diff(old, now))
	}
	from, to := old.DispatchState, now.DispatchState
	if from != to && (from == drover.DispatchAccepted || from == drover.DispatchRejected || from != "" && to == drover.DispatchPending) {
		r.t.Fatalf("%s went from %s to %s", now.ID, from, to)
	}
	handedOver := slices.Contains(r.delivered, now.ID)
	switch {
	case (to == drover.DispatchRejected) != (now.Rejection != nil && now.Reason != ""):
		r.t.Fatalf("%s is %s with rejection %v", now.ID, to, now.Rejection)
	case !handedOver && (to == drover.DispatchAccepted || to == drover.DispatchUnknown):
		r.t.Fatalf("%s is %s, and was never handed over", now.ID, to)
	case !now.Open() && to == drover.DispatchPending:
		r.t.Fatalf("%s ended %s while pending", now.ID, now.Outcome)
	case now.Outcome == drover.OutcomeRejected && to != drover.DispatchRejected:
		r.t.Fatalf("%s claims that it did not run, and is %s", now.ID, to)
	case now.Outcome == drover.OutcomeCompleted && now.Verify != "" && (now.Check == nil || !now.Check.Passed):
		r.t.Fatalf("%s completed without its check", now.ID)
	case now.Check != nil && now.Check.Run > 4:
		r.t.Fatalf("the check of %s went back too often", now.ID)
	case now.Outcome == drover.OutcomeCompleted && to != drover.DispatchAccepted && now.RetriedAs == "":
		r.t.Fatalf("%s completed, and is %s", now.ID, to)
	}
}

func (r *referee) checkEffect(effect session.Effect) {
	switch effect := effect.(type) {
	case session.StartAgent:
		if r.alive || r.inOperation {
			r.t.Fatal("an agent starts beside another, or beside a chore")
		}
		r.alive = true
	case session.RunCheck, session.CommitWork, session.Prepare, session.SaveWork:
		if r.inOperation {
			r.t.Fatal("a second chore starts beside the first")
		}
		r.inOperation = true
	case session.Deliver:
		r.checkDelivery(r.messages[effect.ID])
	case session.AnswerTool:
		r.checkAnswer(effect)
	}
}

func (r *referee) checkAnswer(answer session.AnswerTool) {
	call, waiting := r.asked[answer.Ticket]
	delete(r.asked, answer.Ticket)
	switch {
	case !waiting:
		r.t.Fatalf("ticket %d is answered twice", answer.Ticket)
	case !answer.Allow:
	case r.state.Work.Cut.Kind != "" || r.state.Work.Phase != session.Running:
		r.t.Fatal("a call is allowed in a turn that is over")
	case call.Verdict.Action == drover.ActionAsk && r.granted[call.Digest] > 0:
		r.granted[call.Digest]--
	case call.Verdict.Action != drover.ActionAllow:
		r.t.Fatalf("a call is allowed against the verdict %s", call.Verdict.Action)
	}
}

func (r *referee) checkDelivery(message session.Message) {
	if slices.Contains(r.delivered, message.ID) {
		r.t.Fatalf("%s is delivered twice", message.ID)
	}
	if message.DispatchState != drover.DispatchPending || !message.Open() || !r.alive || r.state.Closed || r.inOperation ||
		message.After != "" && r.before.Outcome != drover.OutcomeCompleted {
		r.t.Fatalf("%s is delivered out of place: %+v", message.ID, message)
	}
	if (r.world.Checkpoints || r.state.Worktree != nil) && !r.state.Work.Prepared {
		r.t.Fatalf("%s is delivered to a folder that is not prepared", message.ID)
	}
	for _, id := range r.delivered {
		earlier := r.messages[id]
		if earlier.DispatchState == drover.DispatchPending {
			r.t.Fatalf("%s is delivered while %s is in flight", message.ID, id)
		}
		if earlier.Root == message.Root && message.Origin == drover.OriginRetry && earlier.DispatchState != drover.DispatchRejected {
			r.t.Fatalf("%s repeats %s, which is %s", message.ID, id, earlier.DispatchState)
		}
	}
	for _, id := range r.inOrder[:max(slices.Index(r.inOrder, message.ID), 0)] {
		if r.messages[id].Open() {
			r.t.Fatalf("%s passed %s", message.ID, id)
		}
	}
	r.delivered = append(r.delivered, message.ID)
}
