package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
)

type (
	// CallerBody is the optional body of a command that may start an agent.
	CallerBody struct {
		Caller *drover.Caller `json:"caller,omitempty"`
	}

	// RetryBody is the optional body of a retry.
	RetryBody struct {
		CallerBody
		Agent string `json:"agent,omitempty" doc:"Move the session to this agent, even if the message still waits"`
	}

	messageInput struct {
		ID string `path:"id" doc:"A message's id, or a unique prefix of it"`
	}
	nameInput struct {
		Name string `path:"name"`
	}
)

func (b *CallerBody) caller(ctx context.Context) *drover.Caller {
	if b == nil {
		return nil
	}
	return trusted(ctx, b.Caller)
}

// trusted drops the environment of anyone but the owner.
func trusted(ctx context.Context, caller *drover.Caller) *drover.Caller {
	if caller == nil || identity.From(ctx).Actor == drover.ActorOwner {
		return caller
	}
	return &drover.Caller{Dir: caller.Dir}
}

func (s *server) addMessageRoutes() {
	type sendInput struct {
		Wait bool `query:"wait" doc:"Return at the outcome"`
		Body drover.Request
	}
	route(s, "send", "POST /v1/messages", "Send a message", overBodySession(drover.ScopeSend),
		func(ctx context.Context, in *sendInput) (drover.Message, error) {
			in.Body.Caller = trusted(ctx, in.Body.Caller)
			message, err := s.Engine.Send(ctx, in.Body)
			if err != nil || !in.Wait || !message.Open() {
				return message, err
			}
			ended, err := leased(ctx, s, s.Engine.Wait, string(message.ID))
			if _, rejected := errors.AsType[identity.Rejection](err); rejected {
				err = fmt.Errorf("Message %s was admitted, but the wait for it is over. %w", message.ID, err) //nolint:staticcheck // It is a problem's sentence.
			}
			return ended, err
		})

	type readInput struct {
		ID   string `path:"id" doc:"A message's id, or a unique prefix of it"`
		Wait bool   `query:"wait" doc:"Return at the outcome, following any retry"`
	}
	route(s, "get-message", "GET /v1/messages/{id}", "Read a message", overPathID(drover.ScopeRead, s.Engine.FindMessage),
		func(ctx context.Context, in *readInput) (drover.Message, error) {
			if in.Wait {
				return leased(ctx, s, s.Engine.Wait, in.ID)
			}
			return s.Engine.Message(ctx, in.ID)
		})

	route(s, "cancel", "POST /v1/messages/{id}/cancel", "Withdraw a message or stop its turn", overPathID(drover.ScopeSend, s.Engine.FindMessage),
		func(ctx context.Context, in *messageInput) (drover.Message, error) {
			return s.Engine.Cancel(ctx, in.ID)
		})

	type retryInput struct {
		ID   string `path:"id" doc:"A message's id, or a unique prefix of it"`
		Body *RetryBody
	}
	route(s, "retry", "POST /v1/messages/{id}/retry", "Send a message again under a new id", overPathID(drover.ScopeSend, s.Engine.FindMessage),
		func(ctx context.Context, in *retryInput) (drover.Message, error) {
			body := cmp.Or(in.Body, &RetryBody{})
			return s.Engine.Retry(ctx, in.ID, body.Agent, body.caller(ctx))
		})
}

func (s *server) addSessionRoutes() {
	type statusInput struct {
		All bool `query:"all" doc:"List every session, not only the latest of those that are done"`
	}
	route(s, "get-status", "GET /v1/status", "List sessions, holds and the settings for continues", overAny(drover.ScopeRead),
		func(ctx context.Context, in *statusInput) (drover.Status, error) {
			return s.status(ctx, in.All)
		})

	route(s, "get-session", "GET /v1/sessions/{name}", "Read a session with its latest messages", overPathSession(drover.ScopeRead),
		func(ctx context.Context, in *nameInput) (drover.Session, error) {
			session, err := s.Engine.Session(ctx, in.Name)
			if err != nil {
				return session, err
			}
			tasks, err := s.Tasks.Of(ctx, session)
			if len(tasks) > 0 {
				session.Task = &tasks[0]
			}
			return session, err
		})

	route(s, "stop", "POST /v1/sessions/{name}/stop", "Withdraw a session's queue and end its turn", overPathSession(drover.ScopeSend),
		func(ctx context.Context, in *nameInput) (drover.Session, error) {
			return s.Engine.Stop(ctx, in.Name)
		})

	route(s, "close", "POST /v1/sessions/{name}/close", "Stop a session for good", overPathSession(drover.ScopeSend),
		func(ctx context.Context, in *nameInput) (drover.Session, error) {
			return s.Engine.Close(ctx, in.Name)
		})

	route(s, "resume-account", "POST /v1/accounts/{name}/resume", "Let one turn of a held account try now", overDaemon(drover.ScopeAdmin),
		func(ctx context.Context, in *nameInput) (drover.Status, error) {
			if err := s.Engine.ResumeAccount(ctx, in.Name); err != nil {
				return drover.Status{}, err
			}
			return s.Engine.Status(ctx, false, identity.Reach{All: true})
		})

	route(s, "set-continue", "PATCH /v1/continue", "Change the settings for continues", overDaemon(drover.ScopeAdmin),
		func(ctx context.Context, in *struct{ Body drover.ContinueChange }) (drover.ContinueSettings, error) {
			return s.Engine.SetContinue(ctx, in.Body)
		})
}

func (s *server) addDaemonRoutes() {
	route(s, "get-daemon", "GET /v1/daemon", "Describe the daemon", overAny(drover.ScopeRead),
		func(context.Context, *struct{}) (drover.Daemon, error) { return s.Daemon(), nil })

	type stopInput struct {
		GraceMs int64 `query:"graceMs" minimum:"0" maximum:"86400000" doc:"How long running tool calls may take to finish"`
	}
	route(s, "stop-daemon", "POST /v1/daemon/stop", "Begin an orderly shutdown", overDaemon(drover.ScopeAdmin),
		func(ctx context.Context, in *stopInput) (drover.Daemon, error) {
			if in.GraceMs > 0 {
				if err := s.Engine.Drain(ctx, time.Duration(in.GraceMs)*time.Millisecond); err != nil {
					return drover.Daemon{}, err
				}
			}
			defer s.Stop()
			return s.Daemon(), nil
		})
}
