package agent

import "github.com/drover-sh/drover/internal/sys/proc"

// Traits are what an adapter declares about its agent, whatever the version.
type Traits struct {
	// TestedVersion is the version that the conformance suite runs against. It
	// is empty for an agent that drover knows only by its protocol.
	TestedVersion string `json:"testedVersion,omitempty"`
	// ProvesAbsence says whether a message that the history lacks provably never
	// arrived. If not, a crash can leave a message unknown.
	ProvesAbsence bool `json:"provesAbsence"`
	// Ungated names what the agent can do without passing drover's gate.
	Ungated string `json:"ungated"`
	// HearsReasons says whether the agent is told why a call was denied.
	HearsReasons bool `json:"-"`
	// LiveTokens says whether tokens are reported during a turn.
	LiveTokens bool `json:"liveTokens"`
	// Cost says the same of cost.
	Cost bool `json:"cost"`
	// SplitsTokens says whether [Spent] tells input, cached input and output
	// apart, so that configured prices can stand in for Cost.
	SplitsTokens bool  `json:"splitsTokens"`
	Login        Login `json:"-"`
	// Footprint, if set, says what a process of the agent needs of its sandbox.
	Footprint func(process proc.Spec) Footprint `json:"-"`
}

// Login says how an agent is pointed at one of several accounts. A way that the
// agent lacks is left empty.
type Login struct {
	// DirVariable names the folder that holds a login.
	DirVariable string
	// KeyVariable takes an API key.
	KeyVariable string
	// Overrides are the variables and settings that would decide who pays, in place of the
	// folder's login or the key.
	Overrides []string
	// Files, if set, lists the files from which the agent would also take
	// Overrides. keyed says whether the account has a key.
	Files func(process proc.Spec, keyed bool) []string
}
