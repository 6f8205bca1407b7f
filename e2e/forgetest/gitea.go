package forgetest

import (
	"cmp"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

// GiteaTokenVariable says nothing of a secret, so that only the config can make it one.
const GiteaTokenVariable = "TEA_LOGIN"

// Gitea is a repository on the real server.
type Gitea struct {
	t       testing.TB
	server  *giteaServer
	name    string
	site    string
	network Network
}

var giteaRepos atomic.Int32

// StartGitea implements [Kind.Start]. The first call starts the server, which ends with the test binary.
func StartGitea(t testing.TB, from *gittest.Repo) Forge {
	t.Helper()
	testtool.Need(t, giteaProgram)
	server, err := sharedGitea()
	assert.NoError(t, err)
	g := &Gitea{t: t, server: server, name: fmt.Sprint("widgets-", giteaRepos.Add(1))}
	front := httptest.NewServer(g.network.To(httputil.NewSingleHostReverseProxy(server.url)))
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	g.site = front.URL
	g.Call(giteaAdmin, "POST /orgs/"+giteaOwner+"/repos", object{"name": g.name, "default_branch": "main"}, nil)
	g.Grant(Person, Write)
	g.Grant(Colleague, Write)
	g.Grant(Reader, Read)
	from.Run("push", "--quiet", g.GitURL(Colleague, ""), "refs/heads/*:refs/heads/*")
	g.await("the first push", func() bool {
		var repo struct{ Empty bool }
		g.Call(giteaAdmin, "GET .", nil, &repo)
		return !repo.Empty
	})
	return g
}

// Call sends a request such as "GET ./labels" to the API, where the dot is the repository. It decodes the answer
// into result unless that is nil. Without a user, it is the site's admin's.
func (g *Gitea) Call(as User, request string, body, result any) {
	g.t.Helper()
	assert.NoError(g.t, g.try(as, request, body, result))
}

func (g *Gitea) try(as User, request string, body, result any) error {
	return g.server.call(cmp.Or(as, giteaAdmin), strings.Replace(request, " .", " /repos/"+giteaOwner+"/"+g.name, 1), body, result)
}

// await polls, since Gitea does much in queues and has no signal for it.
func (g *Gitea) await(what string, done func() bool) {
	g.t.Helper()
	for deadline := time.Now().Add(startTime); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			g.t.Fatalf("Gitea did not finish %s:\n%s", what, g.server.log())
		}
	}
}

// giteaList reads all pages. The request ends in "?" or "&".
func giteaList[T any](g *Gitea, request string) (all []T) {
	g.t.Helper()
	const most = 50
	for page := 1; ; page++ {
		var items []T
		g.Call("", fmt.Sprintf("%slimit=%d&page=%d", request, most, page), nil, &items)
		if all = append(all, items...); len(items) != most {
			return all
		}
	}
}

// Setup implements [Forge].
func (g *Gitea) Setup() Setup {
	token := g.server.tokens[Person]
	return Setup{
		Owner: giteaOwner, Name: g.name, CloneURL: g.site + "/" + giteaOwner + "/" + g.name + ".git",
		Config: fmt.Sprintf("[forges.test]\nkind = 'gitea'\nurl = %q\ntoken_env = %q\npoll = '1s'\n", g.site, GiteaTokenVariable),
		Env:    []string{GiteaTokenVariable + "=" + token}, Token: token,
	}
}

// Network implements [Forge].
func (g *Gitea) Network() *Network { return &g.network }

// GitURL implements [Forge].
func (g *Gitea) GitURL(as, owner User) string {
	address := g.server.url.JoinPath(string(cmp.Or(owner, giteaOwner)), g.name+".git")
	address.User = url.UserPassword(string(as), giteaPassword)
	return address.String()
}

// Grant implements [Forge].
func (g *Gitea) Grant(user User, access Access) {
	g.t.Helper()
	g.Call("", "PUT ./collaborators/"+string(user), object{"permission": access}, nil)
}

// Protect implements [Forge].
func (g *Gitea) Protect(branch string, rules Protection) {
	g.t.Helper()
	_ = g.try("", "DELETE ./branch_protections/"+url.PathEscape(branch), nil, nil) // There may be none yet.
	g.Call("", "POST ./branch_protections", object{
		"rule_name": branch, "enable_status_check": len(rules.Checks) > 0, "status_check_contexts": rules.Checks,
		"required_approvals": rules.Approvals, "block_on_outdated_branch": rules.UpToDate, "block_on_rejected_reviews": true,
	}, nil)
}

// DeleteMergedBranches implements [Forge].
func (g *Gitea) DeleteMergedBranches() {
	g.t.Helper()
	g.Call("", "PATCH .", object{"has_pull_requests": true, "default_delete_branch_after_merge": true}, nil)
}

// SetStatus implements [Forge].
func (g *Gitea) SetStatus(sha string, status Status) {
	g.t.Helper()
	states := map[drover.Checks]string{drover.ChecksPassed: "success", drover.ChecksFailed: "failure", drover.ChecksPending: "pending"}
	g.Call(Colleague, "POST ./statuses/"+sha, object{
		"context": status.Name, "state": states[status.State], "description": status.Description, "target_url": status.URL,
	}, nil)
}

// Propose implements [Forge].
func (g *Gitea) Propose(as User, proposal Proposal) int {
	g.t.Helper()
	title := cmp.Or(proposal.Title, "Merge "+proposal.Branch)
	if proposal.Draft {
		title = "WIP: " + title
	}
	var made struct{ Number int }
	g.Call(as, "POST ./pulls", object{"title": title, "body": proposal.Body, "head": proposal.Branch, "base": cmp.Or(proposal.Base, "main")}, &made)
	return made.Number
}

// Comment implements [Forge].
func (g *Gitea) Comment(as User, number int, body string) {
	g.t.Helper()
	g.Call(as, fmt.Sprintf("POST ./issues/%d/comments", number), object{"body": body}, nil)
}

// CommentOnLine implements [Forge].
func (g *Gitea) CommentOnLine(as User, number int, file string, line int, body string) {
	g.t.Helper()
	g.review(as, number, object{"event": "COMMENT", "comments": []object{{"path": file, "new_position": line, "body": body}}})
}

// Review implements [Forge].
func (g *Gitea) Review(as User, number int, verdict Verdict, body string) {
	g.t.Helper()
	events := map[Verdict]string{Remark: "COMMENT", Approve: "APPROVED", RequestChanges: "REQUEST_CHANGES"}
	g.review(as, number, object{"event": events[verdict], "body": body})
}

func (g *Gitea) review(as User, number int, review object) {
	g.t.Helper()
	g.awaitHead(number)
	g.Call(as, fmt.Sprintf("POST ./pulls/%d/reviews", number), review, nil)
}

// awaitHead returns the head once the pull request shows the last push, as a person would see it before acting.
func (g *Gitea) awaitHead(number int) string {
	g.t.Helper()
	var pull giteaPull
	g.await("showing a push", func() bool {
		var refs []struct{ Object struct{ SHA string } }
		g.Call("", fmt.Sprintf("GET ./pulls/%d", number), nil, &pull)
		g.Call("", fmt.Sprintf("GET ./git/refs/pull/%d/head", number), nil, &refs)
		return pull.State != "open" || refs[0].Object.SHA == pull.Head.SHA
	})
	return pull.Head.SHA
}

// Merge implements [Forge].
func (g *Gitea) Merge(number int) {
	g.t.Helper()
	var err error
	g.await("checking for conflicts", func() bool {
		err = g.try(Colleague, fmt.Sprintf("POST ./pulls/%d/merge", number), object{"Do": "squash", "head_commit_id": g.awaitHead(number)}, nil)
		return err == nil || !strings.Contains(err.Error(), "try again later")
	})
	assert.NoError(g.t, err)
}

// Close implements [Forge].
func (g *Gitea) Close(number int) {
	g.t.Helper()
	g.Call(Colleague, fmt.Sprintf("PATCH ./issues/%d", number), object{"state": "closed"}, nil)
}

// OpenIssue implements [Forge].
func (g *Gitea) OpenIssue(as User, title, body string) int {
	g.t.Helper()
	var made struct{ Number int }
	g.Call(as, "POST ./issues", object{"title": title, "body": body}, &made)
	return made.Number
}

// EditIssue implements [Forge].
func (g *Gitea) EditIssue(as User, number int, title, body string) {
	g.t.Helper()
	edit := object{"title": title}
	if body != "" {
		edit["body"] = body
	}
	g.Call(as, fmt.Sprintf("PATCH ./issues/%d", number), edit, nil)
}

// Label implements [Forge].
func (g *Gitea) Label(as User, number int, label string) {
	g.t.Helper()
	g.Call(as, fmt.Sprintf("POST ./issues/%d/labels", number), object{"labels": []int{g.labelID(label)}}, nil)
}

// Unlabel implements [Forge].
func (g *Gitea) Unlabel(as User, number int, label string) {
	g.t.Helper()
	g.Call(as, fmt.Sprintf("DELETE ./issues/%d/labels/%d", number, g.labelID(label)), nil, nil)
}

func (g *Gitea) labelID(name string) int {
	g.t.Helper()
	type label struct {
		ID   int
		Name string
	}
	for _, known := range giteaList[label](g, "GET ./labels?") {
		if known.Name == name {
			return known.ID
		}
	}
	var made label
	g.Call("", "POST ./labels", object{"name": name, "color": "#00aabb"}, &made)
	return made.ID
}

// Depend implements [Forge].
func (g *Gitea) Depend(number, on int) {
	g.t.Helper()
	g.Call(Colleague, fmt.Sprintf("POST ./issues/%d/dependencies", number), object{"owner": giteaOwner, "repo": g.name, "index": on}, nil)
}

type giteaPost struct {
	ID       int
	User     struct{ Login User }
	Body     string
	State    string
	Path     string
	Position int
}

func (p giteaPost) post() Post { return Post{p.User.Login, p.Body} }

type giteaPull struct {
	giteaPost
	Number      int
	Title       string
	Draft       bool
	MergeCommit string `json:"merge_commit_sha"`
	Head, Base  struct {
		Label, SHA string
		Repo       struct{ Owner struct{ Login User } }
	}
}

// Pulls implements [Forge].
func (g *Gitea) Pulls() (pulls []Pull) {
	g.t.Helper()
	for _, p := range giteaList[giteaPull](g, "GET ./pulls?state=all&") {
		pull := Pull{
			Number: p.Number, Author: p.User.Login, Title: strings.TrimPrefix(p.Title, "WIP: "), Body: p.Body,
			Branch: p.Head.Label, Base: p.Base.Label, Head: p.Head.SHA, Open: p.State == "open", Draft: p.Draft, MergeCommit: p.MergeCommit,
		}
		if owner := p.Head.Repo.Owner.Login; owner != giteaOwner {
			pull.Fork = owner
		}
		pulls = append(pulls, pull)
	}
	slices.SortFunc(pulls, func(a, b Pull) int { return a.Number - b.Number })
	return pulls
}

// IsOpen implements [Forge].
func (g *Gitea) IsOpen(number int) bool {
	g.t.Helper()
	var issue giteaPost
	g.Call("", fmt.Sprintf("GET ./issues/%d", number), nil, &issue)
	return issue.State == "open"
}

// Comments implements [Forge].
func (g *Gitea) Comments(number int) (posts []Post) {
	g.t.Helper()
	var comments []giteaPost
	g.Call("", fmt.Sprintf("GET ./issues/%d/comments", number), nil, &comments)
	for _, comment := range comments {
		posts = append(posts, comment.post())
	}
	return posts
}

func (g *Gitea) submitted(number int) []giteaPost {
	g.t.Helper()
	reviews := giteaList[giteaPost](g, fmt.Sprintf("GET ./pulls/%d/reviews?", number))
	return slices.DeleteFunc(reviews, func(review giteaPost) bool { return review.State == "PENDING" })
}

// Reviews implements [Forge].
func (g *Gitea) Reviews(number int) (posts []Post) {
	g.t.Helper()
	for _, review := range g.submitted(number) {
		if review.Body != "" {
			posts = append(posts, review.post())
		}
	}
	return posts
}

// Threads implements [Forge].
func (g *Gitea) Threads(number int) (threads []Thread) {
	g.t.Helper()
	var all []giteaPost
	for _, review := range g.submitted(number) {
		var comments []giteaPost
		g.Call("", fmt.Sprintf("GET ./pulls/%d/reviews/%d/comments", number, review.ID), nil, &comments)
		all = append(all, comments...)
	}
	slices.SortFunc(all, func(a, b giteaPost) int { return a.ID - b.ID })
	for _, comment := range all {
		i := slices.IndexFunc(threads, func(t Thread) bool { return t.File == comment.Path && t.Line == comment.Position })
		if i < 0 {
			i, threads = len(threads), append(threads, Thread{File: comment.Path, Line: comment.Position})
		}
		threads[i].Posts = append(threads[i].Posts, comment.post())
	}
	return threads
}
