package issuerules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
)

// A Sight is an issue as it was read at one time.
type Sight struct {
	forge.Issue
	// Labelling is that of the label which is asked about, if the issue has it.
	Labelling forge.Labelling
	Comments  []forge.Comment
}

// HasLabel pays no regard to letter case, as the forges pay none.
func HasLabel(issue forge.Issue, label string) bool {
	return slices.ContainsFunc(issue.Labels, func(has string) bool { return strings.EqualFold(has, label) })
}

// A Verdict says whether an issue may be claimed.
type Verdict struct {
	// Round is set if it may, and is the round to claim. State and Detail otherwise say why not.
	Round  int
	State  drover.IssueState
	Detail string
}

// Judge decides about an issue that has no open task in this store. The label is empty if a person named the issue.
// last is what the store remembers of it.
func Judge(sight Sight, label string, last State) Verdict {
	holder, released := Holder(sight.Comments)
	if last.Task != "" && (last.Claim.Round > holder.Round || last.Claim.ID == holder.ID) {
		holder, released = last.Claim, true
	}
	anew := label != "" && !slices.Contains(holder.Seen, digest(sight.Labelling.ID))
	// Its label was removed in between, which stops the holder's task, so a holder that has died blocks nothing.
	released = released || anew && holder.Label == labelDigest(label)
	again := fmt.Sprintf("read it, then label it anew or use `drover send --issue %d`.", sight.Number)
	skip := func(why string) Verdict { return Verdict{State: drover.IssueSkipped, Detail: why} }
	switch {
	case !sight.Open:
		return skip("It is closed; reopen it first.")
	case label != "" && !HasLabel(sight.Issue, label):
		return skip("It has lost the label.")
	case holder.Round > 0 && !released:
		return Verdict{State: drover.IssueKnown, Detail: "Another drover has taken it. If that one is gone, delete its comment on the issue, and send it again."}
	case holder.Round > 0 && label != "" && !anew:
		return Verdict{State: drover.IssueKnown, Detail: "It was taken before, and that has ended. To take it again, " + again}
	case label != "" && !sight.Labelling.CanWrite:
		return skip(fmt.Sprintf("It was labelled by %s, who is not known to have write access; %s", cmp.Or(sight.Labelling.By, "somebody"), again))
	case label != "" && sight.Labelling.Edited:
		return skip("Somebody without write access has edited it since it was labelled; " + again)
	}
	return Verdict{Round: holder.Round + 1}
}

// Blockers has, for each issue that may be claimed, those that it depends on.
type Blockers map[int][]forge.Blocker

// Of returns the numbers of an issue's open blockers in its own repository.
func (b Blockers) Of(number int) (numbers []int) {
	for _, blocker := range b[number] {
		if blocker.Open && blocker.Elsewhere == "" {
			numbers = append(numbers, blocker.Number)
		}
	}
	return numbers
}

// Order returns some issues with each after its blockers, and otherwise as they were given.
func (b Blockers) Order(numbers []int) []int {
	return slices.DeleteFunc(b.reach(numbers), func(number int) bool { return !slices.Contains(numbers, number) })
}

// reach returns some issues and all that they depend on, blockers first.
func (b Blockers) reach(numbers []int) (order []int) {
	seen := map[int]bool{}
	var visit func(numbers []int)
	visit = func(numbers []int) {
		for _, number := range numbers {
			if !seen[number] {
				seen[number] = true
				visit(b.Of(number))
				order = append(order, number)
			}
		}
	}
	visit(numbers)
	return order
}

// After names the tasks that an issue's task comes after, or says why the issue must wait. tasks has those of
// its blockers that can be built on.
func (b Blockers) After(number int, tasks map[int]string) (after []string, waits string) {
	for _, blocker := range b[number] {
		switch task := tasks[blocker.Number]; {
		case !blocker.Open:
		case blocker.Elsewhere != "":
			return nil, fmt.Sprintf("It depends on %s#%d, which is in another repository; it can be taken once that is closed.", blocker.Elsewhere, blocker.Number)
		case task != "":
			after = append(after, task)
		case slices.Contains(b.reach([]int{blocker.Number}), number):
			return nil, fmt.Sprintf("It depends on #%d, which in turn depends on it; remove one of the dependencies.", blocker.Number)
		default:
			return nil, fmt.Sprintf("It depends on #%d, which is open and has no task here; take that too, or close it.", blocker.Number)
		}
	}
	return after, ""
}

// Asking returns the state with its task's first message. That has the sender's terms, and comes after some tasks.
func (s State) Asking(sight Sight, terms drover.Request, after []string) State {
	s.Gist = strings.TrimSpace(Title(sight.Issue) + "\n\n" + terms.Prompt)
	terms.ID, terms.Prompt, terms.Issue, terms.Worktree = s.Claim.ID, Prompt(sight, terms.Prompt), s.Number, true
	if len(after) > 0 { // With a base of its own, it would lack their work.
		terms.AfterTasks, terms.Base = slices.Concat(terms.AfterTasks, after), ""
	}
	s.Request = &terms
	return s.Hear(Trusted(sight.Comments))
}

// Advice tells the sender of a task that will get no pull request by itself how it gets one.
func Advice(s State, land drover.Land) string {
	if land != drover.LandManual {
		return ""
	}
	return fmt.Sprintf("It gets a pull request only with `drover pr %s`; --land pr opens one unasked.", s.Task)
}
