package githubapi

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
)

const repositoryPath = "/repos/{owner}/{repo}"

type route struct {
	operation    Operation
	method, path string
	serve        func(*Server, *http.Request) reply
}

func routes() []route {
	const pull = repositoryPath + "/pulls/{pull_number}"
	return []route{
		{GetPull, http.MethodGet, pull, onPull((*Pull).get)},
		{PostReview, http.MethodPost, pull + "/reviews", onPull((*Pull).postReview)},
		{PostReply, http.MethodPost, pull + "/comments/{comment_id}/replies", onPull((*Pull).postReply)},
		{GetPermission, http.MethodGet, repositoryPath + "/collaborators/{username}/permission", (*Server).getPermission},
		{GetStatuses, http.MethodGet, repositoryPath + "/commits/{ref}/status", (*Server).getStatuses},
		{GetCheckRuns, http.MethodGet, repositoryPath + "/commits/{ref}/check-runs", (*Server).getCheckRuns},
	}
}

func (s *Server) routeREST(mux *http.ServeMux) {
	for _, route := range routes() {
		mux.HandleFunc(route.method+" "+restPrefix+route.path, func(w http.ResponseWriter, r *http.Request) {
			if _, ok := readBody(r); !ok {
				return
			}
			if !s.check("a request for "+string(route.operation), s.rest.checkRequest(route, r)) {
				s.sendGeneral(w, problem(http.StatusBadRequest, "Invalid request."))
				return
			}
			s.handle(w, r, route.operation, func() reply {
				answer := notFound()
				if r.PathValue("owner") == Owner && r.PathValue("repo") == Name {
					answer = route.serve(s, r)
				}
				s.rest.complete(route, answer)
				s.check("the reply to "+string(route.operation), s.rest.checkReply(route, answer))
				return answer
			})
		})
	}
}

func notFound() reply { return problem(http.StatusNotFound, "Not Found") }

func onPull(serve func(*Pull, *http.Request) reply) func(*Server, *http.Request) reply {
	return func(s *Server, r *http.Request) reply {
		number, _ := strconv.Atoi(r.PathValue("pull_number"))
		if pull := s.pull(Owner, Name, number); pull != nil {
			return serve(pull, r)
		}
		return notFound()
	}
}

func (p *Pull) get(*http.Request) reply {
	s := p.s
	describe := func(owner string, id int) object {
		return object{"id": id, "name": Name, "full_name": owner + "/" + Name, "clone_url": s.cloneURL(owner)}
	}
	base := object{"ref": p.proposal.Base, "sha": p.base(), "repo": describe(Owner, 1)}
	head := object{"ref": p.proposal.Head, "sha": p.Head(), "repo": describe(Owner, 1)}
	if p.forkDeleted {
		head["repo"] = nil
	} else if p.proposal.Fork {
		head["repo"] = describe(p.headOwner(), 1+p.Number)
	}
	state := "open"
	if p.closed {
		state = "closed"
	}
	return reply{status: http.StatusOK, body: object{
		"number": p.Number, "node_id": p.nodeID(), "title": p.proposal.Title, "state": state, "draft": p.proposal.Draft,
		"html_url": fmt.Sprintf("%s/%s/%s/pull/%d", s.site, Owner, Name, p.Number), "head": head, "base": base,
	}}
}

func (s *Server) getPermission(r *http.Request) reply {
	role, known := s.access[r.PathValue("username")]
	if !known {
		return notFound()
	}
	// Anyone may read a public repository, and the permission knows only the older roles.
	role = cmp.Or(role, Read)
	permission := cmp.Or(map[Access]Access{Triage: Read, Maintain: Write}[role], role)
	return reply{status: http.StatusOK, body: object{"permission": permission, "role_name": role}}
}

func (s *Server) getStatuses(r *http.Request) reply {
	sha := r.PathValue("ref")
	statuses, seen := []object{}, map[string]bool{}
	for _, check := range s.checks[sha] {
		if !check.Run {
			statuses = append(statuses, object{"context": check.Name, "state": check.State})
			seen[check.State] = true
		}
	}
	state := "success"
	if seen["failure"] || seen["error"] {
		state = "failure"
	} else if seen["pending"] || len(statuses) == 0 {
		state = "pending"
	}
	return s.page(r, "statuses", statuses, object{"state": state, "sha": sha})
}

func (s *Server) getCheckRuns(r *http.Request) reply {
	sha := r.PathValue("ref")
	runs := []object{}
	for _, check := range s.checks[sha] {
		run := object{"name": check.Name, "head_sha": sha, "status": "completed", "conclusion": check.State}
		if check.State == "pending" {
			run["status"], run["conclusion"] = "in_progress", nil
		}
		if check.WorkflowRun != "" {
			run["details_url"] = fmt.Sprintf("%s/%s/%s/actions/runs/%s/job/%d", s.site, Owner, Name, check.WorkflowRun, len(runs)+1)
		}
		if check.Run {
			runs = append(runs, run)
		}
	}
	return s.page(r, "check_runs", runs, object{})
}

// page puts the requested page of a list in body. Like GitHub, it lowers a size that is too large without a word.
func (s *Server) page(r *http.Request, field string, list []object, body object) reply {
	query := r.URL.Query()
	number, _ := strconv.Atoi(query.Get("page"))
	size, _ := strconv.Atoi(query.Get("per_page"))
	number, size = max(number, 1), min(cmp.Or(max(size, 0), 30), maxPage)
	body["total_count"], body[field] = len(list), list[min((number-1)*size, len(list)):min(number*size, len(list))]
	header := http.Header{}
	if number*size < len(list) {
		query.Set("page", strconv.Itoa(number+1))
		header.Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.site, r.URL.Path, query.Encode()))
	}
	return reply{http.StatusOK, header, body}
}
