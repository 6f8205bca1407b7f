package session_test

import (
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
)

// nightInputs are those about checks, worktrees, order and branches.
func (h *harness) nightInputs(verb, rest string) (inputs []session.Input, known bool) {
	one := func(input session.Input) ([]session.Input, bool) { return []session.Input{input}, true }
	switch verb {
	case "worktree":
		h.state.Worktree = &drover.Worktree{Path: "/trees/s", Branch: "drover/s", Base: rest}
		return nil, true
	case "switch":
		h.branch = rest
		return nil, true
	case "left-on":
		h.branch = rest
		return one(session.OnBranch{Name: rest})
	case "check":
		return one(session.Checked{Aborted: rest == "aborted", Check: drover.Check{Passed: rest == "passes", Ending: "exit status 1", Output: "FAIL"}})
	case "fails-on-red", "fails-on-green":
		base := &drover.BaseCheck{Commit: "0123456789abcdef", Passed: verb == "fails-on-green"}
		return one(session.Checked{Check: drover.Check{Ending: "exit status 1", Output: rest, OnBase: base}})
	case "changed":
		return one(session.Committed{Branch: &drover.Branch{Name: "drover/s", Head: "new", Files: 1}})
	case "committed":
		return one(session.Committed{Branch: &drover.Branch{Name: "drover/s"}, Trouble: rest})
	case "unpushed":
		return one(session.Committed{Branch: &drover.Branch{Name: "drover/s"}, Unpushed: rest})
	case "reaching":
		return one(session.Reaching{Doing: rest})
	case "before":
		h.before.Outcome, h.before.Branch = drover.Outcome(rest), &drover.Branch{Head: "its-head"}
		return one(session.Preceded{Latest: session.Predecessors{h.before.ID: h.before}})
	case "before-moved":
		old := h.before.ID
		h.before = drover.Message{ID: drover.MessageID(rest)}
		return one(session.Preceded{Latest: session.Predecessors{old: h.before}})
	case "move":
		from, to, _ := strings.Cut(rest, " ")
		return one(session.Move{Agent: "b", From: drover.MessageID(from), To: drover.MessageID(to)})
	}
	return nil, false
}
