package findings

import (
	"slices"
	"strings"
)

// A Fix is what a fixer says that it did about one thread.
type Fix struct {
	ThreadID, Commit string
	Tackled          bool
}

// A LiveThread is a thread as it was read back.
type LiveThread struct {
	ID                       string
	Resolved, ClaimedTackled bool
	// Replies are those that count as evidence.
	Replies []string
}

// Incomplete is a thread whose fix is claimed and not proved.
type Incomplete struct {
	// ExpectedCommit is empty if the handoff has none.
	ThreadID, ExpectedCommit string
	FailedStep               Step
}

// A Step is one link of the proof of a fix, named by how it fails.
type Step string

// The steps, in the order that they are checked.
const (
	MissingFromHandoff Step = "missing_from_handoff"
	CommitNotContained Step = "commit_not_contained"
	ReplyMissing       Step = "reply_missing"
	NotResolved        Step = "not_resolved"
)

// CheckFixes returns the first failing step of each tackled entry, and then of each
// other live thread that is claimed as tackled.
func CheckFixes(entries []Fix, live []LiveThread, contained func(sha string) bool) []Incomplete {
	threads := make(map[string]LiveThread, len(live))
	for _, thread := range live {
		threads[thread.ID] = thread
	}

	var incomplete []Incomplete
	checked := make(map[string]bool, len(entries))
	check := func(id string, fix Fix) {
		if checked[id] {
			return
		}
		checked[id] = true
		if step := failedStep(fix, threads[id], contained); step != "" {
			incomplete = append(incomplete, Incomplete{ThreadID: id, ExpectedCommit: fix.Commit, FailedStep: step})
		}
	}

	handoff := make(map[string]Fix, len(entries))
	for _, fix := range entries {
		handoff[fix.ThreadID] = fix
		if fix.Tackled {
			check(fix.ThreadID, fix)
		}
	}
	for _, thread := range live {
		if thread.ClaimedTackled {
			check(thread.ID, handoff[thread.ID])
		}
	}
	return incomplete
}

// failedStep is empty for a proved fix. The zero Fix is one that the handoff lacks.
func failedStep(fix Fix, thread LiveThread, contained func(sha string) bool) Step {
	commit := strings.ToLower(fix.Commit)
	namesCommit := func(reply string) bool { return strings.Contains(strings.ToLower(reply), commit) }
	switch {
	case fix == Fix{}:
		return MissingFromHandoff
	case commit == "" || !contained(fix.Commit):
		return CommitNotContained
	case !slices.ContainsFunc(thread.Replies, namesCommit):
		return ReplyMissing
	case !thread.Resolved:
		return NotResolved
	}
	return ""
}
