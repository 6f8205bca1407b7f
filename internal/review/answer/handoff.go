package answer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// FixDisposition is what the fixer did about a thread.
type FixDisposition string

// The fixer's dispositions.
const (
	Tackled  FixDisposition = "tackled"
	Deferred FixDisposition = "deferred"
	Rejected FixDisposition = "rejected"
)

// An Entry is the fixer's word on one thread.
type Entry struct {
	ThreadID    string
	Disposition FixDisposition
	// Commit is in lower case, and is set only if the thread is tackled and the fixer
	// says that it committed the fix. It is a claim.
	Commit     string
	Validation string
}

type handoffJSON struct {
	Dispositions list[entryJSON] `json:"dispositions"`
}

type entryJSON struct {
	ThreadID    string `json:"threadId"`
	Disposition string `json:"disposition"`
	Commit      string `json:"fixingCommitSha"`
	Validation  string `json:"validation"`
}

// Handoff reads a fixer's answer as one entry for each thread, in the order of threads.
func Handoff(text string, threads []string) ([]Entry, error) {
	places := make(map[string]int, len(threads))
	for i, id := range threads {
		places[fold(id)] = i
	}
	return read(withoutEcho(text), dispositionsShape(), func(h handoffJSON) ([]Entry, error) {
		return h.entries(threads, places)
	})
}

func (h handoffJSON) entries(threads []string, places map[string]int) ([]Entry, error) {
	entries := make([]Entry, len(threads))
	for _, entry := range h.Dispositions {
		id := strings.TrimSpace(entry.ThreadID)
		i, known := places[fold(id)]
		switch {
		case id == "":
			return nil, errors.New("an entry has no threadId")
		case !known:
			return nil, fmt.Errorf("thread %s is unknown", brief(id))
		case entries[i] != Entry{}:
			return nil, fmt.Errorf("thread %s is repeated", threads[i])
		}
		var err error
		if entries[i], err = entry.entry(threads[i]); err != nil {
			return nil, fmt.Errorf("in thread %s, %w", threads[i], err)
		}
	}
	if i := slices.Index(entries, Entry{}); i >= 0 {
		return nil, fmt.Errorf("thread %s is missing", threads[i])
	}
	return entries, nil
}

func (e entryJSON) entry(thread string) (Entry, error) {
	disposition, err := oneOf("disposition", e.Disposition, Tackled, Deferred, Rejected)
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{ThreadID: thread, Disposition: disposition, Validation: strings.TrimSpace(e.Validation)}
	if disposition == Tackled {
		if entry.Commit = strings.ToLower(strings.TrimSpace(e.Commit)); entry.Commit != "" && !isCommit(entry.Commit) {
			return Entry{}, errors.New("tackled needs a fixingCommitSha of 7 to 64 hex digits, or null if the fix is not committed")
		}
	}
	return entry, nil
}

func isCommit(s string) bool {
	return len(s) >= 7 && len(s) <= 64 && strings.Trim(s, "0123456789abcdef") == ""
}
