package engine

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

const (
	// reroutePause lets a host that is leaving get out of the way.
	reroutePause = 50 * time.Millisecond
	// mostMoves bounds how often a request is passed on. Beyond it, the hosts must disagree about where the
	// request belongs.
	mostMoves = 5
)

// A Relay carries a request to another host's [Fleet.Serve], and its reply back.
type Relay interface {
	Ask(ctx context.Context, host string, request []byte) (reply []byte, err error)
}

// Elsewhere is the answer to a request that only another host can serve. Nothing
// has been changed. A [Route] takes the request there.
type Elsewhere struct{ Host string }

func (e Elsewhere) Error() string { return e.Unwrap().Error() }

// Unwrap gives the answer for a request that cannot be taken there.
func (e Elsewhere) Unwrap() error { return problem.OnHost(e.Host) }

// IsElsewhere reports whether an error is an [Elsewhere].
func IsElsewhere(err error) bool {
	_, is := errors.AsType[Elsewhere](err)
	return is
}

// A Route serves one kind of request on the host that it belongs to. The request must be safe to repeat.
// The caller is a separate argument, so that its environment never leaves the machine.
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
	e.servers[verb] = func(ctx context.Context, o order) ([]byte, error) {
		var in In
		if err := json.Unmarshal(o.Input, &in); err != nil {
			return nil, err
		}
		out, err := serve(identity.With(ctx, o.Sender), &drover.Caller{Dir: o.Dir}, in)
		worded, explained := errors.AsType[*drover.Problem](err)
		if err != nil && !explained {
			return nil, err
		}
		return json.Marshal(reply[Out]{Output: out, Problem: worded, Moved: IsElsewhere(err), Leaving: problem.Is(err, drover.ProblemShuttingDown)})
	}
	return func(ctx context.Context, caller *drover.Caller, in In) (Out, error) {
		for moves := 0; ; {
			out, err := serve(ctx, caller, in)
			there, away := errors.AsType[Elsewhere](err)
			if !away {
				return out, err
			}
			switch answer, err := ask[Out](ctx, e.Cluster, there.Host, verb, caller, in); {
			case errors.Is(err, store.ErrHostGone), answer.Leaving:
			case answer.Moved:
				if moves++; moves > mostMoves {
					return out, problem.TwoHosts(there.Host)
				}
			case err != nil:
				return out, problem.Store(err)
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

func ask[Out, In any](ctx context.Context, cluster Cluster, host, verb string, caller *drover.Caller, in In) (answer reply[Out], err error) {
	o := order{Verb: verb, Sender: identity.From(ctx)}
	if caller != nil {
		o.Dir = caller.Dir
	}
	var data []byte
	if o.Input, err = json.Marshal(in); err == nil {
		data, err = json.Marshal(o)
	}
	if err == nil {
		data, err = cluster.ask(ctx, host, data)
	}
	if err == nil {
		err = json.Unmarshal(data, &answer)
	}
	return answer, err
}

// Serve answers what another host's [Route] has sent.
func (f *Fleet) Serve(ctx context.Context, request []byte) []byte {
	var o order
	var data []byte
	err := json.Unmarshal(request, &o)
	if serve := f.e.servers[o.Verb]; err == nil && serve != nil {
		data, err = serve(ctx, o)
	} else if err == nil {
		err = errors.New("its version of drover is too old for that")
	}
	if err != nil {
		data, _ = json.Marshal(reply[*struct{}]{ // It holds nothing that could fail.
			Problem: problem.HostFailed(f.Host(), err), Leaving: ctx.Err() != nil,
		})
	}
	return data
}

// OnlyOn implements [Cluster].
func (f *Fleet) OnlyOn(ctx context.Context, host string) error {
	if err := f.e.unlessLiveOn(ctx, host); err != nil || host == f.Host() {
		return err
	}
	return problem.HostAway(host)
}

// unlessLiveOn returns [Elsewhere] if a session's host is another live host. Any host may step a session
// that has no live one.
func (e *Engine) unlessLiveOn(ctx context.Context, host string) error {
	if host == e.table.host || host == "" {
		return nil
	}
	hosts, err := e.Cluster.hosts(ctx, host)
	if err == nil && !hosts.Named(host).Away {
		return Elsewhere{host}
	}
	return err
}
