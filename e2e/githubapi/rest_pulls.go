package githubapi

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxTitle = 256

func (p *Pull) label() string { return p.from.owner + ":" + p.branch }

func (p *Pull) describe() object {
	s := p.s
	head := object{"label": p.label(), "ref": p.branch, "sha": p.head, "repo": s.describe(p.from)}
	if p.from.deleted {
		head["repo"] = nil
	}
	described := object{
		"number": p.Number, "node_id": p.nodeID(), "title": p.title, "body": orNull(p.body), "user": restUser(p.Author),
		"state": p.state(), "draft": p.draft, "updated_at": p.updated, "html_url": p.url(),
		"head": head, "base": object{"ref": p.baseBranch, "sha": p.base, "repo": s.describe(s.hosted[Owner])},
		// Until the merge, this is the commit of a trial.
		"merge_commit_sha": cmp.Or(p.mergeCommit, strings.Repeat("7", len(p.head))),
	}
	if p.mergeCommit != "" {
		described["merged_at"] = p.updated
	}
	return described
}

func (p *Pull) get(*http.Request) reply {
	p.s.followBranches()
	return found(p.describe())
}

func (s *Server) listPulls(r *http.Request) reply {
	s.followBranches()
	head := r.URL.Query().Get("head")
	var pulls []object
	for _, issue := range s.listed(r) {
		// A filter without an owner is ignored.
		if issue.pull != nil && (!strings.Contains(head, ":") || head == issue.pull.label()) {
			pulls = append(pulls, issue.pull.describe())
		}
	}
	return s.page(r, pulls)
}

func (s *Server) postPull(r *http.Request) reply {
	var proposal Proposal
	s.decode(r, &proposal)
	from := s.hosted[Owner]
	if owner, branch, named := strings.Cut(proposal.Head, ":"); named {
		from, proposal.Head = s.hosted[owner], branch
	}
	s.followBranches()
	switch {
	case from == nil || s.branches(from)[proposal.Head] == "":
		return invalidField("head")
	case s.branches(s.hosted[Owner])[proposal.Base] == "":
		return invalidField("base")
	case proposal.Title == "" || utf8.RuneCountInString(proposal.Title) > maxTitle:
		return invalidField("title")
	case utf8.RuneCountInString(proposal.Body) > maxBody:
		return validationFailed(bodyTooLong)
	case proposal.Draft && s.settings.NoDrafts:
		return validationFailed("Draft pull requests are not supported in this repository.")
	case s.bare.holds("merge-base", "--is-ancestor", s.branches(from)[proposal.Head], "refs/heads/"+proposal.Base):
		return validationFailed("No commits between " + proposal.Base + " and " + proposal.Head)
	case slices.ContainsFunc(s.pulls, func(p *Pull) bool {
		return !p.closed && p.from == from && p.branch == proposal.Head && p.baseBranch == proposal.Base
	}):
		return validationFailed("A pull request already exists for " + from.owner + ":" + proposal.Head + ".")
	}
	proposal.Author = s.viewer
	return reply{status: http.StatusCreated, body: s.addPull(from, proposal).describe()}
}

func invalidField(name string) reply {
	return unprocessable("Validation Failed", []object{{"resource": "PullRequest", "field": name, "code": "invalid"}})
}

func (p *Pull) patch(r *http.Request) reply {
	var request struct{ Title, Body, Base string }
	p.s.decode(r, &request)
	p.s.followBranches()
	switch {
	case request.Base != "" && p.closed:
		return validationFailed("Cannot change the base branch of a closed pull request.")
	case request.Base != "" && p.s.branches(p.s.hosted[Owner])[request.Base] == "":
		return invalidField("base")
	case utf8.RuneCountInString(request.Body) > maxBody:
		return validationFailed(bodyTooLong)
	}
	p.title, p.body, p.baseBranch = cmp.Or(request.Title, p.title), cmp.Or(request.Body, p.body), cmp.Or(request.Base, p.baseBranch)
	p.touch()
	return p.get(r)
}

func (p *Pull) putMerge(r *http.Request) reply {
	request := struct {
		SHA     string
		Method  string `json:"merge_method"`
		Title   string `json:"commit_title"`
		Message string `json:"commit_message"`
	}{Method: "merge"}
	p.s.decode(r, &request)
	if !p.s.mayPush(p.s.hosted[Owner]) {
		return notFound()
	}
	if head := p.tip(); request.SHA != "" && request.SHA != head {
		return problem(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	}
	if reason := p.mergeRefusal(request.Method); reason != "" {
		return problem(http.StatusMethodNotAllowed, reason)
	}
	p.mergeBy(request.Method, request.Title, request.Message)
	return found(object{"sha": p.mergeCommit, "merged": true})
}
