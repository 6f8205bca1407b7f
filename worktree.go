package drover

// A Worktree is a session's own checkout of a repository, on its own branch. It has a separate git folder,
// and drover keeps the branch the same there and in the original repository.
type Worktree struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
	// From is the folder that the session was opened from, or the host's clone of Repo.
	From string `json:"from"`
	// Repo, Ref and Push are as in the [Request].
	Repo string `json:"repo,omitempty"`
	Ref  string `json:"ref,omitempty"`
	Push bool   `json:"push,omitempty"`
	// Base is the commit that the branch starts at. It is empty until the message
	// that the session comes after has completed.
	Base string `json:"base,omitempty"`
	// Onto is the branch of From on which the work is to land. It is empty if that is not known.
	Onto string `json:"onto,omitempty"`
	// Removed is set once closing the session has removed the checkout. If that
	// would have lost work, Kept says what.
	Removed bool   `json:"removed,omitempty"`
	Kept    string `json:"kept,omitempty"`
	// KeptFiles is the folder that keeps the worktree's uncommitted files for 14 days after its removal.
	KeptFiles string `json:"keptFiles,omitempty"`
}

// A Branch is the work in a [Worktree], as a message left it.
type Branch struct {
	// Name is the worktree's branch, unless the commits had to be set aside on another.
	Name string `json:"name"`
	// Base is where the branch started, with all that it has merged from the person's other branches.
	Base string `json:"base,omitempty"`
	Head string `json:"head,omitempty"`
	// Files, Insertions and Deletions measure the diff from Base to Head.
	Files      int `json:"files"`
	Insertions int `json:"insertions"`
	Deletions  int `json:"deletions"`
	// Pushed is set once the remote has Head.
	Pushed bool `json:"pushed,omitempty"`
}
