package findings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
)

// FixCheck is the answer of `drover findings check-fixes`.
type FixCheck struct {
	OK               bool                `json:"ok"`
	Incomplete       []incompleteJSON    `json:"incomplete"`
	ForbiddenActions []string            `json:"forbiddenActions"`
	NextAction       drover.OptionalText `json:"nextAction"`
	Reason           drover.OptionalText `json:"reason"`
}

type incompleteJSON struct {
	ThreadID       string              `json:"threadId"`
	ExpectedCommit drover.OptionalText `json:"expectedCommit"`
	FailedStep     Step                `json:"failedStep"`
}

// CheckFixesJSON is [CheckFixes] for {"handoff", "liveThreads", "containment"}. It
// fails closed: a handoff that is not whole is an error.
func CheckFixesJSON(input []byte) (FixCheck, error) {
	document, err := parse(input)
	if err != nil {
		return FixCheck{}, err
	}
	entries, err := fixes(as[object](document["handoff"]))
	if err != nil {
		return FixCheck{}, err
	}
	live, err := liveThreads(document)
	if err != nil {
		return FixCheck{}, err
	}

	incomplete := CheckFixes(entries, live, as[object](document["containment"]).isTrue)
	if len(incomplete) == 0 {
		return FixCheck{OK: true, Incomplete: []incompleteJSON{}, ForbiddenActions: []string{}}, nil
	}
	first := incomplete[0]
	answer := FixCheck{
		ForbiddenActions: []string{
			"run_draft_gate", "reconcile_draft_gate", "mark_ready_for_review", "request_copilot_review",
			"rerequest_copilot_review", "run_pre_approval_gate", "await_final_human_approval", "declare_merge_ready",
		},
		NextAction: "complete_fixer_disposition",
		Reason:     drover.OptionalText(fmt.Sprintf("the fix of thread %s is not proved: %s", first.ThreadID, first.FailedStep)),
	}
	for _, thread := range incomplete {
		answer.Incomplete = append(answer.Incomplete,
			incompleteJSON{thread.ThreadID, drover.OptionalText(thread.ExpectedCommit), thread.FailedStep})
	}
	return answer, nil
}

func fixes(handoff object) ([]Fix, error) {
	if handoff.text("headSha") == "" {
		return nil, errors.New("handoff.headSha is missing; give the commit that the fixer ended on")
	}
	entries := handoff.objects("dispositions")
	if entries == nil && handoff["dispositions"] != nil {
		return nil, errors.New("handoff.dispositions is not a list; give [] if there are none")
	}

	var fixes []Fix
	threads, fingerprints := map[string]bool{}, map[string]bool{}
	for i, entry := range entries {
		disposition, fingerprint := strings.ToLower(entry.text("disposition")), entry.text("fingerprint")
		fix := Fix{ThreadID: entry.text("threadId"), Commit: entry.text("fixingCommitSha"), Tackled: disposition == "tackled"}
		var problem string
		switch {
		case fix.ThreadID == "":
			problem = "has no threadId; give each entry one"
		case fix.Commit == "":
			problem = "has no fixingCommitSha; give each entry one"
		case !slices.Contains([]string{"tackled", "deferred", "rejected"}, disposition):
			problem = "has no known disposition; use tackled, deferred or rejected"
		case threads[fix.ThreadID]:
			problem = "repeats a threadId; give each thread one entry"
		case fingerprints[fingerprint]:
			problem = "repeats a fingerprint; give each finding one entry"
		}
		if problem != "" {
			return nil, fmt.Errorf("handoff.dispositions[%d] %s", i, problem)
		}
		threads[fix.ThreadID], fingerprints[fingerprint] = true, fingerprint != ""
		fixes = append(fixes, fix)
	}
	return fixes, nil
}

func liveThreads(document object) ([]LiveThread, error) {
	threads := document.objects("liveThreads")
	if written := string(document["liveThreads"]); threads == nil && written != "" && written != "null" {
		return nil, errors.New("liveThreads is not a list; give [] if there are none")
	}
	live := make([]LiveThread, len(threads))
	for i, thread := range threads {
		live[i] = LiveThread{
			ID: thread.text("threadId"), Replies: as[[]string](thread["replyBodies"]),
			Resolved: thread.isTrue("isResolved"), ClaimedTackled: thread.isTrue("claimedTackled"),
		}
	}
	return live, nil
}
