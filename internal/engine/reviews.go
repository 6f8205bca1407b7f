package engine

import (
	"context"
	"errors"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/launch"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/review"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

type reviewStore interface {
	Reviews(ctx context.Context, since time.Time, ended int) ([]review.State, error)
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
func (e *Engine) KeepReview(ctx context.Context, state review.State) error {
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

func (b *batch) keepReview(state review.State, wasOpen bool) {
	b.changes.Reviews[state.ID] = state
	if wasOpen != state.Open() {
		event := drover.Event{Time: b.at, Type: drover.EventReview, Review: state.ID, Actor: state.Spec.Sender.Actor}
		if !state.Open() {
			event.Verdict, event.Text = state.Ending.Verdict, state.Ending.Detail
		}
		b.changes.Events = append(b.changes.Events, event)
	}
}

// CheckReviewable says why this host could not review the work of a message that is yet to be sent.
func (e *Engine) CheckReviewable(ctx context.Context, request drover.Request) error {
	if err := checkRepo(request); err != nil {
		return err
	}
	state, err := e.opts.Store.SessionAlone(ctx, request.Session)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return e.withLabels(ctx, request.Labels, request.Agent)
	case err != nil:
		return ErrStore(err)
	case state.Need != nil:
		return Problem(drover.ProblemConflict, "Session %s may yet go to any host, and a review must be on the same; send this once it has begun.", state.Name)
	}
	return e.OnlyOn(ctx, state.Host)
}

// SendReviewed is Send, and opens a review of the message's work in the same
// commit. The returned message names it only if it did.
func (e *Engine) SendReviewed(ctx context.Context, request drover.Request, state review.State) (drover.Message, error) {
	return e.send(ctx, request, sending{origin: drover.OriginPerson, along: func(b *batch, message *session.Message) { b.openReviewOf(message, state) }})
}

func (b *batch) openReviewOf(message *session.Message, state review.State) {
	if message.Disposition.Admitted() {
		message.Review = state.ID
		b.keepReview(state, false)
	}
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
