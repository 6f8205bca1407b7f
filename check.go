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
	// Commit is set in a worktree if a commit holds exactly what passed.
	Commit string `json:"commit,omitempty"`
	// OnBase says, for a task's check that failed, whether it passes on the task's base. It is null if that is not known.
	OnBase *BaseCheck `json:"onBase,omitempty"`
}

// A BaseCheck is a run of a task's check on the commit that the task started from.
type BaseCheck struct {
	Commit string `json:"commit"`
	Passed bool   `json:"passed"`
}
