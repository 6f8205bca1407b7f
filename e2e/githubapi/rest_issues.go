package githubapi

import (
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

func (i *Issue) describe() object {
	labels := []object{}
	for _, label := range i.labels {
		labels = append(labels, object{"name": label})
	}
	described := object{
		"number": i.Number, "title": i.title, "body": orNull(i.body), "user": restUser(i.Author), "state": i.state(),
		"labels": labels, "comments": len(i.conversation.Comments), "updated_at": i.updated,
		"html_url": i.url(), "repository_url": i.s.APIURL + "/repos/" + Owner + "/" + Name,
	}
	if i.pull != nil {
		described["pull_request"] = object{"html_url": i.url()}
	}
	return described
}

func (i *Issue) get(*http.Request) reply { return found(i.describe()) }

// listIssues includes pull requests.
func (s *Server) listIssues(r *http.Request) reply {
	wanted := strings.FieldsFunc(r.URL.Query().Get("labels"), func(c rune) bool { return c == ',' })
	var issues []object
	for _, issue := range s.listed(r) {
		lacks := func(label string) bool {
			return !slices.ContainsFunc(issue.labels, func(has string) bool { return strings.EqualFold(has, label) })
		}
		if !slices.ContainsFunc(wanted, lacks) {
			issues = append(issues, issue.describe())
		}
	}
	return s.page(r, issues)
}

func (i *Issue) getEvents(r *http.Request) reply {
	var events []object
	for _, e := range i.events {
		described := object{"id": e.id, "event": e.kind, "actor": restUser(e.by), "created_at": e.at}
		if e.kind == "renamed" {
			described["rename"] = object{"from": e.from, "to": e.to}
		} else {
			described["label"] = object{"name": e.to}
		}
		events = append(events, described)
	}
	return i.s.page(r, events)
}

func (i *Issue) getBlockers(r *http.Request) reply {
	if i.s.settings.NoDependencies {
		return notFound()
	}
	var blockers []object
	for _, blocker := range i.blockers {
		blockers = append(blockers, blocker.describe())
	}
	return i.s.page(r, blockers)
}

func describeComment(comment Comment) object {
	return object{"id": comment.id, "node_id": nodeID("IssueComment", comment.id), "user": restUser(comment.Author), "body": comment.Body}
}

func (i *Issue) getComments(r *http.Request) reply {
	var comments []object
	for _, comment := range i.conversation.Comments {
		comments = append(comments, describeComment(comment))
	}
	return i.s.page(r, comments)
}

func (i *Issue) postComment(r *http.Request) reply {
	var request struct{ Body string }
	i.s.decode(r, &request)
	if utf8.RuneCountInString(request.Body) > maxBody {
		return validationFailed(bodyTooLong)
	}
	comment := Comment{Author: i.s.viewer, Body: request.Body}
	comment.id = i.s.addComment(&i.conversation, comment)
	i.touch()
	return reply{status: http.StatusCreated, body: describeComment(comment)}
}
