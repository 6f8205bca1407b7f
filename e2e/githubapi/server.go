// Package githubapi is a stand-in for GitHub on loopback, for tests. It keeps issues and pull requests in memory, and
// their commits in a real bare repository. Each request and reply is checked against GitHub's published
// descriptions, and a mismatch fails the test.
package githubapi

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// The repository that a server has, apart from forks, and the one token that it accepts.
const (
	Owner = "acme"
	Name  = "widgets"
	Token = "made-up-github-token"
)

const (
	restPrefix  = "/api/v3"
	graphQLPath = "/api/graphql"
	maxPage     = 100
	maxBody     = 65536
)

// A Server has the layout of GitHub Enterprise Server. Its methods may be called at any time, from hooks too.
type Server struct {
	// APIURL is the base of the REST API.
	APIURL string
	// CloneURL serves the repository. Anyone may fetch, and a push needs [Token] as the password.
	CloneURL string

	t        testing.TB
	site     string
	bare     repository
	forks    string
	logStore string
	rest     *restDescription
	schema   *graphQLDescription

	planning sync.Mutex

	mu          sync.Mutex
	viewer      User
	access      map[string]Access
	hosted      map[string]*hosted
	settings    Settings
	protections map[string]*Protection
	issues      []*Issue
	pulls       []*Pull
	checks      map[string][]Check
	lastID      int
	clock       time.Time
	points      Points
	calls       []Call
	plan        Plan
	hook        func(Call, Moment)
	limitsFor   time.Duration
}

// Start serves the bare repository at a path until the test ends.
func Start(t testing.TB, bare string) *Server {
	t.Helper()
	return StartBehind(t, bare, func(server http.Handler) http.Handler { return server })
}

// StartBehind is [Start] with something between the server and its clients.
func StartBehind(t testing.TB, bare string, front func(http.Handler) http.Handler) *Server {
	t.Helper()
	s := &Server{
		t: t, bare: repository(bare), forks: t.TempDir(), clock: time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC),
		access: map[string]Access{}, checks: map[string][]Check{}, protections: map[string]*Protection{},
	}
	s.hosted = map[string]*hosted{Owner: {id: 1, owner: Owner, name: Name, bare: s.bare}}
	var err error
	if s.rest, err = loadREST(); err != nil {
		t.Fatal(err)
	}
	if s.schema, err = loadGraphQL(); err != nil {
		t.Fatal(err)
	}
	if isBare, err := s.bare.git("rev-parse", "--is-bare-repository"); isBare != "true" {
		t.Fatalf("%q is not a bare repository: %v", bare, err)
	}
	s.must(s.bare.git("config", "receive.hideRefs", "refs/pull"))
	s.SignIn(User{Login: "token-owner", Access: Write})

	mux := http.NewServeMux()
	s.routeREST(mux)
	mux.HandleFunc("POST "+graphQLPath, s.serveGraphQL)
	mux.HandleFunc("GET /{owner}/{repo}/info/refs", s.serveGit)
	mux.HandleFunc("POST /{owner}/{repo}/git-upload-pack", s.serveGit)
	mux.HandleFunc("POST /{owner}/{repo}/git-receive-pack", s.serveGit)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the GitHub stand-in does not serve %s %s", r.Method, r.URL)
		http.NotFound(w, r)
	})
	logs := httptest.NewServer(http.HandlerFunc(s.serveLog))
	t.Cleanup(logs.Close)
	s.logStore = logs.URL
	server := httptest.NewUnstartedServer(front(mux))
	s.site = "http://" + server.Listener.Addr().String()
	s.APIURL, s.CloneURL = s.site+restPrefix, s.cloneURL(s.hosted[Owner])
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return s
}

// Env returns the variables that point drover at the server.
func (s *Server) Env() []string {
	return []string{"GITHUB_API_URL=" + s.APIURL, "GH_ENTERPRISE_TOKEN=" + Token}
}

// Calls returns the API's requests so far, in order.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Points are what has counted against each API's hourly limit, which is 5,000 for a person.
type Points struct{ REST, GraphQL int }

// Points returns those so far. A request to REST costs one unless its answer is unchanged.
func (s *Server) Points() Points {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.points
}

// An object is a JSON object of GitHub's. The descriptions are its type.
type object = map[string]any

type reply struct {
	status int
	header http.Header
	// body is an object, a list of them, or nil.
	body any
}

// handle takes a valid request through the hook and the plan. effect runs under the lock.
func (s *Server) handle(w http.ResponseWriter, r *http.Request, operation Operation, effect func() reply) {
	if r.Header.Get("Authorization") != "Bearer "+Token {
		s.sendGeneral(w, problem(http.StatusUnauthorized, "Bad credentials"))
		return
	}
	call, hook := s.record(operation)
	hook(call, Before)
	var answer reply
	if call.Fault.takesEffect() {
		s.mu.Lock()
		answer = effect()
		s.mu.Unlock()
		hook(call, After)
	}
	s.deliver(w, call, answer)
}

func (s *Server) record(operation Operation) (Call, func(Call, Moment)) {
	s.planning.Lock()
	defer s.planning.Unlock()
	s.mu.Lock()
	call, plan, hook := Call{Number: len(s.calls) + 1, Operation: operation}, s.plan, s.hook
	s.mu.Unlock()
	if plan != nil {
		call.Fault = plan(call)
	}
	if hook == nil {
		hook = func(Call, Moment) {}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, call)
	return call, hook
}

func problem(status int, message string) reply {
	return reply{status: status, body: object{"message": message, "documentation_url": "https://docs.github.com/rest"}}
}

// sendGeneral sends an error that any request may get, and that the description lists under few of them.
func (s *Server) sendGeneral(w http.ResponseWriter, answer reply) {
	s.check("an error", s.rest.checkError(answer.body))
	send(w, answer)
}

func send(w http.ResponseWriter, answer reply) {
	maps.Copy(w.Header(), answer.header)
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(answer.status)
	if answer.body != nil {
		_, _ = w.Write(encode(answer.body)) // A test may have killed the client.
	}
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// readBody leaves the body to be read again. It reports false if the client left.
func readBody(r *http.Request) ([]byte, bool) {
	body, err := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body, err == nil
}

// check fails the test on a mismatch with GitHub's descriptions.
func (s *Server) check(what string, mismatch error) bool {
	if mismatch != nil {
		s.t.Errorf("%s does not fit GitHub's description: %v", what, mismatch)
	}
	return mismatch == nil
}

// must fails the test if the stand-in itself cannot work.
func (s *Server) must(out string, err error) string {
	if err != nil {
		s.t.Errorf("the GitHub stand-in failed: %v", err)
	}
	return out
}
