package cli

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover"
)

func completed() drover.Message {
	return drover.Message{ID: "m1", Disposition: drover.DispositionRun, Outcome: drover.OutcomeCompleted, Text: "the answer", Review: "review-k3q7"}
}

func TestCommandsTakeAReview(t *testing.T) {
	open := reviewWith("", "first")
	open.Workers = []drover.Worker{{Round: 1, Angle: "tests", Agent: "codex", State: "running", Session: "its-session"}}
	d := newStandIn(t, answers{reviewRoute: {open}, stopRoute: {reviewWith("stopped")}, resumeRoute: {open}})
	for command, want := range map[string]string{
		"show": "running · round 1", "status": "its-session", "log": "first\n", "stop": "stopped", "cancel": "stopped", "resume --max-tokens 5": "drover wait review-k3q7",
	} {
		stdout, _ := d.exits(0, command+" review-k3q7")
		hasInOrder(t, stdout, want)
	}
	hasInOrder(t, d.body(resumeRoute), `"budget":{"tokens":5}`)
	d.exits(2, "resume review-k3q7 --budget-for session --max-cost 1")
}

func TestLogFollowsAReviewToItsVerdict(t *testing.T) {
	d := newStandIn(t, answers{reviewRoute: {reviewWith("", "first"), reviewWith("clean", "first", "second")}})
	stdout, _ := d.exits(0, "log -f --json review-k3q7")
	if lines := strings.Fields(stdout); len(lines) != 2 || decode[drover.ReviewStep](t, lines[1]).Text != "second" {
		t.Errorf("got %s", stdout)
	}
}

func TestOtherWorkMayBeNamedLikeAReview(t *testing.T) {
	forbidden := drover.Problem{Status: 403, Code: drover.ProblemForbidden, Detail: "Not with this token."}
	d := newStandIn(t, answers{
		"POST /v1/sessions/review-login/stop": {drover.Session{Name: "review-login"}},
		"GET /v1/reviews/review-m1":           {forbidden},
		"GET /v1/messages/review-m1":          {completed()},
		"GET /v1/reviews/review-hidden":       {forbidden},
	})
	for line, want := range map[string]string{"stop review-login": "Stopped review-login.", "show review-m1": "the answer", "wait review-m1": "the answer"} {
		stdout, _ := d.exits(0, line)
		hasInOrder(t, stdout, want)
	}
	for line, want := range map[string]string{
		"show review-hidden": "Not with this token.", "wait review-typo": "No review or other work", "show review-m1 --format sarif": "is a message",
	} {
		_, stderr := d.exits(2, line)
		hasInOrder(t, stderr, want)
	}
}

func TestWaitMixesMessagesAndReviews(t *testing.T) {
	d := newStandIn(t, answers{"GET /v1/messages/m1": {completed()}, reviewRoute: {reviewWith("halted")}})
	stdout, _ := d.exits(4, "wait review-k3q7 m1")
	hasInOrder(t, stdout, "halted", "the answer")
	stdout, _ = d.exits(4, "wait m1 review-k3q7 --json")
	if both := decode[[]struct{ ID string }](t, stdout); len(both) != 2 || both[0].ID != "m1" || both[1].ID != "review-k3q7" {
		t.Errorf("got %s", stdout)
	}
}

func TestStatusListsFirstWhatNeedsAPerson(t *testing.T) {
	asking := drover.Review{ID: "review-asking", Workers: []drover.Worker{{Role: "fixer", Wait: &drover.Wait{Cause: "approval", Remedy: "drover approve a1"}}}}
	clean, sessions := drover.Review{ID: "review-clean", Verdict: "clean"}, []drover.Session{{Name: "busy", State: drover.SessionRunning}}
	d := newStandIn(t, answers{"GET /v1/status": {
		drover.Status{Sessions: sessions, Reviews: []drover.Review{clean, {ID: "review-open"}, {ID: "review-none", Verdict: "no_verdict", Detail: "It said nothing."}, asking}},
		drover.Status{Sessions: sessions, Reviews: []drover.Review{clean}},
	}})
	stdout, _ := d.exits(0, "status")
	hasInOrder(t, stdout, "review-asking", "drover approve a1", "review-none", "It said nothing.", "review-open", "review-clean", "busy")
	stdout, _ = d.exits(0, "status")
	hasInOrder(t, stdout, "busy", "review-clean")
	stdout, _ = d.exits(0, "__complete stop r")
	hasInOrder(t, stdout, "busy", "review-clean")
}

func TestRunWithReview(t *testing.T) {
	withMessage := func(message drover.Message) *standIn {
		return newStandIn(t, answers{"POST /v1/messages": {message}, "GET /v1/messages/m1": {message}, reviewRoute: {reviewWith("no_verdict")}})
	}
	d := withMessage(completed())
	stdout, _ := d.exits(5, "run --review work")
	hasInOrder(t, stdout, "the answer\n\nReview of", "no verdict")
	hasInOrder(t, d.body("POST /v1/messages"), `"review":true`)
	stdout, _ = d.exits(5, "run --review --json -q work")
	type result struct {
		Text, Review string
		ReviewResult drover.Review
	}
	if got := decode[result](t, stdout); got.Text != "the answer" || got.Review != "review-k3q7" || got.ReviewResult.Verdict != "no_verdict" {
		t.Errorf("got %s", stdout)
	}
	_, stderr := d.exits(0, "send --review work")
	hasInOrder(t, stderr, "drover wait review-k3q7")

	failed, unreviewed := completed(), completed()
	failed.Outcome, unreviewed.Review = drover.OutcomeFailed, ""
	withMessage(failed).exits(1, "run --review work")
	_, stderr = withMessage(unreviewed).exits(5, "run --review work")
	hasInOrder(t, stderr, "has no review")
}
