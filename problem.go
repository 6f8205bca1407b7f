package drover

import "errors"

// ErrNoDaemon is wrapped by a [Client]'s error when it cannot reach a daemon.
var ErrNoDaemon = errors.New("the drover daemon is not running")

// A Problem is an error from the daemon, in the form of RFC 9457.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	// Detail is one sentence that names the cause and the next step.
	Detail string      `json:"detail"`
	Code   ProblemCode `json:"code"`
	// Unknown names the parts of the request that the daemon has never heard of, separated by
	// spaces, such as "body.worktree query.all". It is "path" for a route that it lacks.
	Unknown string `json:"unknown,omitempty"`
	// Message is set when admission gave the disposition error.
	Message *Message `json:"message,omitempty"`
}

func (p *Problem) Error() string { return p.Detail }

// ProblemCode is the kind of a [Problem], for programs.
type ProblemCode string

// The kinds of problem.
const (
	ProblemInvalidRequest   ProblemCode = "invalid_request"
	ProblemInvalidConfig    ProblemCode = "invalid_config"
	ProblemTooLarge         ProblemCode = "too_large"
	ProblemUnauthenticated  ProblemCode = "unauthenticated"
	ProblemForbidden        ProblemCode = "forbidden"
	ProblemNotFound         ProblemCode = "not_found"
	ProblemConflict         ProblemCode = "conflict"
	ProblemStoreUnavailable ProblemCode = "store_unavailable"
	ProblemShuttingDown     ProblemCode = "shutting_down"
	ProblemInternal         ProblemCode = "internal"
)
