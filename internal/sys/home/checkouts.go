package home

import "path/filepath"

// Checkouts is the folder of drover's records of its worktrees and of reviews' checkouts.
func (h Home) Checkouts() string { return filepath.Join(h.Dir, "checkouts") }
