package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/confine"
)

// sandbox confines work that asked for a mechanism, or with "" for the config's.
func (e *Engine) sandbox(asked drover.Sandbox) confine.Sandbox {
	return confine.New(e.opts.Home, e.config(), asked)
}

// workplace is where a session's agent and its checks may write.
func workplace(state session.State) confine.Place {
	if tree := state.Worktree; tree != nil {
		return confine.Place{Dir: tree.Path, From: tree.From}
	}
	return confine.Place{Dir: state.Dir, From: state.Role.Repo}
}

// CheckSandbox says why the caller cannot have a review confined by a mechanism.
func (e *Engine) CheckSandbox(ctx context.Context, asked drover.Sandbox) error {
	if caller := identity.From(ctx); caller.Token != "" && !caller.Reach(drover.ScopeApprove).All && loosensSandbox(asked, e.config()) {
		return errLoosensSandbox()
	}
	return cmp.Or(CheckMechanism(asked), e.tryMechanism(asked))
}

// CheckMechanism refuses a name that is none.
func CheckMechanism(asked drover.Sandbox) error {
	if asked == "" || slices.Contains(config.Mechanisms(), asked) {
		return nil
	}
	return Problem(drover.ProblemInvalidRequest, "%.40q is not a sandbox; use auto, namespaces, landlock, seatbelt or none.", asked)
}

// tryMechanism starts a process the first time, so it must not run on the loop.
func (e *Engine) tryMechanism(asked drover.Sandbox) error {
	_, err := e.sandbox(asked).Mechanism()
	return Invalid(err)
}

// checkSandbox refuses a message that asks for more than its sender may, or whose
// folder no sandbox could protect.
func (b *batch) checkSandbox(state session.State, sub *submission) error {
	asked := sub.request.Sandbox
	// A retry or a review only repeats what was allowed once.
	if sub.token.ID != "" && !sub.approves.Covers(state.Name) && sub.origin == drover.OriginPerson && loosensSandbox(asked, b.cfg) {
		return errLoosensSandbox()
	}
	if state.Worktree != nil {
		return nil
	}
	return Invalid(sub.folderFault)
}

// loosensSandbox takes any other mechanism for a weaker one, unless the config has none.
func loosensSandbox(asked drover.Sandbox, cfg config.Config) bool {
	return asked != "" && asked != cfg.Sandbox.Mechanism && cfg.Sandbox.Mechanism != drover.SandboxNone
}

func errLoosensSandbox() error {
	return Problem(drover.ProblemForbidden, "Choosing another sandbox needs the scope approve too; send without it.")
}

// A hinter journals what a sandbox has stopped, each sentence once in a turn.
type hinter struct {
	confine.Confined
	told sync.Map
}

func (h *hinter) isNew(sentence string) bool {
	_, told := h.told.LoadOrStore(sentence, nil)
	return sentence != "" && !told
}

// watchRefusals journals the hosts that the agent is refused, also between turns.
func (r *runner) watchRefusals(ctx context.Context) {
	r.hints.OnRefusal(func(sentence string) {
		if !r.hints.isNew(sentence) {
			return
		}
		r.log.Info("the sandbox refused a connection", "detail", sentence)
		_ = r.engine.report(ctx, func(b *batch) error { // It fails only once the agent or the engine has ended.
			if state, live := b.table.sessions[r.session]; live {
				b.step(state, session.Noticed{Text: sentence})
			}
			return nil
		})
	})
}

// hintAt names the key that would open what a tool's output complains of.
func (r *runner) hintAt(output string) {
	if hint := r.hints.Hint(output); r.hints.isNew(hint) {
		r.notice(hint)
	}
}
