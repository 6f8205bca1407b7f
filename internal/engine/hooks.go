package engine

import (
	"context"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// Hooks are how a feature takes part in the engine's work. Any of them may be nil. Those that
// get a [Tx] run on the loop, and may not use its Send, Check or Resume.
type Hooks struct {
	// Start runs in the engine's first transaction, before any session goes on.
	Start func(tx *Tx) error
	// BeforeCommit runs at the end of every transaction, and may add to it. An error fails the
	// transaction for all who share it.
	BeforeCommit func(tx *Tx) error
	// AfterCommit runs on the loop once a transaction is on disk. It must not wait.
	AfterCommit func(changes *store.Changes)
	// Terms runs off the loop for each new message of a person or a schedule, before that is given a session.
	Terms func(ctx context.Context, terms *Terms) error
	// Prepare runs off the loop for each message that is about to be sent, and may refuse it.
	Prepare func(ctx context.Context, draft Draft) (*Companion, error)
	// Predecessor may change view, which is what the followers of a message see of it. While
	// the view has no outcome, they go on waiting.
	Predecessor func(tx *Tx, follower drover.Request, message *session.Message, view *drover.Message) error
	// Environment returns more variables for a session's agent, its set-up and its check.
	Environment func(ctx context.Context, state session.State) []string
	// CheckFailed may find out whether a check that has failed passes without the session's work.
	CheckFailed func(ctx context.Context, state session.State, command string) *drover.BaseCheck
	// Launch may change how a session's agent is started.
	Launch func(state session.State, launch *agent.Launch)
}

// Extend adds a feature's hooks, which run after those that were added earlier. It must be
// called before [Engine.Run].
func (e *Engine) Extend(hooks Hooks) { e.hooks = append(e.hooks, hooks) }

// Terms are a request in which a feature may fill in what its sender left out.
type Terms struct {
	Request drover.Request
	// TaskBudget is for a task that the request opens, and Warning is for its sender.
	TaskBudget drover.Budget
	Warning    string

	// These are only for reading. Before is the worktree of the work that the request comes after, if there is one.
	Config config.Config
	Env    []string
	Before *drover.Worktree
	Head   Head
	// Opens is set if the request's session does not exist yet, and InWorktree if it does and has a worktree.
	Opens, InWorktree bool
}

// fillIn lets the features add to a request.
func (e *Engine) fillIn(ctx context.Context, terms *Terms, origin drover.Origin) error {
	for _, hooks := range e.hooks {
		if hooks.Terms != nil && (origin == drover.OriginPerson || origin == drover.OriginSchedule) {
			if err := hooks.Terms(ctx, terms); err != nil {
				return err
			}
		}
	}
	return nil
}

// A Draft is a message that has been given a session, and is not admitted yet.
type Draft struct {
	Request drover.Request
	// Session may not exist yet. Dir is then the folder that it would be opened from.
	Session, Dir string
	// InWorktree is set if the session exists and has a worktree.
	InWorktree bool
	// Env is the environment that the session keeps, if it has one.
	Env []string
	// Earlier is the message whose work this one sends again, if any.
	Earlier *session.Message
}

// A Companion is something that a feature commits together with a message.
type Companion struct {
	// Admit runs in the transaction that admits the message, and may add to its record.
	Admit func(tx *Tx, message *session.Message) error
	// Done runs off the loop afterwards, whatever has become of the message.
	Done func(admitted bool)
}

// askFeatures collects a submission's companions. Its caller must call sub.done, unless it fails.
func (e *Engine) askFeatures(ctx context.Context, sub *submission) error {
	name := sub.message.Session
	for _, hooks := range e.hooks {
		if hooks.Prepare == nil {
			continue
		}
		companion, err := hooks.Prepare(ctx, Draft{Request: sub.request, Session: name, Dir: sub.message.Dir, Env: e.envs.Get(name), Earlier: sub.earlier, InWorktree: sub.inWorktree})
		if err != nil {
			sub.done(err)
			return err
		} else if companion != nil {
			sub.companions = append(sub.companions, companion)
		}
	}
	return nil
}

func (b *batch) admitCompanions(sub *submission, message *session.Message) {
	if sub.admitted = message.Disposition.Admitted(); sub.admitted {
		for _, companion := range sub.companions {
			if companion.Admit != nil {
				b.fail(companion.Admit(&Tx{b: b}, message))
			}
		}
	}
}

// done tells the companions how the transaction ended, once.
func (sub *submission) done(err error) {
	for _, companion := range sub.companions {
		companion.Done(err == nil && sub.admitted)
	}
	sub.companions = nil
}

func (b *batch) startFeatures() {
	for _, hooks := range b.hooks {
		if hooks.Start != nil {
			b.fail(hooks.Start(&Tx{b: b}))
		}
	}
}

// beforeCommit lets the sessions react to each feature, so that the next one sees that too.
func (b *batch) beforeCommit() {
	for _, hooks := range b.hooks {
		if hooks.BeforeCommit != nil {
			b.fail(hooks.BeforeCommit(&Tx{b: b}))
			b.offerSlots()
		}
	}
	b.keepPastEnvs(b.changes.Events)
}
