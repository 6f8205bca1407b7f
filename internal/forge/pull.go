package forge

import (
	"strings"

	"github.com/drover-sh/drover"
)

// A Place is a repository on a server. Its JSON form is stored.
type Place struct {
	// Kind is the forge's name. It is empty in older reviews, which are on GitHub.
	Kind  string `json:"kind,omitempty"`
	Owner string `json:"owner"`
	Name  string `json:"name"`
	// APIURL is the base of its API, without a final slash.
	APIURL string `json:"apiUrl"`
	// WebURL is the repository's page. With ".git" it can be cloned.
	WebURL string `json:"webUrl"`
}

// Site is the address under which all the server's repositories are cloned.
func (p Place) Site() string { return strings.TrimSuffix(p.WebURL, "/"+p.Owner+"/"+p.Name) }

// About is what drover needs of a repository's settings.
type About struct {
	DefaultBranch string
	// CanPush is set if the token's user may push branches to it.
	CanPush bool
}

// A Proposal asks for a pull request.
type Proposal struct {
	Marker, Title, Body string
	// From is the place that has the Branch, which may be a fork.
	From         Place
	Branch, Base string
	Draft        bool
}

// A Merge asks for one head to be merged. Title and Message are for the commit, if the strategy makes one.
type Merge struct {
	Head           string
	Strategy       drover.Strategy
	Title, Message string
}

// A Run is one check of a commit. Its texts are untrusted.
type Run struct {
	// ID means something only to the client that gave it. Name is the same for the same check of another commit.
	ID, Name string
	// State is passed, failed or pending.
	State            drover.Checks
	Description, URL string
}

// A Pull is a pull request. Its title and branch names are untrusted.
type Pull struct {
	Number     int
	URL, Title string
	// Body is as it is stored, with its marker.
	Body        string
	Open, Draft bool
	// MergeCommit is set once it has been merged.
	MergeCommit string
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
	// ID tells it from all other comments and reviews of its pull request or issue, and stays when it is edited.
	ID string
	// Author is a login. Only Bot tells a bot from a person of the same name.
	Author, Body string
	Bot          bool
	// MayBeBot is set on a server whose bots have accounts like people's, and so share no name with any.
	MayBeBot bool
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
