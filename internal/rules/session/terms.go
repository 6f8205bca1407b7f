package session

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// A message's terms are its request without the id, the content and the caller. They are stored whole, and
// whatever sends the work again starts from them, so a new option needs no code here.

// TermsOf returns the terms of a request.
func TermsOf(request drover.Request) *drover.Request {
	request.ID, request.Prompt, request.Attachments, request.Caller = "", "", nil, nil
	return &request
}

// SentWith returns the message's terms. For an old record without Terms, it rebuilds those that it can.
func (m Message) SentWith() drover.Request {
	if m.Terms != nil {
		return *m.Terms
	}
	terms := drover.Request{
		Model: string(m.Model), Policy: m.Policy, Budget: m.Budget, Verify: m.Verify, After: m.After,
		Review: m.Review != "" && m.Origin != drover.OriginReview, Worktree: m.WantsWorktree,
		Repo: m.Wants.Repo, Ref: m.Wants.Ref, Push: m.Wants.Push, Labels: m.Wants.Labels,
	}
	if m.Deadline != nil {
		terms.Deadline = *m.Deadline
	}
	return terms
}

// TermsAgain returns the terms for sending the message's work again, with any raise of its
// budget. A deadline that has passed would end the new message at once, so that is dropped.
func (m Message) TermsAgain(now time.Time) drover.Request {
	terms := m.SentWith()
	terms.Budget = budget.Merge(terms.Budget, m.Raised)
	if !terms.Deadline.After(now) {
		terms.Deadline, terms.DeadlineAs = time.Time{}, ""
	}
	return terms
}

// room is what is left of the budgets that the work was sent with, for its review to spend.
func (s *step) room() drover.Budget {
	terms := s.Work.head().TermsAgain(s.world.Now)
	return budget.Tighter(budget.Left(terms.Budget, s.Work.Spent), budget.Left(budget.Among(s.Budget, terms.SessionBudget), s.Spent))
}

// OtherTerm compares a request that repeats the message's id with the message's own terms. It returns the
// JSON name of a term that the repeat sets differently, or "" if there is none.
func (m Message) OtherTerm(repeat drover.Request) string {
	if m.Terms == nil {
		return ""
	}
	// The caller compares these with the values that took effect, since the first request may have left
	// them out.
	repeat.Session, repeat.Agent, repeat.Dir, repeat.Policy = "", "", "", ""
	if repeat.IfBusy == drover.IfBusyQueue || repeat.IfBusy == drover.IfBusyFollowUp {
		repeat.IfBusy = "" // They are the defaults of send and of run, and one may repeat the other.
	}
	if repeat.DeadlineAs != "" && repeat.DeadlineAs == m.Terms.DeadlineAs {
		repeat.Deadline = time.Time{}
	}
	if repeat.DeadlineAs = ""; repeat.Batch.ID != "" {
		repeat.Batch.ID = m.Terms.Batch.ID // A command that is repeated with more files may name its batch otherwise.
	}
	if len(repeat.AfterTasks) > 0 {
		repeat.After, repeat.AlsoAfter = "", nil // Which of a task's messages stands for it changes with time.
	}
	asked, had := fieldsOf(*TermsOf(repeat)), fieldsOf(*m.Terms)
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		if !bytes.Equal(asked[name], had[name]) {
			return name
		}
	}
	return ""
}

func fieldsOf(terms drover.Request) (fields map[string]json.RawMessage) {
	terms.Deadline = terms.Deadline.UTC()
	data, _ := json.Marshal(terms) // It came as JSON.
	_ = json.Unmarshal(data, &fields)
	return fields
}
