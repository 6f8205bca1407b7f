// Package proc runs an agent under a keeper: this same binary, run again as a
// subreaper, which ends all its descendants when the daemon's pipe closes.
package proc

// A Spec is a command to run.
type Spec struct {
	// Command is the program and its arguments. A bare name is looked up on
	// the PATH in Env, not on the daemon's.
	Command []string
	Dir     string
	// Env is the whole environment, as NAME=value. A later entry wins.
	Env []string
}
