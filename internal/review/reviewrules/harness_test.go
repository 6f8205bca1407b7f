package reviewrules_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/review/reviewrules"
)

var epoch = time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)

// A harness plays the driver, git and the pull request for one review.
type harness struct {
	state reviewrules.State
	// head is the target's, and threads are the pull request's.
	head    string
	threads []reviewrules.Thread
	// parts is how many the diff has.
	parts int
}

func newHarness(words ...string) *harness {
	spec := reviewrules.Spec{Rounds: 1, Angles: []string{"a"}, Bots: []string{"lint[bot]"}}
	target, parts := reviewrules.Target{Kind: reviewrules.Branch}, 1
	for _, word := range words {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "fix":
			spec.Fix, spec.Rounds = true, 4
		case "rounds":
			spec.Rounds, _ = strconv.Atoi(value)
		case "angles":
			spec.Angles = strings.Split(value, ",")
		case "parts":
			parts, _ = strconv.Atoi(value)
		case "verify":
			spec.Verify = "make test"
		case "tokens":
			spec.Budget.Tokens, _ = strconv.ParseInt(value, 10, 64)
		case "post":
			spec.Post, target.Kind = true, reviewrules.Pull
		default:
			target.Kind = reviewrules.TargetKind(word)
		}
	}
	return &harness{state: reviewrules.New("review-x", spec, target, epoch), head: commit(0), parts: parts}
}

func commit(n int) string { return fmt.Sprintf("%07d", n) }

// step goes through the store, as if the daemon restarted after every input.
func (h *harness) step(input reviewrules.Input) {
	data, err := json.Marshal(reviewrules.Step(h.state, input, epoch))
	if h.state = (reviewrules.State{}); err == nil {
		err = json.Unmarshal(data, &h.state)
	}
	if err != nil {
		panic(err)
	}
}

// atWork returns the jobs whose messages are due.
func (h *harness) atWork() (jobs []reviewrules.Job) {
	for _, duty := range h.state.Due() {
		if work, ok := duty.(reviewrules.Work); ok {
			jobs = append(jobs, h.state.Job(work.Message))
		}
	}
	return jobs
}

func answered(job reviewrules.Job, text string) reviewrules.Input {
	return reviewrules.Answered{Message: job.Message, Dir: "/checkout", Result: drover.Message{Outcome: drover.OutcomeCompleted, Text: text}}
}

// healthy is how the operation that is due goes if nothing is wrong. It is nil where
// an agent or the verify command has the word.
func (h *harness) healthy() reviewrules.Input {
	switch s := h.state; s.Phase {
	case reviewrules.Surveying:
		return reviewrules.Surveyed{Head: h.head, Base: "base", Parts: h.parts, Files: 1, Bytes: 600 * h.parts, Threads: h.threads}
	case reviewrules.Rereading:
		return reviewrules.Reread{Head: h.head}
	case reviewrules.Posting:
		unposted, _ := s.Unposted()
		for _, u := range unposted {
			h.threads = append(h.threads, reviewrules.Thread{ID: "T" + string(u.ThreadID), Comments: []reviewrules.Comment{{Own: true, Body: u.Marker}}})
		}
		return reviewrules.Posted{Threads: h.threads}
	case reviewrules.Inspecting:
		return h.inspected()
	case reviewrules.Landing:
		if h.head != s.Round.Head {
			return reviewrules.Landed{Moved: true, Head: h.head}
		}
		h.head = s.Round.Fix.Head
		return reviewrules.Landed{Head: h.head, Contained: map[string]bool{h.head: true}}
	case reviewrules.Settling:
		for _, reply := range s.Replies() {
			thread := &h.threads[slices.IndexFunc(h.threads, func(t reviewrules.Thread) bool { return t.ID == reply.Thread })]
			thread.Resolved, thread.Comments = true, append(thread.Comments, reviewrules.Comment{Own: true, Body: reply.Finding.FixingCommit})
		}
		return reviewrules.Settled{Threads: h.threads}
	case reviewrules.Confirming:
		return reviewrules.Confirmed{Head: h.head, Origin: s.SetAside, Threads: h.threads}
	case reviewrules.Tidying:
		return reviewrules.Tidied{}
	default:
		return nil
	}
}

// inspected has the fixer make one commit, numbered as the round.
func (h *harness) inspected() reviewrules.Inspected {
	made := commit(h.state.Round.Number)
	return reviewrules.Inspected{
		Head: made, Descends: true, Commits: map[string]string{made: made},
		Before: []reviewrules.Blob{{Path: "a.go", ID: h.state.Round.Head}}, After: []reviewrules.Blob{{Path: "a.go", ID: made}},
	}
}

// findingsJSON reads "SEVERITY FILE:LINE SUMMARY / RECOMMENDATION", with "; " between findings.
func findingsJSON(list string) string {
	var all []string
	for finding := range strings.SplitSeq(list, "; ") {
		words := strings.SplitN(finding, " ", 3)
		file, line, _ := strings.Cut(words[1], ":")
		summary, recommendation, _ := strings.Cut(words[2], " / ")
		all = append(all, fmt.Sprintf(`{"severity":%q,"file":%q,"line":%s,"summary":%q,"recommendation":%q}`, words[0], file, line, summary, recommendation))
	}
	return `{"verdict":"findings_present","findings":[` + strings.Join(all, ",") + `]}`
}

// rulingsJSON reads one of "act", "defer" and "reject" for each cluster, and "act=0" for a duplicate.
func rulingsJSON(words []string) string {
	var all []string
	for i, word := range words {
		disposition, duplicateOf, duplicate := strings.Cut(word, "=")
		if !duplicate {
			duplicateOf = "null"
		}
		all = append(all, fmt.Sprintf(`{"index":%d,"disposition":%q,"rationale":"why","duplicateOf":%s,"followUpDraft":{"title":"t","body":"b"}}`, i, disposition, duplicateOf))
	}
	return `{"dispositions":[` + strings.Join(all, ",") + `]}`
}

// handoffJSON reads "F1" for this round's commit, "F1=COMMIT" and "F1=rejected".
func (h *harness) handoffJSON(words []string) string {
	var all []string
	for _, word := range words {
		thread, fixing, named := strings.Cut(word, "=")
		disposition := "tackled"
		if !named {
			fixing = commit(h.state.Round.Number)
		} else if fixing == "rejected" || fixing == "deferred" {
			disposition, fixing = fixing, ""
		}
		all = append(all, fmt.Sprintf(`{"threadId":%q,"disposition":%q,"fixingCommitSha":%q}`, thread, disposition, fixing))
	}
	return `{"dispositions":[` + strings.Join(all, ",") + `]}`
}
