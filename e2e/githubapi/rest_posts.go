package githubapi

import (
	"cmp"
	"net/http"
	"strconv"
	"unicode/utf8"
)

const (
	pendingReview = "User can only have one pending review per pull request"
	bodyTooLong   = "Body is too long (maximum is 65536 characters)"
)

type reviewRequest struct {
	Commit      string `json:"commit_id"`
	Event, Body string
	Comments    []struct {
		Path, Side, Body string
		Line             int
	}
}

func (p *Pull) postReview(r *http.Request) reply {
	s := p.s
	var request reviewRequest
	s.decode(r, &request)
	request.Commit = cmp.Or(request.Commit, p.tip())
	if reason := p.refusal(request); reason != "" {
		return unprocessable("Unprocessable Entity", []string{reason})
	}
	id := p.addReview(Review{Author: s.viewer, Commit: request.Commit, Event: request.Event, Body: request.Body})
	for _, c := range request.Comments {
		p.addThread(Thread{Commit: request.Commit, File: c.Path, Line: c.Line, Comments: []Comment{{Author: s.viewer, Body: c.Body}}})
	}
	return reply{status: http.StatusOK, body: object{
		"id": id, "body": request.Body, "state": reviewState(request.Event), "commit_id": request.Commit,
	}}
}

// refusal gives the reason for which GitHub would take none of a review.
func (p *Pull) refusal(request reviewRequest) string {
	if _, err := p.s.bare.git("rev-parse", "--verify", "--end-of-options", request.Commit+"^{commit}"); err != nil {
		return "The commitOID is not part of the pull request"
	}
	if p.hasPendingReview() {
		return pendingReview
	}
	if utf8.RuneCountInString(request.Body) > maxBody {
		return bodyTooLong
	}
	for _, c := range request.Comments {
		if utf8.RuneCountInString(c.Body) > maxBody {
			return bodyTooLong
		}
		if c.Side == "LEFT" || !p.inDiff(p.base, request.Commit, c.Path, c.Line) {
			return "Line could not be resolved"
		}
	}
	return ""
}

func reviewState(event string) string {
	states := map[string]string{"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
	return cmp.Or(states[event], "PENDING")
}

func (p *Pull) postReply(r *http.Request) reply {
	s := p.s
	var request struct{ Body string }
	s.decode(r, &request)
	for _, thread := range p.threads {
		// GitHub takes no replies to replies.
		if len(thread.Comments) == 0 || strconv.Itoa(thread.Comments[0].id) != r.PathValue("comment_id") {
			continue
		}
		if p.hasPendingReview() {
			return validationFailed(pendingReview)
		}
		if utf8.RuneCountInString(request.Body) > maxBody {
			return validationFailed(bodyTooLong)
		}
		id := s.addComment(thread, Comment{Author: s.viewer, Body: request.Body})
		p.addReview(Review{Author: s.viewer, Commit: thread.Commit, Event: "COMMENT", OfReply: true})
		return reply{status: http.StatusCreated, body: object{"id": id, "body": request.Body, "path": thread.File}}
	}
	return notFound()
}

func validationFailed(reason string) reply {
	return unprocessable("Validation Failed", []object{{"code": "custom", "message": reason}})
}

func unprocessable(message string, errors any) reply {
	answer := problem(http.StatusUnprocessableEntity, message)
	answer.body.(object)["errors"] = errors
	return answer
}
