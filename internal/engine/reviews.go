package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

type reviewStore interface {
	Reviews(ctx context.Context, since time.Time, ended int) ([]reviewrules.State, error)
	Review(ctx context.Context, id drover.ReviewID) (reviewrules.State, error)
	ReviewSpent(ctx context.Context, id drover.ReviewID) (budget.Spend, error)
}

// reviewTerms are what an open review holds all its sessions to.
type reviewTerms struct {
	budget drover.Budget
	spent  budget.Spend
	width  int
}

func (e *Engine) loadReviews(ctx context.Context) error {
	open, err := e.opts.Store.Reviews(ctx, time.Time{}, 0)
	for _, state := range open {
		if state.Host != e.Host() {
			continue
		}
		spent, err := e.opts.Store.ReviewSpent(ctx, state.ID)
		if err != nil {
			return err
		}
		e.table.reviews[state.ID] = reviewTerms{budget: state.Spec.Budget, spent: spent, width: state.Width()}
	}
	return err
}

// KeepReview returns once a review's state is on disk, and its terms are in force.
func (e *Engine) KeepReview(ctx context.Context, state reviewrules.State) error {
	return e.decide(ctx, func(b *batch) error {
		_, wasOpen := b.table.reviews[state.ID]
		if !wasOpen {
			spent, err := b.opts.Store.ReviewSpent(b.ctx, state.ID)
			if err != nil {
				return ErrStore(err)
			}
			b.changes.ReviewSpends[state.ID] = spent
		}
		b.keepReview(state, wasOpen)
		return nil
	})
}

func (b *batch) keepReview(state reviewrules.State, wasOpen bool) {
	b.changes.Reviews[state.ID] = state
	if wasOpen != state.Open() {
		event := drover.Event{Time: b.at, Type: drover.EventReview, Review: state.ID, Actor: state.Spec.Sender.Actor}
		if !state.Open() {
			event.Verdict, event.Text = state.Ending.Verdict, state.Ending.Detail
			b.noteEnd(state.Spec.After)
		}
		b.changes.Events = append(b.changes.Events, event)
	}
}

// A Reviewer makes the review for a message that asks for one. If the message sends work again,
// earlier is the message before it. It must then be told whether the review was opened.
type Reviewer func(ctx context.Context, request drover.Request, earlier *session.Message) (state reviewrules.State, done func(opened bool), err error)

// ReviewWith must be called before the engine runs.
func (e *Engine) ReviewWith(reviewer Reviewer) { e.reviewer = reviewer }

// planReview does nothing unless the request asks for a review. Its caller must call sub.done.
func (e *Engine) planReview(ctx context.Context, sub *submission) error {
	request := sub.request
	if !request.Review {
		return nil
	}
	state, err := e.opts.Store.SessionAlone(ctx, sub.message.Session)
	switch {
	case errors.Is(err, store.ErrNotFound):
		request.Dir, err = sub.message.Dir, nil
	case err != nil:
		err = ErrStore(err)
	case state.Need != nil:
		err = Problem(drover.ProblemConflict, "Session %s may yet go to any host, and a review must be on the same; send this once it has begun.", state.Name)
	default:
		request.Dir, request.Agent, request.Policy = state.Dir, cmp.Or(request.Agent, state.Agent), cmp.Or(request.Policy, state.Policy)
		if state.Worktree != nil {
			request.Dir = state.Worktree.From // The worktree may be yet to come, or go before the review ends.
		}
		if request.Caller == nil || len(request.Caller.Env) == 0 {
			request.Caller = &drover.Caller{Env: e.envs.get(state.Name)}
		}
		err = e.OnlyOn(ctx, state.Host)
	}
	if err == nil {
		sub.review, sub.reviewDone, err = e.reviewer(ctx, request, sub.earlier)
	}
	return err
}

// done follows the attempt to send a message, whose record is zero if that failed.
func (sub *submission) done(message drover.Message) {
	if sub.reviewDone != nil {
		sub.reviewDone(message.Review == sub.review.ID)
	}
}

// openReview opens the one that was planned for a message, if that is admitted.
func (b *batch) openReview(message *session.Message, sub *submission) {
	if sub.review.ID != "" && message.Disposition.Admitted() {
		message.Review = sub.review.ID
		b.keepReview(sub.review, false)
	}
}

// review returns the zero value if there is no such review.
func (b *batch) review(id drover.ReviewID) (drover.Review, error) {
	state, changed := b.changes.Reviews[id]
	if changed {
		return state.View(), nil
	}
	state, err := b.opts.Store.Review(b.ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return drover.Review{}, nil
	}
	return state.View(), err
}

// SendAs is Send for a session that has a role in a review.
func (e *Engine) SendAs(ctx context.Context, request drover.Request, role session.Role) (drover.Message, error) {
	return e.send(ctx, request, sending{origin: drover.OriginReview, role: role})
}

// CheckPlayer says why an agent could not take a role in a review with this
// budget. An empty name stands for the default agent, which it returns.
func (e *Engine) CheckPlayer(agent, dir string, env []string, limits drover.Budget) (string, error) {
	cfg := e.config()
	if agent == "" {
		agent = launch.DefaultAgent(cfg, dir, env)
	}
	if _, err := cfg.Agent(agent); err != nil {
		return "", Invalid(err)
	}
	if _, cause := e.opts.Adapters.Plan(cfg, agent, dir, env); cause.Kind != "" {
		return "", Problem(drover.ProblemInvalidRequest, "Agent %s cannot take part. %s", agent, rejection.Diagnosis(cause))
	}
	world := session.World{Guards: guardsOf(cfg, cfg.Agents[agent].Account)}
	world.Guards.ReviewBudget = limits
	return agent, e.enforceable(cfg, agent, session.State{}.Ledger(world, cfg.Budgets.Message, drover.Budget{}))
}

func (b *batch) reviewSpent(id drover.ReviewID) budget.Spend {
	if spent, changed := b.changes.ReviewSpends[id]; changed {
		return spent
	}
	return b.table.reviews[id].spent
}

func (b *batch) spendOnReview(id drover.ReviewID, spent budget.Spend) {
	if _, open := b.table.reviews[id]; open && !spent.IsZero() {
		b.changes.ReviewSpends[id] = b.reviewSpent(id).Plus(spent)
	}
}

// underReview adds a review's terms to the world of one of its sessions.
func (b *batch) underReview(world *session.World, id drover.ReviewID) {
	terms, open := b.table.reviews[id]
	if !open {
		return
	}
	turns := 0
	for name := range b.table.turns {
		if b.table.sessions[name].Role.Review == id {
			turns++
		}
	}
	world.Guards.ReviewBudget, world.ReviewSpent = terms.budget, b.reviewSpent(id)
	world.SlotFree = world.SlotFree && turns < terms.width
}
