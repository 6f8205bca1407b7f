package git

import "github.com/drover-sh/drover/internal/sys/git/gitroot"

// FindRoot returns the top of the work tree that dir is in. It runs no git, so it also finds one that has no commits.
func FindRoot(dir string) (root string, found bool) { return gitroot.Find(locate("", dir)) }
