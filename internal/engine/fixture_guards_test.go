package engine_test

import (
	"encoding/json"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/audit/trail"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// fillGuardsAndReviews leaves a token, a halt, an approval and a review.
func fillGuardsAndReviews(r *rig) {
	atRoot := func(q *drover.Request) { q.Caller.Dir = "/" }
	r.addToken(drover.Token{ID: "t", Holder: "ci", Grants: []drover.Grant{{Scope: drover.ScopeRead}}, ExpiresAt: time.Now().UTC()})

	r.send("halted", "over-budget", atRoot, withBudget(drover.Budget{CostMicroUSD: 5, PerTool: map[string]int64{"bash": 9}}))
	<-r.askToRun("halted", "git push --force")
	r.emit("halted", agent.Spent{CostMicroUSD: 6})
	r.haltedBy("over-budget", drover.StopBudgetExceeded)

	r.send("asking", "needs-approval", atRoot, underPolicy("ask"))
	r.askToRun("asking", "npm publish")

	now := time.Now().UTC()
	state := reviewrules.New("review-x", reviewrules.Spec{Dir: "/", Fix: true, Rounds: 4, Angles: []string{"correctness"}}, reviewrules.Target{Kind: reviewrules.Branch}, now)
	state = reviewrules.Step(state, reviewrules.Surveyed{Head: "abc", Base: "def", Parts: 1}, now)
	for _, answer := range []string{
		`{"verdict":"findings_present","findings":[{"severity":"high","summary":"s","file":"a.go","line":1}]}`,
		`{"dispositions":[{"index":0,"disposition":"act","rationale":"r"}]}`,
	} {
		state = reviewrules.Step(state, reviewrules.Answered{
			Message: state.Due()[0].(reviewrules.Work).Message, Result: drover.Message{Outcome: drover.OutcomeCompleted, Text: answer},
		}, now)
	}
	r.settle(r.Update(r.Context(), func(tx *engine.Tx) error {
		tx.Changes().Reviews[state.ID] = reviewrules.Step(state, reviewrules.Reread{Head: "abc"}, now)
		return nil
	}))
}

type guardsAndReviews struct {
	Approvals []drover.Approval    `json:"approvals"`
	Tokens    []drover.Token       `json:"tokens"`
	Reviews   []drover.Review      `json:"reviews"`
	Due       [][]reviewrules.Duty `json:"due"`
	Trail     []json.RawMessage    `json:"trail"`
}

func (r *rig) guardsAndReviews() (content guardsAndReviews) {
	var err error
	content.Tokens, err = r.tokens().List(r.Context())
	r.settle(err)
	reviews, err := r.store.Reviews(r.Context(), time.Time{}, 1)
	r.settle(err)
	for _, state := range reviews {
		content.Reviews, content.Due = append(content.Reviews, state.View()), append(content.Due, state.Due())
	}
	content.Approvals = r.pending()
	for page, err := range (&trail.Service{Store: r.store.Store}).Lines(r.Context(), "done", 0) {
		r.settle(err)
		for _, line := range page {
			content.Trail = append(content.Trail, json.RawMessage(line))
		}
	}
	return content
}

func (r *rig) guardedWorkCarriesOn() {
	_, err := r.Resume(r.Context(), "halted", nil, drover.Raise{Budget: drover.Budget{CostMicroUSD: 6}})
	assert.Equal(r, drover.ProblemInvalidRequest, problemCode(err))
	_, err = r.Resume(r.Context(), "halted", nil, drover.Raise{Budget: drover.Budget{CostMicroUSD: 7}})
	r.settle(err)
	r.answer("halted")

	_, err = r.Answer(r.Context(), string(r.pending()[0].ID), true, "")
	r.settle(err)
	assert.Equal(r, true, (<-r.askToRun("asking", "npm publish")).Allow)
}
