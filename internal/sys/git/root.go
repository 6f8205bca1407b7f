package git

import "path/filepath"

// FindRoot returns the top of the work tree that dir is in. It runs no git, so it also finds one that has no commits.
func FindRoot(dir string) (root string, found bool) {
	root = topOf(locate("", dir))
	return root, exists(filepath.Join(root, ".git"))
}
