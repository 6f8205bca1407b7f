package forge

// A Place is a repository on a server.
type Place struct {
	Owner string
	Name  string
	// APIURL is the base of its API, without a final slash.
	APIURL string
	// WebURL is the repository's page. With ".git" it can be cloned.
	WebURL string
}

// A Pull is a pull request. Its title and branch names are untrusted.
type Pull struct {
	Number      int
	URL, Title  string
	Open, Draft bool
	// Fork is set if the head is in another repository, or in one that was deleted and has no HeadCloneURL.
	Fork                              bool
	HeadSHA, HeadBranch, HeadCloneURL string
	// HeadRef is where the base repository shows the head. It may lag behind HeadSHA.
	HeadRef             string
	BaseBranch, BaseSHA string
}

// A Thread is a conversation on a line or a file, or a remark on the pull request as a whole.
type Thread struct {
	ID string
	// Remark is set for one that can be neither answered nor resolved.
	Remark             bool
	Resolved, Outdated bool
	File               string
	// Line is where an outdated thread began, and 0 for a thread on a whole file.
	Line int
	// Comments has at least one, oldest first.
	Comments []Comment
}

// A Comment is untrusted text.
type Comment struct {
	// Author is a login. Only Bot tells a bot from a person of the same name.
	Author, Body string
	Bot          bool
	// Own is set if the token's user wrote it, through drover or by hand.
	Own bool
	// CanWrite is set, in unresolved threads, for people who are known to have write access.
	CanWrite bool
}

// A Review comments on a commit. It neither approves nor asks for changes.
type Review struct {
	// Marker names the review among all that are ever posted on the pull request.
	Marker, Head, Body string
	Comments           []Inline
}

// An Inline starts a thread on a line of the head's side of the diff.
type Inline struct {
	Marker, File string
	Line         int
	Body         string
}
