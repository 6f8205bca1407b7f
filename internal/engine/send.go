package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// Send admits a message, and returns once that is on disk. Its error is a [*drover.Problem], which holds
// the message if the disposition is error.
func (e *Engine) Send(ctx context.Context, request drover.Request) (drover.Message, error) {
	// It needs an id now, since it may have to be sent again to another host.
	caller, fresh := request.Caller, request.ID == ""
	if request.Caller = nil; fresh {
		request.ID = drover.NewMessageID()
	}
	return e.routes.send(ctx, caller, sendOrder{request, &fresh})
}

func (e *Engine) sendHere(ctx context.Context, caller *drover.Caller, in sendOrder) (drover.Message, error) {
	how := sending{Source: Source{Origin: drover.OriginPerson}}
	if in.fresh != nil {
		how.fresh, *in.fresh = *in.fresh, false
	}
	in.Request.Caller = caller
	return e.send(ctx, in.Request, how)
}

// A Source is what a feature says about a message that it sends.
type Source struct {
	Origin drover.Origin
	// Role is that of the session, if the message opens it.
	Role session.Role
	// Shares name the budgets that the session spends from, if the message opens it.
	Shares budget.Shares
	// Parent makes the session a subtask, if the message opens it.
	Parent string
	// Schedule names the schedule that sends the message, if any.
	Schedule string
	// Merge is begun in the session's worktree before the message is handed over.
	Merge *session.Merge
	// Head stands in for the HEAD of the folder, if the message opens a session with a worktree.
	Head Head
	// Gist stands in for the prompt in commits and pull requests.
	Gist string
}

// A Head is a commit, and the branch on which work that starts from it is to land.
type Head struct{ Commit, Branch string }

// sending is what drover itself adds to a request.
type sending struct {
	Source
	// fresh is set if drover has just made the id, so that the message can be no repeat.
	fresh bool
	// earlier is the message whose work this one sends again, if any.
	earlier *session.Message
	// moveTo is the agent that a retry gives its session to, if that is another.
	moveTo string
	// handoff tells that agent what was done so far.
	handoff string
}

// A result is what a transaction has made of a submission.
type result struct {
	sent             drover.Message
	repeat, admitted bool
}

func (e *Engine) send(ctx context.Context, request drover.Request, how sending) (drover.Message, error) {
	sub, err := e.prepare(ctx, request, how)
	if err != nil {
		return drover.Message{}, err
	}
	return e.finish(sub, e.decide(ctx, func(b *batch) error { return b.send(sub) }))
}

// Send is [Engine.Send] on this host, within a transaction. The request needs an id. If that
// was sent before, Send returns the message as it is now, and reports a repeat.
func (tx *Tx) Send(request drover.Request, from Source) (message drover.Message, repeat bool, err error) {
	sub, err := tx.prepare(request, from)
	if err != nil {
		return message, false, err
	}
	err = tx.change().send(sub)
	return sub.sent, sub.repeat, err
}

// Check says why a request could not be sent as things are. It sends nothing, and returns
// the message's title and the session as the message would find or open it.
func (tx *Tx) Check(request drover.Request, from Source) (title string, state session.State, err error) {
	sub, err := tx.prepare(request, from)
	if err != nil {
		return "", state, err
	} else if sub.unplaced != nil {
		return "", state, sub.unplaced
	}
	state, opens, err := tx.b.sessionFor(sub)
	var startFault rejection.Cause
	if opens {
		startFault, err = tx.b.Cluster.offer(tx.b, &state, sub)
	}
	switch fault := cmp.Or(sub.contentFault, startFault); {
	case err != nil:
	case fault.Kind != "":
		err = problem.Rejected(fault)
	default:
		err = tx.b.checkGuards(state, sub, opens)
	}
	return sub.message.Title, state, err
}

func (tx *Tx) prepare(request drover.Request, from Source) (*submission, error) {
	e := tx.b.Engine
	return tx.draft("send "+string(request.ID), func(ctx context.Context) (*submission, error) {
		return e.prepare(ctx, request, sending{Source: from})
	})
}

func (b *batch) send(sub *submission) (err error) {
	sub.result = result{}
	// A repeat gets its stored answer, even if a new message could no longer be placed.
	if sub.sent, sub.repeat, err = b.findRepeat(sub); sub.repeat || err != nil {
		return err
	} else if sub.unplaced != nil {
		return sub.unplaced
	}
	sub.sent, err = b.admit(sub)
	return err
}

// finish turns every submission's result into the caller's answer, and logs each disposition other than run.
func (e *Engine) finish(sub *submission, err error) (drover.Message, error) {
	if sub.done(err); err == nil {
		if sub.sent.ID != "" && !sub.repeat && sub.sent.Disposition != drover.DispositionRun {
			e.opts.Log.Info("admission", admission.LogAttrs(sub.sent)...)
		}
		return sub.sent, nil
	}
	reason := drover.AdmissionStoreUnavailable
	if _, reused := errors.AsType[problem.ReusedID](err); reused {
		reason = drover.AdmissionIDReused
	} else if !problem.Is(err, drover.ProblemStoreUnavailable) {
		return drover.Message{}, err // The request was at fault, and admission never saw it.
	}
	message := sub.message
	cause, _ := errors.AsType[*drover.Problem](err)
	admission.Fail(&message, reason, cause.Detail, e.Now())
	e.opts.Log.Warn("admission", append(admission.LogAttrs(message), "error", cause.Detail)...)
	cause.Message = &message
	return message, err
}

// findRepeat returns the stored message if this one has been sent before.
func (b *batch) findRepeat(sub *submission) (message drover.Message, repeat bool, err error) {
	if sub.fresh {
		return drover.Message{}, false, nil
	}
	request := sub.asked
	stored, err := b.message(request.ID)
	if errors.Is(err, store.ErrNotFound) {
		return drover.Message{}, false, nil
	} else if err != nil {
		return drover.Message{}, false, problem.Store(err)
	}
	storedDigest := b.changes.Contents[request.ID].Digest
	if storedDigest == "" {
		if storedDigest, err = b.tx.Store.Digest(b.ctx, request.ID); err != nil && !errors.Is(err, store.ErrNotFound) {
			return drover.Message{}, false, problem.Store(err)
		}
	}
	elsewhere := differs(request.Dir, stored.Dir)
	if elsewhere {
		state, _ := b.session(stored.Session) // A message that was turned away has none.
		elsewhere = !state.IsAt(request.Dir)
	}
	if storedDigest != sub.content.Digest || differs(request.Session, stored.Session) ||
		differs(request.Agent, stored.Agent) || elsewhere || sub.request.Verify != stored.Verify && (request.Verify != "" || sub.request.Verify == "") ||
		differs(request.Policy, stored.Policy) || request.Model != string(stored.Model) {
		return drover.Message{}, false, problem.IDReused(request.ID, "")
	}
	if term := stored.OtherTerm(request); term != "" {
		return drover.Message{}, false, problem.IDReused(request.ID, term)
	}
	return b.view(stored), true, nil
}

func differs(asked, actual string) bool { return asked != "" && asked != actual }

func (b *batch) view(message *session.Message) drover.Message {
	state, loaded := b.table.sessions[message.Session]
	if !loaded && message.Open() {
		if state, _ = b.session(message.Session); !state.Busy() {
			return message.Message // It could not be read, so nothing is said of its wait.
		}
	}
	world := b.world(state)
	world.ShuttingDown, world.HostWait = b.draining() || b.shuttingDown && b.table.owns(state), hostWait(b.tx.Hosts, state)
	return state.View(*message, world)
}
