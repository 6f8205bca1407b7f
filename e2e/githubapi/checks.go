package githubapi

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// A Check is a commit status or a check run.
type Check struct {
	Name string
	// State is "pending", or else a status's state or a run's conclusion, such as "success" or "failure".
	State            string
	Description, URL string
	Run              bool
	// WorkflowRun is the id of the run of GitHub Actions that a check run is a job of.
	WorkflowRun string
	// Log is a job's, which has expired if it is empty.
	Log string
	// Text and Annotations are a check run's output. Each annotation is a failure on the first line of its key.
	Text        string
	Annotations map[string]string

	id  int
	sha string
}

// SetChecks replaces the checks of a commit. Each is newer than the one before it.
func (s *Server) SetChecks(sha string, checks ...Check) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checks[sha] = nil
	for _, check := range checks {
		s.addCheck(sha, check)
	}
}

// SetCheck replaces a commit's check of the same name, or adds one.
func (s *Server) SetCheck(sha string, check Check) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checks[sha] = slices.DeleteFunc(s.checks[sha], func(old Check) bool { return old.Name == check.Name })
	s.addCheck(sha, check)
}

func (s *Server) addCheck(sha string, check Check) {
	check.id, check.sha = s.nextID(), sha
	s.checks[sha] = append(s.checks[sha], check)
}

func (s *Server) checkRun(id int) (Check, bool) {
	for _, checks := range s.checks {
		if i := slices.IndexFunc(checks, func(check Check) bool { return check.Run && check.id == id }); i >= 0 {
			return checks[i], true
		}
	}
	return Check{}, false
}

func onCheck(parameter string, serve func(*Server, Check, *http.Request) reply) handler {
	return func(s *Server, r *http.Request) reply {
		if check, ok := s.checkRun(numberIn(r, parameter)); ok {
			return serve(s, check, r)
		}
		return notFound()
	}
}

func (s *Server) getStatuses(r *http.Request) reply {
	sha := r.PathValue("ref")
	statuses, seen := []object{}, map[string]bool{}
	for _, check := range s.checks[sha] {
		if !check.Run {
			statuses = append(statuses, object{
				"id": check.id, "context": check.Name, "state": check.State, "description": orNull(check.Description), "target_url": orNull(check.URL),
			})
			seen[check.State] = true
		}
	}
	state := "success"
	if seen["failure"] || seen["error"] {
		state = "failure"
	} else if seen["pending"] || len(statuses) == 0 {
		state = "pending"
	}
	return s.pageIn(r, "statuses", statuses, object{"state": state, "sha": sha})
}

func (s *Server) getCheckRuns(r *http.Request) reply {
	var runs []object
	for _, check := range s.checks[r.PathValue("ref")] {
		if check.Run {
			runs = append(runs, s.describeRun(check))
		}
	}
	return s.pageIn(r, "check_runs", runs, object{})
}

func (s *Server) describeRun(check Check) object {
	run := object{
		"id": check.id, "name": check.Name, "head_sha": check.sha, "status": "completed", "conclusion": check.State,
		"details_url": orNull(check.URL), "output": object{"title": orNull(check.Description), "text": orNull(check.Text)},
	}
	if check.State == "pending" {
		run["status"], run["conclusion"] = "in_progress", nil
	}
	if check.WorkflowRun != "" {
		run["details_url"] = fmt.Sprintf("%s/%s/%s/actions/runs/%s/job/%d", s.site, Owner, Name, check.WorkflowRun, check.id)
		run["app"] = object{"slug": "github-actions"}
	}
	return run
}

func (s *Server) getCheckRun(check Check, _ *http.Request) reply { return found(s.describeRun(check)) }

func (s *Server) getAnnotations(check Check, r *http.Request) reply {
	var annotations []object
	for _, file := range slices.Sorted(maps.Keys(check.Annotations)) {
		annotations = append(annotations, object{"path": file, "start_line": 1, "annotation_level": "failure", "message": check.Annotations[file]})
	}
	return s.page(r, annotations)
}

func (s *Server) getLog(check Check, _ *http.Request) reply {
	if check.Log == "" {
		return notFound()
	}
	return reply{status: http.StatusFound, header: http.Header{"Location": {fmt.Sprint(s.logStore, "/?job=", check.id)}}}
}

// serveLog is the other host, on which GitHub keeps logs.
func (s *Server) serveLog(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.t.Errorf("the token was sent to the store of logs")
	}
	id, _ := strconv.Atoi(r.URL.Query().Get("job"))
	s.mu.Lock()
	check, _ := s.checkRun(id)
	s.mu.Unlock()
	_, _ = io.WriteString(w, "\uFEFF") // A test may have killed the client.
	for line := range strings.Lines(check.Log) {
		_, _ = io.WriteString(w, "2020-01-01T00:00:00.0000000Z "+line)
	}
}
