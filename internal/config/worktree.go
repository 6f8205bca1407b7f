package config

import "time"

// Worktree is how a session's own worktree is made ready.
type Worktree struct {
	// Setup is a shell command that runs once in each new one.
	Setup        string
	SetupTimeout time.Duration
}

func (w *Worktree) keys() table {
	return table{"setup": shellCommand(&w.Setup), "setup_timeout": duration(&w.SetupTimeout, time.Millisecond, day)}
}
