package drover

// A LeftOut is a file that drover kept out of a commit, or a folder of such files.
type LeftOut struct {
	// Path starts at the root of the repository, and is untrusted. A folder's ends in a slash.
	Path   string        `json:"path"`
	Reason LeftOutReason `json:"reason"`
	// Secret names the secret that the file holds, such as "$API_KEY", if drover knows it.
	Secret string `json:"secret,omitempty"`
	// Commit is set if an agent committed the file itself. The file is then on the
	// branch after all, and drover does not push that branch.
	Commit string `json:"commit,omitempty"`
}

// LeftOutReason is why a file is a [LeftOut].
type LeftOutReason string

// The reasons for leaving a file out.
const (
	// LeftOutSecret holds the value of a secret, or is a new file such as .env.
	LeftOutSecret LeftOutReason = "secret"
	// LeftOutPrivateKey holds a private key.
	LeftOutPrivateKey LeftOutReason = "private_key"
	// LeftOutLarge is new, and larger than 50 MB.
	LeftOutLarge LeftOutReason = "large"
	// LeftOutSubmodule is a change inside a submodule, which is another repository's to commit.
	LeftOutSubmodule LeftOutReason = "submodule"
	// LeftOutRepository is a folder that is a repository of its own.
	LeftOutRepository LeftOutReason = "repository"
	// LeftOutLink is a symbolic link that leads out of the tree.
	LeftOutLink LeftOutReason = "link"
	// LeftOutSetupEdited was made by the worktree's set-up, and changed afterwards.
	LeftOutSetupEdited LeftOutReason = "setup_edited"
	// LeftOutIgnored is ignored by git.
	LeftOutIgnored LeftOutReason = "ignored"
	// LeftOutSetup was made or changed by the worktree's set-up.
	LeftOutSetup LeftOutReason = "setup"
)

// NeedsPerson reports whether the file was likely meant for the branch, or must not stay on it.
func (l LeftOut) NeedsPerson() bool {
	switch l.Reason {
	case LeftOutLink, LeftOutSetupEdited, LeftOutIgnored, LeftOutSetup:
		return l.Commit != ""
	default:
		return true
	}
}
