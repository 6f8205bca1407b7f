package engine

import (
	"context"
	"errors"
	"log/slog"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// Send is the one way in. It returns once the admission is on disk. Its error
// is a [*drover.Problem], which has the message if the disposition is error.
func (e *Engine) Send(ctx context.Context, request drover.Request) (drover.Message, error) {
	return e.sendAnywhere(ctx, request, nil)
}

func (e *Engine) sendAnywhere(ctx context.Context, request drover.Request, noted *store.ChatChange) (drover.Message, error) {
	if request.ID == "" && e.opts.Fleet != nil {
		request.ID = drover.NewMessageID() // It may have to be sent again to another host.
	}
	caller := request.Caller
	request.Caller = nil
	return e.routes.send(ctx, caller, sendOrder{request, noted})
}

func (e *Engine) sendHere(ctx context.Context, caller *drover.Caller, in sendOrder) (drover.Message, error) {
	how := sending{origin: drover.OriginPerson}
	if in.Chat != nil {
		how.along = func(b *batch, message *session.Message) {
			b.changes.Chat = append(b.changes.Chat, in.Chat.Naming(message.Session))
		}
	}
	in.Request.Caller = caller
	return e.send(ctx, in.Request, how)
}

// sending is what drover itself adds to a request.
type sending struct {
	origin drover.Origin
	// earlier is the message whose work this one sends again, if any.
	earlier *session.Message
	// moveTo is the agent that a retry gives its session to, if that is another.
	moveTo string
	// role is that of the session, if the message opens it.
	role session.Role
	// schedule is the one that the message is a run of.
	schedule string
	// unless is asked first, and may refuse.
	unless func(b *batch) error
	// along adds to the commit that has the message, whether or not that is admitted.
	// It is not called for a repeat, or if the disposition is error.
	along func(b *batch, message *session.Message)
}

func (e *Engine) send(ctx context.Context, request drover.Request, how sending) (drover.Message, error) {
	sub, unplaced := e.prepare(ctx, request, how)
	// A repeat is answered as one, though there may be no place for a new message by now.
	if unplaced != nil && (sub == nil || IsElsewhere(unplaced)) {
		return drover.Message{}, unplaced
	}
	e.keyFiles.read(e.config(), sub.message.Agent)
	sub.folderFault = e.sandbox(sub.request.Sandbox).CheckFolder(sub.message.Dir, sub.request.Caller.Env)
	var message drover.Message
	var repeat bool
	err := e.decide(ctx, func(b *batch) (err error) {
		if how.unless != nil {
			if err := how.unless(b); err != nil {
				return err
			}
		}
		if message, repeat, err = b.findRepeat(sub); repeat || err != nil {
			return err
		} else if unplaced != nil {
			return unplaced
		}
		message, err = b.admit(sub)
		return err
	})
	if err != nil {
		message = drover.Message{}
	}
	sub.done(message)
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
	reused, isReused := errors.AsType[reusedID](err)
	var reason drover.AdmissionReason
	switch {
	case isReused:
		reason = drover.AdmissionIDReused
		cause = Problem(drover.ProblemConflict, "The id %q was already used %s; send this with a new id.", sub.message.ID, reused)
	case cause != nil && cause.Code == drover.ProblemStoreUnavailable:
		reason = drover.AdmissionStoreUnavailable
	default:
		// The request was at fault, and admission never saw it.
		return drover.Message{}, err
	}
	message = sub.message
	admission.Fail(&message, reason, cause.Detail, e.now())
	log(slog.LevelWarn, "error", cause.Detail)
	if cause.Message = &message; reason == drover.AdmissionIDReused {
		return message, cause
	}
	return message, err
}

// A reusedID completes "The id was already used".
type reusedID string

func (r reusedID) Error() string { return string(r) }

// findRepeat returns the stored message if this one has been sent before.
func (b *batch) findRepeat(sub *submission) (message drover.Message, repeat bool, err error) {
	if sub.fresh {
		return drover.Message{}, false, nil
	}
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
	elsewhere := differs(request.Dir, stored.Dir)
	if elsewhere {
		state, _ := b.session(stored.Session) // A message that was turned away has none.
		elsewhere = !state.IsAt(request.Dir)
	}
	if storedDigest != sub.content.Digest || differs(request.Session, stored.Session) ||
		differs(request.Agent, stored.Agent) || elsewhere || request.Verify != stored.Verify ||
		differs(request.Policy, stored.Policy) || request.Model != string(stored.Model) {
		return drover.Message{}, false, reusedID("for other content")
	}
	if term := stored.OtherTerm(*sub.terms); term != "" {
		return drover.Message{}, false, reusedID("with other options (" + term + ")")
	}
	return b.view(stored), true, nil
}

func differs(asked, actual string) bool { return asked != "" && asked != actual }

func (b *batch) view(message *session.Message) drover.Message {
	state, loaded := b.table.sessions[message.Session]
	if b.turn == nil {
		return state.View(*message, b.world(state))
	}
	if !loaded && message.Open() {
		if state, _ = b.session(message.Session); !state.Busy() {
			return message.Message // It could not be read, so nothing is said of its wait.
		}
	}
	world := b.world(state)
	world.ShuttingDown, world.HostWait = b.draining(), hostWait(b.turn.Hosts, state)
	return state.View(*message, world)
}
