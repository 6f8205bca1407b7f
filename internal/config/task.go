package config

import "github.com/drover-sh/drover"

// Task has the terms of a new task, where its request names none.
type Task struct {
	// Worktree makes every new session in a repository a task.
	Worktree bool
	Verify   string
	Review   bool
	Policy   string
	Base     string
	Land     drover.Land
	Strategy drover.Strategy
}
