// Package policy decides what becomes of a tool call.
package policy

import "github.com/drover-sh/drover"

// A Verdict is a policy's answer about one call.
type Verdict struct {
	Action drover.Action
	// Rule names what decided, such as "workspace: force-push". It holds nothing
	// of the call, since it goes into the audit trail.
	Rule string
	// Reason is a sentence for the agent and the person. An allow has none.
	Reason string
	// Default is set if no rule matched.
	Default bool
	// Unsure marks a denial that no rule made: the call could not be understood.
	Unsure bool
}
