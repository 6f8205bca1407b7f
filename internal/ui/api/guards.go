package api

import (
	"cmp"
	"context"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
)

type (
	// ResumeBody is the optional body of a resume.
	ResumeBody struct {
		CallerBody
		drover.Raise
	}
	// AnswerBody is the optional body of an answer to an approval.
	AnswerBody struct {
		Note string `json:"note,omitempty" doc:"The answer to a question, or the reason for a denial"`
	}
)

func (s *server) addGuardRoutes() {
	type resumeInput struct {
		Name string `path:"name"`
		Body *ResumeBody
	}
	route(s, "resume", "POST /v1/sessions/{name}/resume", "Lift a pause or a halt, raise a budget, and try now", overPathSession(drover.ScopeApprove),
		func(ctx context.Context, in *resumeInput) (drover.Session, error) {
			body := cmp.Or(in.Body, &ResumeBody{})
			return s.Engine.Resume(ctx, in.Name, body.caller(ctx), body.Raise)
		})

	route(s, "list-approvals", "GET /v1/approvals", "List the approvals that wait for an answer", overAny(drover.ScopeRead),
		func(ctx context.Context, _ *struct{}) ([]drover.Approval, error) {
			return s.Engine.Approvals(ctx, readable(ctx))
		})

	type approvalInput struct {
		ID string `path:"id" doc:"An approval's id, or a unique prefix of it"`
	}
	route(s, "get-approval", "GET /v1/approvals/{id}", "Read an approval", overPathID(drover.ScopeRead, s.findApproval),
		func(ctx context.Context, in *approvalInput) (drover.Approval, error) {
			return s.Engine.Approval(ctx, in.ID, readable(ctx))
		})

	type answerInput struct {
		ID   string `path:"id" doc:"An approval's id, or a unique prefix of it"`
		Body *AnswerBody
	}
	answer := func(approve bool) func(context.Context, *answerInput) (drover.Approval, error) {
		return func(ctx context.Context, in *answerInput) (drover.Approval, error) {
			return s.Engine.Answer(ctx, in.ID, approve, cmp.Or(in.Body, &AnswerBody{}).Note)
		}
	}
	mayAnswer := overPathID(drover.ScopeApprove, s.findApproval)
	route(s, "approve", "POST /v1/approvals/{id}/approve", "Let a call run once, or answer a question", mayAnswer, answer(true))
	route(s, "deny", "POST /v1/approvals/{id}/deny", "Deny a call, or leave a question to the agent", mayAnswer, answer(false))
}

func (s *server) findApproval(ctx context.Context, ref string, within identity.Reach) (id, session string, err error) {
	approval, err := s.Engine.Approval(ctx, ref, within)
	return string(approval.ID), approval.Session, err
}
