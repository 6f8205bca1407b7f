// Package forgetest lets a test play the people on any forge, and the network between that forge and drover.
package forgetest

import (
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

// A User is a login that every forge knows.
type User string

const (
	// Person owns drover's token, and has write access at first.
	Person User = "person"
	// Colleague has write access.
	Colleague User = "colleague"
	// Reader is a collaborator who may only read.
	Reader User = "reader"
	// Stranger has only what the public has.
	Stranger User = "stranger"
	// Bot has no access of its own. Gitea shows it as it shows a person.
	Bot User = "helper-bot"
)

// Access is what a user may do in the repository.
type Access string

// The kinds of access.
const (
	Read  Access = "read"
	Write Access = "write"
	Admin Access = "admin"
)

// A Forge has one public repository, whose default branch is main. What a test does here meets no fault and no
// hook. Its methods may be called from hooks too, and one that fails ends the test.
type Forge interface {
	// Setup tells drover and git of the repository.
	Setup() Setup
	// Network is what lies between drover and the forge.
	Network() *Network
	// GitURL is one at which a user may fetch and push. An owner names that user's fork, and none the repository.
	GitURL(as, owner User) string

	Grant(user User, access Access)
	// Protect sets a branch's rules. As on a new repository, they let an admin override them.
	Protect(branch string, rules Protection)
	// DeleteMergedBranches turns the repository's setting of that name on.
	DeleteMergedBranches()
	SetStatus(sha string, status Status)

	// Propose opens a pull request from a branch of the repository, and returns its number.
	Propose(as User, proposal Proposal) int
	// Comment is on an issue, or on a pull request as a whole.
	Comment(as User, number int, body string)
	// CommentOnLine starts a thread on the head's side, or adds to the one that is on that line.
	CommentOnLine(as User, number int, file string, line int, body string)
	Review(as User, number int, verdict Verdict, body string)
	// Merge squashes a pull request, as the colleague.
	Merge(number int)
	// Close closes an issue or a pull request, as the colleague.
	Close(number int)

	// OpenIssue returns the new issue's number.
	OpenIssue(as User, title, body string) int
	// EditIssue changes the title and the body, each unless it is empty.
	EditIssue(as User, number int, title, body string)
	// Label makes the label if the repository lacks it.
	Label(as User, number int, label string)
	Unlabel(as User, number int, label string)
	// Depend has an issue wait for another.
	Depend(number, on int)

	// Pulls lists the pull requests in any state, oldest first.
	Pulls() []Pull
	// IsOpen is for an issue or a pull request.
	IsOpen(number int) bool
	// Comments lists those on an issue, or on a pull request as a whole, oldest first.
	Comments(number int) []Post
	// Reviews lists those that have a text, oldest first.
	Reviews(number int) []Post
	// Threads lists the conversations on lines, oldest first.
	Threads(number int) []Thread
}

// A Setup is what a person would have to work with the repository.
type Setup struct {
	Owner, Name string
	// CloneURL leads through the network. Anybody may fetch, and a push needs the Token as its password.
	CloneURL string
	// Config is a table for config.toml, which has the forge polled every second.
	Config string
	// Env has the Token.
	Env   []string
	Token string
}

// A Protection is what a branch asks of a pull request. Nobody may push to such a branch.
type Protection struct {
	Checks    []string
	Approvals int
	// UpToDate asks that the head have all of the branch. Requested changes always block a merge.
	UpToDate bool
}

// A Status is one check of a commit.
type Status struct {
	Name string
	// State is passed, failed or pending.
	State            drover.Checks
	Description, URL string
}

// A Proposal is for main unless it has a Base.
type Proposal struct {
	Title, Body  string
	Branch, Base string
	Draft        bool
}

// A Verdict is what a review says.
type Verdict string

// The verdicts.
const (
	Remark         Verdict = "remark"
	Approve        Verdict = "approve"
	RequestChanges Verdict = "request changes"
)

// A Pull is a pull request.
type Pull struct {
	Number      int
	Author      User
	Title, Body string
	// Fork is the owner of the Branch, if that is not in the repository.
	Fork               User
	Branch, Base, Head string
	Open, Draft        bool
	// MergeCommit is set once it has been merged.
	MergeCommit string
}

// A Post is a comment, or the text of a review.
type Post struct {
	Author User
	Body   string
}

// A Thread is a conversation on a line.
type Thread struct {
	File  string
	Line  int
	Posts []Post
}

// A Kind is one kind of forge.
type Kind struct {
	Name string
	// Start gives a new repository all the branches of a local one, which must have main. It leaves that as it is.
	Start func(t testing.TB, from *gittest.Repo) Forge
}

// Kinds are all the forges.
var Kinds = []Kind{
	{"gitea", StartGitea},
	{"github", StartGitHub},
}

// Each runs a test on every kind of forge, in parallel.
func Each(t *testing.T, test func(t *testing.T, kind Kind)) { run(t, Kinds, test) }

// InTurn is [Each] for a test of what is built on a forge. See [sandbox.InTurn].
func InTurn(t *testing.T, test func(t *testing.T, kind Kind)) {
	run(t, sandbox.InTurn(t.Name(), Kinds...), test)
}

func run(t *testing.T, kinds []Kind, test func(t *testing.T, kind Kind)) {
	for _, kind := range kinds {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

// Push commits a file to a branch as somebody, and returns the commit. A new branch starts at main.
func Push(t testing.TB, f Forge, as User, branch, file, content string) string {
	t.Helper()
	repo, url := gittest.New(t), f.GitURL(as, "")
	if _, err := repo.Try("fetch", "--quiet", url, "refs/heads/"+branch); err != nil {
		repo.Run("fetch", "--quiet", url, "refs/heads/main")
	}
	repo.Run("reset", "--quiet", "--hard", "FETCH_HEAD")
	repo.Write(file, content)
	repo.Run("add", "--all")
	repo.Run("-c", "user.name="+string(as), "-c", "user.email="+string(as)+"@example.com", "commit", "--quiet", "--message", "Write "+file)
	repo.Run("push", "--quiet", url, "HEAD:refs/heads/"+branch)
	return repo.Head()
}

// Fetch returns a new repository in which a branch is checked out as it is now.
func Fetch(t testing.TB, f Forge, branch string) *gittest.Repo {
	t.Helper()
	repo := gittest.New(t)
	repo.Run("fetch", "--quiet", f.GitURL(Colleague, ""), "refs/heads/"+branch)
	repo.Run("reset", "--quiet", "--hard", "FETCH_HEAD")
	return repo
}

// HasBranch reports whether the repository has a branch.
func HasBranch(t testing.TB, f Forge, branch string) bool {
	t.Helper()
	return gittest.New(t).Run("ls-remote", f.GitURL(Colleague, ""), "refs/heads/"+branch) != ""
}
