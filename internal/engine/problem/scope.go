package problem

import "github.com/drover-sh/drover"

// These are for a token that may send and may not approve.

// Loosens is the answer to a request for another policy or a higher limit.
func Loosens() error {
	return New(drover.ProblemForbidden, "Choosing another policy, or raising or lifting a limit, needs the scope approve too; send without them.")
}

// WithUngated refuses the options that act outside the gate.
func WithUngated(request drover.Request) error {
	switch {
	case request.Verify != "":
		return New(drover.ProblemForbidden, "A verify command runs outside the gate, so it needs the scope approve too; send without it.")
	case request.Push:
		return New(drover.ProblemForbidden, "A push uses the host's own login, so it needs the scope approve too; send without it.")
	case request.Delegate > 0:
		return New(drover.ProblemForbidden, "Subtasks are sessions of their own, so they need the scope approve too; send without --delegate.")
	case request.Resume:
		return New(drover.ProblemForbidden, "Lifting a halt needs the scope approve too; send without --resume.")
	case request.NoReview:
		return New(drover.ProblemForbidden, "Leaving out a task's review needs the scope approve too; send without --review=false.")
	case request.Land == drover.LandMerge:
		return New(drover.ProblemForbidden, "Landing by itself moves a branch with the host's rights, so it needs the scope approve too; send without --land merge.")
	case request.Land.ByPull():
		return New(drover.ProblemForbidden, "A pull request uses the host's own login, so it needs the scope approve too; send without --land.")
	}
	return nil
}

// WithOtherSandbox takes any mechanism but the config's for a weaker one, unless the config has none.
func WithOtherSandbox(asked, configured drover.Sandbox) error {
	if asked != "" && asked != configured && configured != drover.SandboxNone {
		return New(drover.ProblemForbidden, "Choosing another sandbox needs the scope approve too; send without it.")
	}
	return nil
}
