package githubapi

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const repositoryPath = "/repos/{owner}/{repo}"

type route struct {
	operation    Operation
	method, path string
	serve        handler
}

type handler = func(*Server, *http.Request) reply

func routes() []route {
	const (
		get, post = http.MethodGet, http.MethodPost
		pull      = repositoryPath + "/pulls/{pull_number}"
		issue     = repositoryPath + "/issues/{issue_number}"
		checkRun  = repositoryPath + "/check-runs/{check_run_id}"
	)
	return []route{
		{GetPull, get, pull, onPull((*Pull).get)},
		{EditPull, http.MethodPatch, pull, onPull((*Pull).patch)},
		{MergePull, http.MethodPut, pull + "/merge", onPull((*Pull).putMerge)},
		{PostReview, post, pull + "/reviews", onPull((*Pull).postReview)},
		{PostReply, post, pull + "/comments/{comment_id}/replies", onPull((*Pull).postReply)},
		{ListPulls, get, repositoryPath + "/pulls", (*Server).listPulls},
		{PostPull, post, repositoryPath + "/pulls", (*Server).postPull},

		{GetRepository, get, repositoryPath, (*Server).getRepository},
		{PostFork, post, repositoryPath + "/forks", (*Server).postFork},
		{GetBranch, get, repositoryPath + "/branches/{branch}", (*Server).getBranch},
		{GetRules, get, repositoryPath + "/rules/branches/{branch}", (*Server).getRules},
		{GetPermission, get, repositoryPath + "/collaborators/{username}/permission", (*Server).getPermission},

		{GetStatuses, get, repositoryPath + "/commits/{ref}/status", (*Server).getStatuses},
		{GetCheckRuns, get, repositoryPath + "/commits/{ref}/check-runs", (*Server).getCheckRuns},
		{GetCheckRun, get, checkRun, onCheck("check_run_id", (*Server).getCheckRun)},
		{GetAnnotations, get, checkRun + "/annotations", onCheck("check_run_id", (*Server).getAnnotations)},
		{GetLog, get, repositoryPath + "/actions/jobs/{job_id}/logs", onCheck("job_id", (*Server).getLog)},

		{ListIssues, get, repositoryPath + "/issues", (*Server).listIssues},
		{GetIssue, get, issue, onIssue((*Issue).get)},
		{GetComments, get, issue + "/comments", onIssue((*Issue).getComments)},
		{PostComment, post, issue + "/comments", onIssue((*Issue).postComment)},
		{GetEvents, get, issue + "/events", onIssue((*Issue).getEvents)},
		{GetBlockers, get, issue + "/dependencies/blocked_by", onIssue((*Issue).getBlockers)},
	}
}

func (s *Server) routeREST(mux *http.ServeMux) {
	for _, route := range routes() {
		// A branch's name may have slashes.
		pattern := strings.Replace(route.path, "{branch}", "{branch...}", 1)
		mux.HandleFunc(route.method+" "+restPrefix+pattern, func(w http.ResponseWriter, r *http.Request) {
			if _, ok := readBody(r); !ok {
				return
			}
			if !s.check("a request for "+string(route.operation), s.rest.checkRequest(route, r)) {
				s.sendGeneral(w, problem(http.StatusBadRequest, "Invalid request."))
				return
			}
			s.handle(w, r, route.operation, func() reply { return s.serveREST(route, r) })
		})
	}
}

func (s *Server) serveREST(route route, r *http.Request) reply {
	answer := notFound()
	// Of a fork, only the branches are served.
	if route.operation == GetBranch || r.PathValue("owner") == Owner && r.PathValue("repo") == Name {
		answer = route.serve(s, r)
	}
	if r.Method == http.MethodGet && answer.status == http.StatusOK {
		tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(encode(answer.body)))
		if r.Header.Get("If-None-Match") == tag {
			return reply{status: http.StatusNotModified, header: http.Header{"Etag": {tag}}}
		}
		answer.header = http.Header{"Etag": {tag}, "Link": answer.header["Link"]}
	}
	s.points.REST++
	s.rest.complete(route, answer)
	s.check("the reply to "+string(route.operation), s.rest.checkReply(route, answer))
	return answer
}

func found(body any) reply { return reply{status: http.StatusOK, body: body} }

func notFound() reply { return problem(http.StatusNotFound, "Not Found") }

func numberIn(r *http.Request, name string) int {
	number, _ := strconv.Atoi(r.PathValue(name))
	return number
}

func onPull(serve func(*Pull, *http.Request) reply) handler {
	return func(s *Server, r *http.Request) reply {
		if issue := s.issue(numberIn(r, "pull_number")); issue != nil && issue.pull != nil {
			return serve(issue.pull, r)
		}
		return notFound()
	}
}

func onIssue(serve func(*Issue, *http.Request) reply) handler {
	return func(s *Server, r *http.Request) reply {
		if issue := s.issue(numberIn(r, "issue_number")); issue != nil {
			return serve(issue, r)
		}
		return notFound()
	}
}

func (s *Server) decode(r *http.Request, into any) { s.must("", json.NewDecoder(r.Body).Decode(into)) }

// page gives the requested page of a list. Like GitHub, it lowers a size that is too large without a word.
func (s *Server) page(r *http.Request, list []object) reply {
	query := r.URL.Query()
	number, _ := strconv.Atoi(query.Get("page"))
	size, _ := strconv.Atoi(query.Get("per_page"))
	number, size = max(number, 1), min(cmp.Or(max(size, 0), 30), maxPage)
	header := http.Header{}
	if number*size < len(list) {
		query.Set("page", strconv.Itoa(number+1))
		header.Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.site, r.URL.Path, query.Encode()))
	}
	return reply{http.StatusOK, header, append([]object{}, list[min((number-1)*size, len(list)):min(number*size, len(list))]...)}
}

// pageIn puts that page in a field of body.
func (s *Server) pageIn(r *http.Request, field string, list []object, body object) reply {
	answer := s.page(r, list)
	body["total_count"], body[field] = len(list), answer.body
	answer.body = body
	return answer
}

// listed keeps the issues in the requested state, and orders them. The newest comes first by default.
func (s *Server) listed(r *http.Request) (issues []*Issue) {
	state := cmp.Or(r.URL.Query().Get("state"), "open")
	for _, issue := range s.issues {
		if state == "all" || state == issue.state() {
			issues = append(issues, issue)
		}
	}
	if r.URL.Query().Get("direction") != "asc" {
		slices.Reverse(issues)
	}
	return issues
}
