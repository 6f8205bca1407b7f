package engine

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

const (
	// reroutePause lets a host that is leaving get out of the way.
	reroutePause = 50 * time.Millisecond
	// mostMoves is more than a session makes in one request, so the hosts must disagree.
	mostMoves = 5
)

// A Relay carries a request to another host's [Engine.Serve], and its reply back.
type Relay interface {
	Ask(ctx context.Context, host string, request []byte) (reply []byte, err error)
}

// Elsewhere is the answer to a request that only another host can serve. Nothing
// has been changed. A [Route] takes the request there.
type Elsewhere struct{ Host string }

func (e Elsewhere) Error() string { return e.Unwrap().Error() }

// Unwrap gives the answer for a request that cannot be taken there.
func (e Elsewhere) Unwrap() error {
	return Problem(drover.ProblemConflict, "That is on host %s; use the command there.", e.Host)
}

// IsElsewhere reports whether an error is an [Elsewhere].
func IsElsewhere(err error) bool {
	_, is := errors.AsType[Elsewhere](err)
	return is
}

// A Route serves one kind of request on whichever host it belongs. The request must be
// safe to repeat. Its caller is apart from it, so that no environment leaves the machine.
type Route[In, Out any] func(ctx context.Context, caller *drover.Caller, in In) (Out, error)

// Hosts of different versions may share a fleet, so these and the inputs only gain fields.
type (
	order struct {
		Verb   string
		Sender identity.Principal
		Dir    string
		Input  json.RawMessage
	}
	reply[Out any] struct {
		Output  Out
		Problem *drover.Problem
		// Moved is set if the request belongs to yet another host, and Leaving if this one is about to go.
		Moved, Leaving bool
	}
	server func(ctx context.Context, o order) ([]byte, error)
)

// NewRoute must be called before the engine runs. serve works on this host alone.
func NewRoute[In, Out any](e *Engine, verb string, serve Route[In, Out]) Route[In, Out] {
	if e.opts.Fleet == nil {
		return serve
	}
	e.servers[verb] = func(ctx context.Context, o order) ([]byte, error) {
		var in In
		if err := json.Unmarshal(o.Input, &in); err != nil {
			return nil, err
		}
		out, err := serve(identity.With(ctx, o.Sender), &drover.Caller{Dir: o.Dir}, in)
		problem, explained := errors.AsType[*drover.Problem](err)
		if err != nil && !explained {
			return nil, err
		}
		return json.Marshal(reply[Out]{Output: out, Problem: problem, Moved: IsElsewhere(err), Leaving: explained && problem.Code == drover.ProblemShuttingDown})
	}
	return func(ctx context.Context, caller *drover.Caller, in In) (Out, error) {
		for moves := 0; ; {
			out, err := serve(ctx, caller, in)
			there, away := errors.AsType[Elsewhere](err)
			if !away {
				return out, err
			}
			switch answer, err := ask[Out](ctx, e.opts.Relay, there.Host, verb, caller, in); {
			case errors.Is(err, store.ErrHostGone), answer.Leaving:
			case answer.Moved:
				if moves++; moves > mostMoves {
					return out, Problem(drover.ProblemConflict, "This needs both host %s and another; leave out --label or --after.", there.Host)
				}
			case err != nil:
				return out, ErrStore(err)
			case answer.Problem != nil:
				return answer.Output, answer.Problem
			default:
				return answer.Output, nil
			}
			if err := sleep.For(ctx, reroutePause); err != nil {
				return out, err
			}
		}
	}
}

func ask[Out, In any](ctx context.Context, relay Relay, host, verb string, caller *drover.Caller, in In) (answer reply[Out], err error) {
	o := order{Verb: verb, Sender: identity.From(ctx)}
	if caller != nil {
		o.Dir = caller.Dir
	}
	var data []byte
	if o.Input, err = json.Marshal(in); err == nil {
		data, err = json.Marshal(o)
	}
	if err == nil {
		data, err = relay.Ask(ctx, host, data)
	}
	if err == nil {
		err = json.Unmarshal(data, &answer)
	}
	return answer, err
}

// Serve answers what another host's [Route] has sent.
func (e *Engine) Serve(ctx context.Context, request []byte) []byte {
	var o order
	var data []byte
	err := json.Unmarshal(request, &o)
	if serve := e.servers[o.Verb]; err == nil && serve != nil {
		data, err = serve(ctx, o)
	} else if err == nil {
		err = errors.New("its version of drover is too old for that")
	}
	if err != nil {
		data, _ = json.Marshal(reply[*struct{}]{ // It holds nothing that could fail.
			Problem: Problem(drover.ProblemInternal, "Host %s failed (%v); see its log.", e.Host(), err), Leaving: ctx.Err() != nil,
		})
	}
	return data
}

// OnlyOn is nil if a host is this one. Otherwise it is [Elsewhere], or says that the host is away.
func (e *Engine) OnlyOn(ctx context.Context, host string) error {
	if err := e.unlessLiveOn(ctx, host); err != nil || host == e.Host() {
		return err
	}
	return Problem(drover.ProblemConflict, "That is on host %s, which is away or retired; see `drover host list`.", host)
}

// unlessLiveOn is for a session, which any host may step while it has no live one.
func (e *Engine) unlessLiveOn(ctx context.Context, host string) error {
	if host == e.Host() || host == "" {
		return nil
	}
	hosts, err := e.hosts(ctx)
	if err == nil && !hosts.Named(host).Away {
		return Elsewhere{host}
	}
	return err
}
