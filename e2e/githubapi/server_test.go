package githubapi

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// witness keeps the complaints that would fail a test.
type witness struct {
	testing.TB
	mu         sync.Mutex
	complaints []string
}

func (w *witness) Errorf(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.complaints = append(w.complaints, fmt.Sprintf(format, args...))
}

func (w *witness) take() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	all := strings.Join(w.complaints, "\n")
	w.complaints = nil
	return all
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, err := repository(dir).git(append([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args...)...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// repositories returns a bare repository with the branches main and topic, and a clone that is on topic.
func repositories(t *testing.T) (bare, work string) {
	bare, work = t.TempDir(), t.TempDir()
	git(t, bare, "init", "--bare", "-b", "main")
	git(t, work, "init", "-b", "main")
	if err := os.WriteFile(filepath.Join(work, "old name"), []byte("1\n2\n3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	git(t, work, "add", ".")
	git(t, work, "commit", "-m", "Begin")
	git(t, work, "switch", "-c", "topic")
	git(t, work, "mv", "old name", "new name")
	git(t, work, "commit", "-m", "Rename")
	git(t, work, "push", bare, "main", "topic")
	return bare, work
}

func request(t *testing.T, s *Server, method, path, body string) string {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, s.site+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	r.Header.Set("Authorization", "Bearer "+Token)
	r.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(response.StatusCode, " ", string(answer))
}

const repo = restPrefix + "/repos/acme/widgets"

func graphQL(query, variables string) string {
	return fmt.Sprintf(`{"query": %q, "variables": %s}`, query, variables)
}

func TestAMismatchFailsTheTest(t *testing.T) {
	bare, _ := repositories(t)
	w := &witness{TB: t}
	s := Start(w, bare)
	s.Open(Proposal{Head: "topic"})
	s.SetChecks("odd", Check{Name: "build", State: "splendid", Run: true})
	const draft = `query($n: Int!) {repository(owner: "acme", name: "widgets") {pullRequest(number: $n) {isDraft}}}`
	const resolve = `mutation($i: ResolveReviewThreadInput!) {resolveReviewThread(input: $i) {clientMutationId}}`
	for _, c := range []struct{ name, method, path, body, want string }{
		{"a good read", "GET", repo + "/pulls/1", "", ""},
		{"a good write", "POST", repo + "/pulls/1/reviews", `{"event": "COMMENT", "body": "x"}`, ""},
		{"a good query", "POST", graphQLPath, graphQL(draft, `{"n": 1}`), ""},
		{"another operation", "PUT", repo + "/pulls/1/update-branch", "", "does not serve"},
		{"a path's type", "GET", repo + "/pulls/one", "", "pull_number"},
		{"an unknown parameter", "GET", repo + "/commits/x/status?perPage=1", "", "perPage"},
		{"an enum", "POST", repo + "/pulls/1/reviews", `{"event": "REMARK"}`, "allowed values"},
		{"an unknown field", "POST", repo + "/pulls/1/reviews", `{"commit": "x"}`, `"commit" is unsupported`},
		{"a missing field", "POST", repo + "/pulls/1/comments/1/replies", `{}`, `"body" is missing`},
		{"a reply's enum", "GET", repo + "/commits/odd/check-runs", "", "the reply to checks/list-for-ref"},
		{"a query's field", "POST", graphQLPath, graphQL(`{viewer {nickname}}`, `{}`), "nickname"},
		{"a variable's type", "POST", graphQLPath, graphQL(draft, `{"n": "1"}`), "not of type Int!"},
		{"a missing variable", "POST", graphQLPath, graphQL(draft, `{}`), "not of type Int!"},
		{"an input's field", "POST", graphQLPath, graphQL(resolve, `{"i": {"thread": "x"}}`), "thread is not declared"},
		{"a null in a reply", "POST", graphQLPath, graphQL(`{viewer {url}}`, `{}`), "a GraphQL reply"},
	} {
		request(t, s, c.method, c.path, c.body)
		if got := w.take(); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: the complaint is %q, want %q", c.name, got, c.want)
		}
	}
}

func TestRepliesAreCheckedAsTheyAreSent(t *testing.T) {
	rest, err := loadREST()
	if err != nil {
		t.Fatal(err)
	}
	for name, answer := range map[string]reply{
		"missing fields":  {status: http.StatusOK, body: object{"number": 1}},
		"unlisted status": {status: http.StatusCreated, body: object{}},
		"misspelt field":  {status: http.StatusNotFound, body: object{"text": "gone"}},
	} {
		if rest.checkReply(routes()[0], answer) == nil {
			t.Errorf("a REST reply passed with %s", name)
		}
	}

	schema, err := loadGraphQL()
	if err != nil {
		t.Fatal(err)
	}
	query, err := schema.parse([]byte(graphQL(`{node(id: "x") {... on PullRequestReviewComment {state author {__typename}}}}`, `{}`)))
	if err != nil {
		t.Fatal(err)
	}
	for node, fits := range map[string]bool{
		`{"state": "PENDING", "author": {"__typename": "Bot"}}`:   true,
		`{"state": "PENDING", "author": null}`:                    true,
		`{"state": "PENDING", "author": {"__typename": "Issue"}}`: false,
		`{"state": "DRAFT", "author": null}`:                      false,
		`{"state": null, "author": null}`:                         false,
		`{"state": "PENDING"}`:                                    false,
		`{"state": "PENDING", "author": []}`:                      false,
	} {
		if err := schema.checkReply(query, []byte(`{"node": `+node+`}`)); (err == nil) != fits {
			t.Errorf("%s: got %v, want it to fit: %t", node, err, fits)
		}
	}
}

func TestRefusesWhatGitHubRefuses(t *testing.T) {
	bare, _ := repositories(t)
	s := Start(t, bare)
	s.Open(Proposal{Head: "topic"})
	const large = `{repository(owner: "acme", name: "widgets") {pullRequest(number: 1) {reviews(first: 101) {nodes {body}}}}}`
	if got := request(t, s, "POST", graphQLPath, graphQL(large, `{}`)); !strings.Contains(got, "EXCESSIVE_PAGINATION") {
		t.Errorf("a page of 101 gave %s", got)
	}
	for name, review := range map[string]string{
		"an unchanged line of a renamed file": `"comments": [{"path": "new name", "line": 1, "body": "x"}]`,
		"a long body":                         `"body": "` + strings.Repeat("x", maxBody+1) + `"`,
		"an unknown commit":                   `"commit_id": "` + strings.Repeat("1", 40) + `"`,
	} {
		if got := request(t, s, "POST", repo+"/pulls/1/reviews", `{"event": "COMMENT", `+review+`}`); !strings.HasPrefix(got, "422") {
			t.Errorf("%s gave %.100s", name, got)
		}
	}
}

func TestThePullRefFollowsPushes(t *testing.T) {
	for _, fork := range []bool{false, true} {
		bare, work := repositories(t)
		s := Start(t, bare)
		pull := s.Open(Proposal{Head: "topic", Fork: fork})
		withPassword := func(password string) string {
			return strings.Replace(s.cloneURL(pull.from), "://", "://x-access-token:"+password+"@", 1)
		}
		for _, remote := range []string{pull.HeadRepository, withPassword(Token)} {
			git(t, work, "commit", "--allow-empty", "-m", "More")
			git(t, work, "push", remote, "topic")
			git(t, work, "fetch", s.CloneURL, "refs/pull/1/head")
			if got, want := git(t, work, "rev-parse", "FETCH_HEAD"), git(t, work, "rev-parse", "HEAD"); got != want || pull.Head() != want {
				t.Errorf("fork %t: after a push to %s the ref is at %s, want %s", fork, remote, got, want)
			}
		}
		git(t, work, "commit", "--allow-empty", "-m", "Refused")
		for _, push := range [][2]string{{withPassword("wrong"), "topic"}, {bare, "topic:refs/pull/1/head"}} {
			if _, err := repository(work).git("push", push[0], push[1]); err == nil {
				t.Errorf("fork %t: the push %v was taken", fork, push)
			}
		}
	}
}
