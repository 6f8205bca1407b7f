package engine

import (
	"cmp"
	"errors"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/text"
)

// admit puts a new message to the rules.
func (b *batch) admit(sub *submission) (drover.Message, error) {
	state, opens, err := b.sessionFor(sub)
	if err != nil {
		return drover.Message{}, err
	}
	var startFault rejection.Cause
	if opens {
		if startFault, err = b.offerNew(&state, sub); err != nil {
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
	input.Inherits, input.Fault = retry.inherits, cmp.Or(input.Fault, startFault)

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
	b.openReview(message, sub)
	if sub.along != nil {
		sub.along(b, message)
	}
	b.keepDuties(retry.state, world, duties)
	b.changes.Contents[message.ID] = sub.content
	return b.view(message), nil
}

func (b *batch) worldFor(state session.State, sub *submission) session.World {
	world := b.world(state)
	if env := sub.request.Caller.Env; len(env) > 0 {
		world.Env = envDigest(env)
	}
	return world
}

// submitting adds to a submission what only the loop knows.
func (b *batch) submitting(state session.State, sub *submission, opens bool) (input session.Submit, err error) {
	input = session.Submit{
		Message: sub.message, Excerpt: text.Head(sub.request.Prompt, excerptBytes),
		IfBusy: sub.request.IfBusy, Fault: sub.contentFault, Digest: sub.content.Digest,
		SessionBudget: sub.request.SessionBudget, Token: sub.token, Branch: sub.branch, Push: sub.request.Push,
		Terms: sub.terms, SetsPolicy: opens || sub.origin == drover.OriginPerson,
	}
	// Terms for the session take effect once, so that a retry undoes no later change.
	if old := sub.earlier; old != nil && !opens && old.Unapplied {
		input.SetsPolicy = old.Schedule == ""
	} else if old != nil && !opens {
		input.SessionBudget, input.Message.Policy = drover.Budget{}, old.Policy
	}
	input.Message.Agent, input.Message.Dir = state.Agent, state.Dir
	input.Message.Warning = cmp.Or(sub.message.Warning, b.sharedDirWarning(state, sub))
	if deadline := sub.message.Deadline; deadline != nil && !deadline.After(b.at) && sub.origin == drover.OriginPerson {
		return input, Problem(drover.ProblemInvalidRequest, "The deadline %s is in the past; give a later one.", deadline.Format(time.RFC3339))
	}
	if err := cmp.Or(b.checkSandbox(state, sub), b.checkGuards(state, sub)); err != nil {
		return input, err
	}
	if input.After, err = b.predecessors(sub.request.Predecessors()); err != nil {
		return input, ErrStore(err)
	}
	if id := sub.token.ID; id != "" {
		input.Revoked = b.revoked(id)
		sub.counted = sub.counted || sub.origin == drover.OriginReview || b.table.senders.allow(id, b.cfg.API.SendsPerMinute, b.at)
		input.RateLimited = !sub.counted
	}
	return input, nil
}

// sessionFor returns the message's session, and whether the message opens it.
func (b *batch) sessionFor(sub *submission) (state session.State, opens bool, err error) {
	request, name := sub.request, sub.message.Session
	state, err = b.session(name)
	for (err == nil || IsElsewhere(err)) && request.Session == "" {
		name = newSessionName(sub.message.Title)
		sub.message.Session = name
		state, err = b.session(name)
	}
	switch {
	case errors.Is(err, store.ErrNotFound) && sub.message.Dir == "":
		return state, false, Problem(drover.ProblemInvalidRequest, "A new session needs a folder to work in; give its absolute path as dir.")
	case errors.Is(err, store.ErrNotFound):
		state = session.State{Name: name, Host: b.Host(), Agent: sub.message.Agent, Dir: sub.message.Dir, Role: sub.role, CreatedAt: b.at}
		if sub.worktree != nil {
			state.Worktree, state.Dir = sub.worktree.For(b.opts.Home, name)
		}
		return state, true, nil
	case err != nil:
		return state, false, ErrStore(err)
	case state.Role.Review != sub.role.Review || state.Role.Role != sub.role.Role || state.Role.Angle != sub.role.Angle:
		return state, false, Problem(drover.ProblemConflict,
			"Session %s is not free to use, since a review names its own; use another session, or resume the review.", name)
	case differs(request.Agent, state.Agent) && sub.moveTo == "":
		return state, false, Problem(drover.ProblemConflict,
			"Session %s belongs to agent %s, not %q; leave the agent out, or use another session.", name, state.Agent, request.Agent)
	case request.Worktree && state.Worktree == nil:
		return state, false, Problem(drover.ProblemConflict,
			"Session %s works in %s, and only a new session can get a worktree; leave out --worktree or -s.", name, state.Dir)
	case request.Push && state.Worktree == nil:
		return state, false, Problem(drover.ProblemConflict,
			"Session %s works in %s, and has no branch of its own to push; leave out --push, or use a new session with --worktree.", name, state.Dir)
	case request.Repo != "" && (state.Worktree == nil || request.Repo != state.Worktree.Repo),
		request.Ref != "" && request.Ref != state.Worktree.Ref:
		return state, false, Problem(drover.ProblemConflict,
			"Session %s works in %s, and was not opened with that --repo and --ref; leave them out, or use another session.", name, state.Dir)
	case request.Dir != "" && !state.IsAt(request.Dir):
		return state, false, Problem(drover.ProblemConflict,
			"Session %s works in %s, not %s; leave the folder out, or use another session.", name, state.Dir, request.Dir)
	}
	return state, false, b.checkLabels(state, request.Labels)
}
