package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/text"
)

// Send is the one way in. It returns once the admission is on disk. Its error
// is a [*drover.Problem], which has the message if the disposition is error.
func (e *Engine) Send(ctx context.Context, request drover.Request) (drover.Message, error) {
	return e.send(ctx, request, sending{origin: drover.OriginPerson})
}

// sending is what drover itself adds to a request.
type sending struct {
	origin  drover.Origin
	retryOf drover.MessageID
	// role is that of the session, if the message opens it.
	role session.Role
	// schedule is the one that the message is a run of.
	schedule string
	// along adds to the commit that has the message, whether or not that is admitted.
	// It is not called for a repeat, or if the disposition is error.
	along func(b *batch, message *session.Message)
}

func (e *Engine) send(ctx context.Context, request drover.Request, how sending) (drover.Message, error) {
	sub, err := e.prepare(ctx, request, how)
	if err != nil {
		return drover.Message{}, err
	}
	var message drover.Message
	var repeat bool
	err = e.decide(ctx, func(b *batch) (err error) {
		if message, repeat, err = b.findRepeat(sub); repeat || err != nil {
			return err
		}
		message, err = b.admit(sub)
		return err
	})
	if err == nil && (repeat || message.Disposition == drover.DispositionRun) {
		return message, nil
	}
	return e.notRunning(sub, message, err)
}

// notRunning is the single exit for every disposition but run. Returning a
// message that has an outcome, or an error, is what releases those who wait.
func (e *Engine) notRunning(sub *submission, message drover.Message, err error) (drover.Message, error) {
	log := func(level slog.Level, more ...any) {
		e.opts.Log.Log(context.Background(), level, "admission", append([]any{
			"id", message.ID, "session", message.Session, "origin", message.Origin,
			"disposition", message.Disposition, "reason", message.AdmissionReason,
		}, more...)...)
	}
	if err == nil {
		log(slog.LevelInfo)
		return message, nil
	}
	cause, _ := errors.AsType[*drover.Problem](err)
	var reason drover.AdmissionReason
	switch {
	case errors.Is(err, errIDReused):
		reason = drover.AdmissionIDReused
		cause = Problem(drover.ProblemConflict, "The id %q was already used for other content; send this with a new id.", sub.message.ID)
	case cause != nil && cause.Code == drover.ProblemStoreUnavailable:
		reason = drover.AdmissionStoreUnavailable
	default:
		// The request was at fault, and admission never saw it.
		return drover.Message{}, err
	}
	message = sub.message
	admission.Fail(&message, reason, cause.Detail, e.now())
	log(slog.LevelWarn, "error", cause.Detail)
	cause.Message = &message
	return message, cause
}

var errIDReused = errors.New("id reused")

// findRepeat returns the stored message if this one has been sent before.
func (b *batch) findRepeat(sub *submission) (message drover.Message, repeat bool, err error) {
	request := sub.request
	stored, err := b.message(request.ID)
	if errors.Is(err, store.ErrNotFound) {
		return drover.Message{}, false, nil
	} else if err != nil {
		return drover.Message{}, false, ErrStore(err)
	}
	storedDigest := b.changes.Contents[request.ID].Digest
	if storedDigest == "" {
		if storedDigest, err = b.opts.Store.Digest(b.ctx, request.ID); err != nil && !errors.Is(err, store.ErrNotFound) {
			return drover.Message{}, false, ErrStore(err)
		}
	}
	if storedDigest != sub.content.Digest || differs(request.Session, stored.Session) ||
		differs(request.Agent, stored.Agent) || differs(request.Dir, stored.Dir) ||
		differs(request.Policy, stored.Policy) || request.Model != string(stored.Model) {
		return drover.Message{}, false, errIDReused
	}
	return b.view(stored), true, nil
}

func differs(asked, actual string) bool { return asked != "" && asked != actual }

func (b *batch) view(message *session.Message) drover.Message {
	state := b.table.sessions[message.Session]
	return state.View(*message, b.world(state))
}

// admit puts a new message to the rules.
func (b *batch) admit(sub *submission) (drover.Message, error) {
	state, opens, err := b.sessionFor(sub)
	if err != nil {
		return drover.Message{}, err
	}
	retried, err := b.retriedBy(sub.message)
	if err != nil {
		return drover.Message{}, err
	}
	if err := b.checkGuards(state, sub); err != nil {
		return drover.Message{}, err
	}
	input := session.Submit{
		Message: sub.message, Excerpt: text.Head(sub.request.Prompt, excerptBytes),
		IfBusy: sub.request.IfBusy, Fault: sub.contentFault, Digest: sub.content.Digest,
		SessionBudget: sub.request.SessionBudget, Token: sub.token,
	}
	if id := sub.token.ID; id != "" {
		input.Revoked = b.revoked(id)
		input.RateLimited = sub.origin != drover.OriginReview && !b.table.senders.allow(id, b.cfg.API.SendsPerMinute, b.at)
	}
	input.Message.Agent, input.Message.Dir = state.Agent, state.Dir
	if opens {
		input.Fault = cmp.Or(input.Fault, sub.startFault)
	}

	world := b.world(state)
	if env := sub.request.Caller.Env; len(env) > 0 {
		world.Env = envDigest(env)
	}
	next, duties := session.Step(state, input, world)
	message := duties.Messages[0]
	// A message that is turned away leaves no session and no environment behind.
	if message.Disposition.Admitted() {
		if err := b.keepEnv(state.Name, sub.request.Caller); err != nil {
			return drover.Message{}, err
		}
		b.keepState(state, next, true)
		if retried != nil {
			b.changes.Messages[retried.ID] = retried
		}
	}
	if sub.along != nil {
		sub.along(b, message)
	}
	b.keepDuties(state, world, duties)
	b.changes.Contents[message.ID] = sub.content
	return b.view(message), nil
}

// sessionFor returns the message's session, and whether the message opens it.
func (b *batch) sessionFor(sub *submission) (state session.State, opens bool, err error) {
	request, name := sub.request, sub.message.Session
	state, err = b.session(name)
	for err == nil && request.Session == "" {
		name = newSessionName(sub.message.Title)
		sub.message.Session = name
		state, err = b.session(name)
	}
	switch {
	case errors.Is(err, store.ErrNotFound) && sub.message.Dir == "":
		return state, false, Problem(drover.ProblemInvalidRequest, "A new session needs a folder to work in; give its absolute path as dir.")
	case errors.Is(err, store.ErrNotFound):
		return session.State{Name: name, Agent: sub.message.Agent, Dir: sub.message.Dir, Role: sub.role, CreatedAt: b.at}, true, nil
	case err != nil:
		return state, false, ErrStore(err)
	case state.Role != sub.role:
		return state, false, Problem(drover.ProblemConflict,
			"Session %s is not free to use, since a review names its own; use another session, or `drover resume` on the review.", name)
	case differs(request.Agent, state.Agent):
		return state, false, Problem(drover.ProblemConflict,
			"Session %s belongs to agent %s, not %q; leave the agent out, or use another session.", name, state.Agent, request.Agent)
	case differs(request.Dir, state.Dir):
		return state, false, Problem(drover.ProblemConflict,
			"Session %s works in %s, not %s; leave the folder out, or use another session.", name, state.Dir, request.Dir)
	}
	return state, false, nil
}

func (b *batch) keepEnv(name string, caller *drover.Caller) error {
	if caller == nil || len(caller.Env) == 0 {
		return nil
	}
	if err := b.envs.write(name, caller.Env); err != nil {
		return ErrStore(err)
	}
	return nil
}
