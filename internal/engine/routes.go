package engine

import (
	"context"

	"github.com/drover-sh/drover"
)

// routes have every request of the engine's own that changes a session.
type routes struct {
	send        Route[sendOrder, drover.Message]
	retry       Route[retryOrder, drover.Message]
	cancel      Route[string, drover.Message]
	stop, close Route[string, drover.Session]
	resume      Route[resumeOrder, drover.Session]
	answer      Route[answerOrder, drover.Approval]
	look        Route[string, struct{}]
}

type (
	sendOrder struct {
		Request drover.Request
		// fresh is set for the first try of a message whose id drover has just made.
		fresh *bool
	}
	retryOrder  struct{ Ref, Agent string }
	resumeOrder struct {
		Session string
		Raise   drover.Raise
	}
	answerOrder struct {
		Ref, Note string
		Approve   bool
	}
)

func (e *Engine) newRoutes() routes {
	return routes{
		send:   NewRoute(e, "send", e.sendHere),
		retry:  NewRoute(e, "retry", e.retryHere),
		cancel: NewRoute(e, "cancel", WithoutCaller(e.cancelHere)),
		stop:   NewRoute(e, "stop", WithoutCaller(e.stopHere)),
		close:  NewRoute(e, "close", WithoutCaller(e.closeHere)),
		resume: NewRoute(e, "resume", e.resumeHere),
		answer: NewRoute(e, "answer", WithoutCaller(e.answerHere)),
		look:   NewRoute(e, "look", WithoutCaller(e.lookHere)),
	}
}

// WithoutCaller makes a [Route] of a function that needs no caller, since it starts no agent.
func WithoutCaller[In, Out any](serve func(context.Context, In) (Out, error)) Route[In, Out] {
	return func(ctx context.Context, _ *drover.Caller, in In) (Out, error) { return serve(ctx, in) }
}
