package review

import (
	"context"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/session"
)

// work sends a job's message, unless an earlier daemon did, and sees it to its end.
func (d *executor) work(ctx context.Context, job reviewrules.Job) (reviewrules.Input, error) {
	message, err := d.Engine.Message(ctx, string(job.Message))
	if problem.Is(err, drover.ProblemNotFound) {
		message, err = d.send(ctx, job)
	}
	if err == nil && (message.ID != job.Message || message.Origin != drover.OriginReview) {
		return nil, fmt.Errorf("somebody else has used the id %s", job.Message)
	}
	for err == nil && (message.Open() || message.Outcome == drover.OutcomeSuperseded && message.RetriedAs != "") {
		if message.Open() {
			message, err = d.follow(ctx, job, message)
		} else { // It has moved to a fallback.
			message, err = d.Engine.Message(ctx, string(message.RetriedAs))
		}
	}
	return reviewrules.Answered{Message: job.Message, Result: message, Dir: message.Dir, Masker: d.masker(ctx)}, err
}

func (d *executor) send(ctx context.Context, job reviewrules.Job) (drover.Message, error) {
	request := drover.Request{
		ID: job.Message, Session: job.Session, Agent: job.Player.Agent, Model: job.Player.Model,
		Policy: policy.ReadOnly, Sandbox: d.Spec.Sandbox, Caller: &drover.Caller{Env: d.strangerEnv()},
	}
	purpose := forReading
	if job.Role == drover.RoleFixer {
		purpose, request.Policy = forFixing, d.Spec.Policy
	}
	tree, err := d.checkOut(ctx, purpose)
	if err != nil {
		return drover.Message{}, err
	}
	request.Dir = tree.Root
	var portion reviewrules.Portion
	if job.Role == drover.RoleReviewer && job.Opens() {
		p, err := d.diff(ctx, d.Round.Base, d.Round.Head)
		if err != nil {
			return drover.Message{}, err
		}
		if len(p.parts) != d.Round.Parts {
			return drover.Message{}, fmt.Errorf("the diff now has %d parts and had %d, so git or its attributes changed; start a new review", len(p.parts), d.Round.Parts)
		}
		portion = reviewrules.Portion{Files: p.Paths(), Diff: p.parts[job.Part-1]}
	}
	request.Prompt = d.Prompt(job, portion)
	from := engine.Source{Origin: drover.OriginReview, Shares: d.Spec.Shares, Role: session.Role{Review: d.ID, Role: job.Role, Angle: job.Angle, Repo: tree.Source().Root}}
	var message drover.Message
	err = d.Engine.Update(ctx, func(tx *engine.Tx) (err error) {
		message, _, err = tx.Send(request, from)
		return err
	})
	return message, err
}

// follow tells the review whether a message runs or waits, until its outcome.
func (d *executor) follow(ctx context.Context, job reviewrules.Job, message drover.Message) (drover.Message, error) {
	progress := reviewrules.Progress{Message: job.Message}
	for page, err := range d.Engine.Events(ctx, drover.EventQuery{Message: message.ID, Follow: true}) {
		if err != nil {
			return message, err
		}
		before := progress
		for _, event := range page {
			switch {
			case event.Type == drover.EventOutcome && event.Attempt == "":
				return d.Engine.Message(ctx, string(message.ID))
			case event.Type == drover.EventAdmission:
				progress.Waiting = event.Disposition == drover.DispositionQueued
			case event.Type == drover.EventHandover:
				progress.Waiting = false
			case event.Type == drover.EventWaiting:
				progress.Waiting = true
				if event.Failure != nil && event.Failure.Class != drover.FailureUsageLimit {
					progress.Failures++
				}
			}
		}
		if progress != before {
			d.report(ctx, progress)
		}
	}
	return message, ctx.Err()
}
