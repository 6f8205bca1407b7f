package gitea_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/forgetest"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/forges"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

// These tests are of what only Gitea has. The package forges tests the rest.

type object = map[string]any

type rig struct {
	*testing.T
	*forgetest.Gitea
	place forge.Place
	repo  forge.Repository
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	local := gittest.New(t)
	local.CommitFile("app.txt", "one\n")
	local.Branch("feature")
	local.CommitFile("app.txt", "one\ntwo\n")
	r := &rig{T: t, Gitea: forgetest.StartGitea(t, local).(*forgetest.Gitea)}
	r.open(r.Setup().CloneURL)
	return r
}

func (r *rig) open(cloneURL string) {
	cfg := assert.Must(config.Parse("config.toml", []byte(r.Setup().Config)))
	var err error
	r.place, _, err = forges.Locate(r.Context(), []git.Route{{Fetch: cloneURL}}, cfg, nil)
	assert.NoError(r, err)
	r.repo = assert.Must(forges.Open(r.Context(), r.place, cfg, r.Setup().Env, forge.Options{FirstDelay: time.Millisecond}))
}

func TestAPendingReviewIsNeverPublished(t *testing.T) {
	r := newRig(t)
	client := r.repo.Pull(r.Propose(forgetest.Colleague, forgetest.Proposal{Branch: "feature"}))
	begin := func(body string) (begun struct{ ID int }) {
		r.Call(forgetest.Person, "POST ./pulls/1/reviews", object{"event": "PENDING", "body": forge.Hidden("earlier"), "comments": []object{{"path": "app.txt", "new_position": 2, "body": body}}}, &begun)
		return begun
	}
	review := forge.Review{Marker: "round", Body: "One thing.", Comments: []forge.Inline{{Marker: "a", File: "app.txt", Line: 2, Body: "Why?"}}}

	byHand := begin("A private thought.")
	err := client.PostReview(t.Context(), review)
	assert.Equal(t, true, errors.Is(err, forge.ErrRefused))
	assert.Contains(t, err.Error(), "submit or discard your pending review")
	assert.Equal(t, 0, len(assert.Must(client.Threads(t.Context()))))
	r.Call(forgetest.Person, fmt.Sprint("DELETE ./pulls/1/reviews/", byHand.ID), nil, nil)

	// This is what a try leaves when the server fails between the comments and the review.
	begin("Why?\n\n" + forge.Hidden("a"))
	assert.NoError(t, client.PostReview(t.Context(), review))
	assert.Equal(t, []int{1, 1}, []int{len(r.Reviews(1)), len(r.Threads(1)[0].Posts)})
}

func TestACommentAfterAThreadWasSettledIsHeard(t *testing.T) {
	r := newRig(t)
	client := r.repo.Pull(r.Propose(forgetest.Person, forgetest.Proposal{Branch: "feature"}))
	r.CommentOnLine(forgetest.Colleague, 1, "app.txt", 2, "Why?")
	id := assert.Must(client.Threads(t.Context()))[0].ID
	r.CommentOnLine(forgetest.Stranger, 1, "app.txt", 2, forge.Hidden("settles-"+id)+"\n\nNever mind.")
	assert.Equal(t, false, assert.Must(client.Threads(t.Context()))[0].Resolved)

	assert.NoError(t, client.Settle(t.Context(), id, "fixed", "Fixed."))
	r.CommentOnLine(forgetest.Colleague, 1, "app.txt", 2, "It is not.")
	threads := assert.Must(client.Threads(t.Context()))
	assert.Equal(t, []any{2, true, false, "It is not."}, []any{len(threads), threads[0].Resolved, threads[1].Resolved, threads[1].Comments[0].Body})
}

func TestATeamThatOnlyReadsIsNotTrusted(t *testing.T) {
	r := newRig(t)
	team := func(access string, members ...forgetest.User) {
		var made struct{ ID int }
		units := object{"repo.code": access, "repo.pulls": access, "repo.issues": access}
		r.Call("", "POST /orgs/"+r.place.Owner+"/teams", object{"name": r.place.Name + access, "permission": access, "units_map": units}, &made)
		r.Call("", "PUT ./teams/"+r.place.Name+access, nil, nil)
		for _, member := range members {
			r.Call("", fmt.Sprintf("PUT /teams/%d/members/%s", made.ID, member), nil, nil)
		}
	}
	team("read", forgetest.Stranger)
	team("write", forgetest.Person, forgetest.Bot)
	issue := r.OpenIssue(forgetest.Person, "Talk", "")
	for _, user := range []forgetest.User{forgetest.Stranger, forgetest.Bot, forgetest.Colleague} {
		r.Comment(user, issue, "Hello.")
	}
	writers := func() (can []bool) {
		for _, comment := range assert.Must(r.repo.Comments(t.Context(), issue)) {
			can = append(can, comment.CanWrite)
		}
		return can
	}
	// Only an admin can tell the colleague, who is in no team, from a reader.
	assert.Equal(t, []bool{false, true, false}, writers())
	r.Grant(forgetest.Person, forgetest.Admin)
	assert.Equal(t, []bool{false, true, true}, writers())
}

func TestAnyChangeToAReadersIssueMayBeAnEditOnlyIfThatIsPrivate(t *testing.T) {
	r := newRig(t)
	edited := func(number int) bool {
		return assert.Must(r.repo.Labelling(t.Context(), assert.Must(r.repo.Issue(t.Context(), number)), "go")).Edited
	}
	nextSecond := func() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }
	readers, writers := r.OpenIssue(forgetest.Reader, "A", "a"), r.OpenIssue(forgetest.Colleague, "B", "b")
	r.Label(forgetest.Colleague, writers, "go")
	r.Label(forgetest.Colleague, readers, "go")
	assert.Equal(t, false, edited(readers))
	nextSecond()
	r.Comment(forgetest.Reader, readers, "This is no edit.")
	assert.Equal(t, false, edited(readers))
	r.Call("", "PATCH .", object{"private": true}, nil)
	r.EditIssue(forgetest.Reader, readers, "", "Do something else.")
	r.Comment(forgetest.Reader, readers, "This hides the edit.")
	r.Comment(forgetest.Reader, writers, "Thanks.")
	assert.Equal(t, []bool{true, false}, []bool{edited(readers), edited(writers)})
}

func TestAForkGoesAroundARepositoryOfTheSameName(t *testing.T) {
	r := newRig(t)
	r.Call(forgetest.Person, "POST /user/repos", object{"name": r.place.Name}, nil)
	for range 2 {
		assert.Equal(t, r.place.Owner+"-"+r.place.Name, assert.Must(r.repo.Fork(t.Context())).Name)
	}
}

func TestAnOwnerGetsTheLogOfAJobOfActions(t *testing.T) {
	r := newRig(t)
	const job = "{runs-on: any, steps: [{run: make}]}"
	head := forgetest.Push(t, r, forgetest.Colleague, "feature", ".gitea/workflows/ci.yaml", "name: ci\non: push\njobs: {lint: "+job+", test: "+job+"}\n")

	// The test is the runner, which speaks JSON too.
	header := http.Header{"Content-Type": {"application/json"}}
	call := func(method string, body object, result any) {
		address := r.place.Site() + "/api/actions/runner.v1.RunnerService/" + method
		request := assert.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, address, bytes.NewReader(assert.Must(json.Marshal(body)))))
		request.Header = header
		response, err := http.DefaultClient.Do(request)
		assert.NoError(t, err)
		defer response.Body.Close()
		assert.Equal(t, http.StatusOK, response.StatusCode)
		assert.NoError(t, json.NewDecoder(response.Body).Decode(result))
	}
	var answer struct {
		Token  string
		Runner struct{ UUID, Token string }
		Task   struct {
			ID      string
			Context struct{ Job string }
		}
	}
	r.Call("", "POST ./actions/runners/registration-token", nil, &answer)
	call("Register", object{"name": "test", "token": answer.Token, "labels": []string{"any"}}, &answer)
	header.Set("X-Runner-Uuid", answer.Runner.UUID)
	header.Set("X-Runner-Token", answer.Runner.Token)
	for done, deadline := 0, time.Now().Add(time.Minute); done < 2 && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		answer.Task.ID = ""
		if call("FetchTask", object{}, &answer); answer.Task.ID != "" {
			row := object{"time": time.Now().UTC(), "content": answer.Task.Context.Job + " went wrong"}
			call("UpdateLog", object{"taskId": answer.Task.ID, "rows": []object{row}, "noMore": true}, &answer)
			call("UpdateTask", object{"state": object{"id": answer.Task.ID, "result": "RESULT_FAILURE", "stoppedAt": time.Now().UTC()}}, &answer)
			done++
		}
	}

	runs := assert.Must(r.repo.Runs(t.Context(), head))
	assert.Equal(t, 2, len(runs))
	assert.Equal(t, "", assert.Must(r.repo.Log(t.Context(), runs[0])))
	r.Call("", "POST ./transfer", object{"new_owner": forgetest.Person}, nil)
	r.open(strings.Replace(r.Setup().CloneURL, r.place.Owner, string(forgetest.Person), 1))
	for i, name := range []string{"lint", "test"} {
		assert.Equal(t, []any{drover.ChecksFailed, true}, []any{runs[i].State, strings.HasPrefix(runs[i].URL, r.place.Site())})
		assert.Contains(t, assert.Must(r.repo.Log(t.Context(), runs[i])), name+" went wrong")
	}
}
