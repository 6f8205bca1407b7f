package engine

import (
	"cmp"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/envfile"
	"github.com/drover-sh/drover/internal/sys/text"
)

// admit asks the rules whether a new message runs, waits or is refused, and records the answer.
func (b *batch) admit(sub *submission) (drover.Message, error) {
	state, opens, err := b.sessionFor(sub)
	if err != nil {
		return drover.Message{}, err
	}
	var startFault rejection.Cause
	if opens {
		if startFault, err = b.Cluster.offer(b, &state, sub); err != nil {
			return drover.Message{}, err
		}
	}
	retry, err := b.planRetry(state, sub)
	if err != nil {
		return drover.Message{}, err
	}
	input, err := b.submitting(retry.state, sub, opens)
	if err != nil {
		return drover.Message{}, err
	}
	input.Inherits, input.TakesUp, input.Message.MovedFrom, input.Fault = retry.inherits, retry.carried, retry.movedFrom, cmp.Or(input.Fault, startFault)

	world := b.worldFor(retry.state, sub)
	next, duties := session.Step(retry.state, input, world)
	if opens && next.Need != nil && next.Host != "" && (!next.HoldsSlot() || !b.takes(*next.Need)) {
		// It cannot begin here and now, so it goes to the first host where it can.
		retry.state.Host = ""
		world = b.worldFor(retry.state, sub)
		next, duties = session.Step(retry.state, input, world)
	}
	message := duties.Messages[0]
	// A message that is turned away leaves no session and no environment behind.
	if message.Disposition.Admitted() {
		if err := b.keepEnv(state.Name, sub.request.Caller); err != nil {
			return drover.Message{}, err
		}
		b.keepState(state, next, !state.Busy())
		retry.keep()
	} else if opens {
		message.Dir = sub.message.Dir
	}
	b.admitCompanions(sub, message)
	b.keepDuties(retry.state, world, duties)
	b.changes.Contents[message.ID] = sub.content
	return b.view(message), nil
}

func (b *batch) worldFor(state session.State, sub *submission) session.World {
	world := b.world(state)
	if env := sub.request.Caller.Env; len(env) > 0 {
		world.Env = envfile.Digest(env)
	}
	return world
}

// submitting builds the rules' input from a submission and the facts that only the loop knows.
func (b *batch) submitting(state session.State, sub *submission, opens bool) (input session.Submit, err error) {
	input = session.Submit{
		Message: sub.message, Excerpt: text.Head(sub.request.Prompt, excerptBytes),
		IfBusy: sub.request.IfBusy, Fault: sub.contentFault, Digest: sub.content.Digest,
		SessionBudget: sub.request.SessionBudget, Token: sub.token, Branch: sub.branch, Push: sub.request.Push,
		Terms: sub.terms, Merge: sub.Merge, Gist: sub.gist, SetsPolicy: opens || sub.Origin == drover.OriginPerson,
	}
	b.share(&input, state, sub, opens)
	// Terms for the session take effect once, so that a retry undoes no later change.
	if old := sub.earlier; old != nil && !opens && old.Unapplied {
		input.SetsPolicy = old.Schedule == ""
	} else if old != nil && !opens {
		input.SessionBudget, input.Message.Policy = drover.Budget{}, old.Policy
	}
	input.Message.Agent, input.Message.Dir = state.Agent, state.Dir
	input.Message.Warning = cmp.Or(sub.message.Warning, b.sharedDirWarning(state, sub))
	if deadline := sub.message.Deadline; deadline != nil && !deadline.After(b.at) && sub.Origin == drover.OriginPerson {
		return input, problem.PastDeadline(*deadline)
	}
	if err := b.checkGuards(state, sub, opens); err != nil {
		return input, err
	}
	if input.After, err = b.predecessors(state.Name, sub.request); err != nil {
		return input, problem.Store(err)
	}
	if id := sub.token.ID; id != "" {
		input.Revoked = b.revoked(id)
		sub.counted = sub.counted || sub.Origin == drover.OriginReview || b.table.senders.allow(id, b.cfg.API.SendsPerMinute, b.at)
		input.RateLimited = !sub.counted
	}
	return input, nil
}

// sessionFor returns the message's session, and whether the message opens it.
func (b *batch) sessionFor(sub *submission) (state session.State, opens bool, err error) {
	request, name := sub.request, sub.message.Session
	state, err = b.session(name)
	for (err == nil || IsElsewhere(err)) && request.Session == "" {
		name = SessionName(sub.message.Title)
		sub.message.Session = name
		state, err = b.session(name)
	}
	switch {
	case errors.Is(err, store.ErrNotFound) && sub.message.Dir == "":
		return state, false, problem.NoFolder()
	case errors.Is(err, store.ErrNotFound):
		state = session.State{Name: name, Host: b.table.host, Agent: sub.message.Agent, Dir: sub.message.Dir, Role: sub.Role, Shares: sub.Shares, Parent: sub.Parent, CreatedAt: b.at}
		if sub.worktree != nil {
			state.Worktree, state.Dir = sub.worktree.For(b.opts.Home, name)
		}
		return state, true, nil
	case err != nil:
		return state, false, problem.Store(err)
	}
	return state, false, cmp.Or(problem.WithJoining(state, request, sub.Role, sub.moveTo != ""), b.checkLabels(state, request.Labels))
}
