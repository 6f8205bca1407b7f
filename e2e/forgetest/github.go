package forgetest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/githubapi"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

// GitHub is a repository on the stand-in.
type GitHub struct {
	// Server plays what only GitHub has, such as the logs of jobs, and counts the points of its rate limit.
	Server *githubapi.Server

	t       testing.TB
	network Network
}

// StartGitHub implements [Kind.Start].
func StartGitHub(t testing.TB, from *gittest.Repo) Forge {
	t.Helper()
	g, bare := &GitHub{t: t}, gittest.TempDir(t)
	from.Run("init", "--quiet", "--bare", "--initial-branch", "main", bare)
	from.Run("push", "--quiet", bare, "refs/heads/*:refs/heads/*")
	g.Server = githubapi.StartBehind(t, bare, g.network.To)
	g.Server.SignIn(onGitHub(Person))
	g.Grant(Person, Write)
	g.Grant(Colleague, Write)
	g.Grant(Reader, Read)
	return g
}

func onGitHub(user User) githubapi.User { return githubapi.User{Login: string(user), Bot: user == Bot} }

func (g *GitHub) issue(number int) *githubapi.Issue {
	g.t.Helper()
	issue := g.Server.Issue(number)
	if issue == nil {
		g.t.Fatalf("GitHub has no issue or pull request %d", number)
	}
	return issue
}

func (g *GitHub) pull(number int) *githubapi.Pull {
	g.t.Helper()
	pulls := g.Server.Pulls()
	i := slices.IndexFunc(pulls, func(pull *githubapi.Pull) bool { return pull.Number == number })
	if i < 0 {
		g.t.Fatalf("GitHub has no pull request %d", number)
	}
	return pulls[i]
}

// Setup implements [Forge].
func (g *GitHub) Setup() Setup {
	site := strings.TrimSuffix(g.Server.CloneURL, "/"+githubapi.Owner+"/"+githubapi.Name+".git")
	return Setup{
		Owner: githubapi.Owner, Name: githubapi.Name, CloneURL: g.Server.CloneURL,
		Config: fmt.Sprintf("[forges.test]\nkind = 'github'\nurl = %q\npoll = '1s'\n", site),
		Env:    []string{"GH_ENTERPRISE_TOKEN=" + githubapi.Token}, Token: githubapi.Token,
	}
}

// Network implements [Forge].
func (g *GitHub) Network() *Network { return &g.network }

// GitURL implements [Forge]. It is a path, at which anybody may push.
func (g *GitHub) GitURL(_, owner User) string {
	return g.Server.Path(cmp.Or(string(owner), githubapi.Owner))
}

// Grant implements [Forge].
func (g *GitHub) Grant(user User, access Access) {
	g.Server.Grant(string(user), githubapi.Access(access))
}

// Protect implements [Forge].
func (g *GitHub) Protect(branch string, rules Protection) {
	g.Server.Protect(branch, githubapi.Protection{Checks: rules.Checks, Approvals: rules.Approvals, UpToDate: rules.UpToDate})
}

// DeleteMergedBranches implements [Forge].
func (g *GitHub) DeleteMergedBranches() {
	g.Server.Configure(githubapi.Settings{DeleteMergedBranches: true})
}

// SetStatus implements [Forge].
func (g *GitHub) SetStatus(sha string, status Status) {
	states := map[drover.Checks]string{drover.ChecksPassed: "success", drover.ChecksFailed: "failure", drover.ChecksPending: "pending"}
	g.Server.SetCheck(sha, githubapi.Check{Name: status.Name, State: states[status.State], Description: status.Description, URL: status.URL})
}

// Propose implements [Forge].
func (g *GitHub) Propose(as User, proposal Proposal) int {
	return g.Server.Open(githubapi.Proposal{
		Author: onGitHub(as), Title: proposal.Title, Body: proposal.Body, Head: proposal.Branch, Base: proposal.Base, Draft: proposal.Draft,
	}).Number
}

// Comment implements [Forge].
func (g *GitHub) Comment(as User, number int, body string) {
	g.issue(number).AddComment(githubapi.Comment{Author: onGitHub(as), Body: body})
}

// CommentOnLine implements [Forge].
func (g *GitHub) CommentOnLine(as User, number int, file string, line int, body string) {
	pull, comment := g.pull(number), githubapi.Comment{Author: onGitHub(as), Body: body}
	for _, thread := range pull.Threads() {
		if thread.File == file && thread.Line == line {
			pull.AddReply(thread.ID, comment)
			return
		}
	}
	pull.AddThread(githubapi.Thread{File: file, Line: line, Comments: []githubapi.Comment{comment}})
}

// Review implements [Forge].
func (g *GitHub) Review(as User, number int, verdict Verdict, body string) {
	pull, events := g.pull(number), map[Verdict]string{Remark: "COMMENT", Approve: "APPROVE", RequestChanges: "REQUEST_CHANGES"}
	pull.AddReview(githubapi.Review{Author: onGitHub(as), Commit: pull.Head(), Event: events[verdict], Body: body})
}

// Merge implements [Forge].
func (g *GitHub) Merge(number int) { g.pull(number).Squash() }

// Close implements [Forge].
func (g *GitHub) Close(number int) { g.issue(number).Close() }

// OpenIssue implements [Forge].
func (g *GitHub) OpenIssue(as User, title, body string) int {
	return g.Server.OpenIssue(onGitHub(as), title, body).Number
}

// EditIssue implements [Forge].
func (g *GitHub) EditIssue(as User, number int, title, body string) {
	g.issue(number).Edit(onGitHub(as), title, body)
}

// Label implements [Forge].
func (g *GitHub) Label(as User, number int, label string) { g.issue(number).Label(onGitHub(as), label) }

// Unlabel implements [Forge].
func (g *GitHub) Unlabel(as User, number int, label string) {
	g.issue(number).Unlabel(onGitHub(as), label)
}

// Depend implements [Forge].
func (g *GitHub) Depend(number, on int) { g.issue(number).BlockBy(g.issue(on)) }

// Pulls implements [Forge].
func (g *GitHub) Pulls() (pulls []Pull) {
	for _, p := range g.Server.Pulls() {
		now := p.Now()
		pull := Pull{
			Number: p.Number, Author: User(p.Author.Login), Title: now.Title, Body: now.Body,
			Branch: now.Branch, Base: now.Base, Head: now.Head, Open: now.Open, Draft: now.Draft, MergeCommit: now.MergeCommit,
		}
		if p.HeadOwner != githubapi.Owner {
			pull.Fork = User(p.HeadOwner)
		}
		pulls = append(pulls, pull)
	}
	return pulls
}

// IsOpen implements [Forge].
func (g *GitHub) IsOpen(number int) bool { return g.issue(number).IsOpen() }

// Comments implements [Forge].
func (g *GitHub) Comments(number int) []Post { return fromGitHub(g.issue(number).Comments()) }

// Reviews implements [Forge].
func (g *GitHub) Reviews(number int) (posts []Post) {
	for _, review := range g.pull(number).Reviews() {
		if review.Body != "" {
			posts = append(posts, Post{User(review.Author.Login), review.Body})
		}
	}
	return posts
}

// Threads implements [Forge].
func (g *GitHub) Threads(number int) (threads []Thread) {
	for _, thread := range g.pull(number).Threads() {
		threads = append(threads, Thread{File: thread.File, Line: thread.Line, Posts: fromGitHub(thread.Comments)})
	}
	return threads
}

func fromGitHub(comments []githubapi.Comment) (posts []Post) {
	for _, comment := range comments {
		posts = append(posts, Post{User(comment.Author.Login), comment.Body})
	}
	return posts
}
