package problem

import (
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// Session is the answer to a request whose session could not be read.
func Session(name string, err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return New(drover.ProblemNotFound, "There is no session %q; `drover status --all` lists them.", name)
	}
	return Store(err)
}

// WithJoining checks a request against the session that it names. role is the sender's, and
// moves is set if the request gives the session to another agent.
func WithJoining(state session.State, request drover.Request, role session.Role, moves bool) error {
	switch name := state.Name; {
	case state.Role.Review != role.Review || state.Role.Role != role.Role || state.Role.Angle != role.Angle:
		return conflict("Session %s is not free to use, since a review names its own; use another session, or resume the review.", name)
	case request.Agent != "" && request.Agent != state.Agent && !moves:
		return conflict("Session %s belongs to agent %s, not %q; leave the agent out, or use another session.", name, state.Agent, request.Agent)
	case request.Delegate != 0 && request.Delegate != state.Delegation.Limit:
		return conflict("Only a new task can be allowed subtasks, and %s exists; leave out --delegate or -s.", name)
	case request.Worktree && state.Worktree == nil:
		return conflict("Session %s works in %s, and only a new session can get a worktree; leave out --worktree or -s.", name, state.Dir)
	case request.Push && state.Worktree == nil:
		return conflict("Session %s works in %s, and has no branch of its own to push; leave out --push, or use a new session with --worktree.", name, state.Dir)
	case request.Repo != "" && (state.Worktree == nil || request.Repo != state.Worktree.Repo),
		request.Ref != "" && request.Ref != state.Worktree.Ref:
		return conflict("Session %s works in %s, and was not opened with that --repo and --ref; leave them out, or use another session.", name, state.Dir)
	case request.Dir != "" && !state.IsAt(request.Dir):
		return conflict("Session %s works in %s, not %s; leave the folder out, or use another session.", name, state.Dir, request.Dir)
	}
	return nil
}

// Closed is for work that is sent to a closed session.
func Closed(name string) error {
	return conflict("Session %s is closed for good; send the work to a new session.", name)
}

// NameTaken is for a new session whose name another has.
func NameTaken(name string) error {
	return conflict("There is a session %s already; give the conversation another name.", name)
}
