package drover

// A Check is one run of a message's verify command.
type Check struct {
	// Run counts from 1.
	Run    int  `json:"run"`
	Passed bool `json:"passed"`
	// Ending says in a few words how a failed command ended. Output is the end of what it printed, and is
	// untrusted.
	Ending string `json:"ending,omitempty"`
	Output string `json:"output,omitempty"`
}
