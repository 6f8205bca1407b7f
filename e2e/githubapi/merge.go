package githubapi

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// A Protection is what a branch asks of a pull request. An admin's merge overrides it without a word, and nobody
// else may push to the branch.
type Protection struct {
	Checks    []string
	Approvals int
	// UpToDate asks that the head have all of the branch.
	UpToDate      bool
	LinearHistory bool
	MergeQueue    bool
	// Methods, if any, are the only ones that a ruleset allows.
	Methods []string
}

// Protect replaces a branch's protection.
func (s *Server) Protect(branch string, protection Protection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.protections[branch] = &protection
}

// Squash merges the pull request as somebody who minds no protection.
func (p *Pull) Squash() {
	p.update(func() {
		p.s.followBranches()
		p.mergeBy("squash", "", "")
	})
}

func (p *Pull) protection() Protection { return *cmp.Or(p.s.protections[p.baseBranch], &Protection{}) }

// standing is what GitHub says of merging, which is the same to an admin.
func (p *Pull) standing() Merge {
	if p.merge != (Merge{}) {
		return Merge{cmp.Or(p.merge.Mergeable, "MERGEABLE"), cmp.Or(p.merge.State, "CLEAN"), p.merge.Decision}
	}
	s, head, rules := p.s, p.tip(), p.protection()
	passes := func(check Check) bool { return slices.Contains([]string{"success", "neutral", "skipped"}, check.State) }
	lacks := func(name string) bool {
		return !slices.ContainsFunc(s.checks[head], func(check Check) bool { return check.Name == name && passes(check) })
	}
	merge := Merge{"MERGEABLE", "CLEAN", p.decision()}
	switch {
	case !s.bare.holds("merge-tree", "--write-tree", p.base, head):
		merge.Mergeable, merge.State = "CONFLICTING", "DIRTY"
	case rules.UpToDate && !s.bare.holds("merge-base", "--is-ancestor", p.base, head):
		merge.State = "BEHIND"
	case merge.Decision != "" && merge.Decision != "APPROVED", slices.ContainsFunc(rules.Checks, lacks):
		merge.State = "BLOCKED"
	case slices.ContainsFunc(s.checks[head], func(check Check) bool { return !passes(check) }):
		merge.State = "UNSTABLE"
	}
	return merge
}

// decision is empty where no rule asks for reviews.
func (p *Pull) decision() string {
	opinions := p.opinions(true)
	switch required := p.protection().Approvals; {
	case required == 0:
		return ""
	case slices.ContainsFunc(opinions, func(review Review) bool { return review.Event != "APPROVE" }):
		return "CHANGES_REQUESTED"
	case len(opinions) < required:
		return "REVIEW_REQUIRED"
	default:
		return "APPROVED"
	}
}

// mergeRefusal gives the reason for which the token's user may not merge by a method.
func (p *Pull) mergeRefusal(method string) string {
	state, rules := p.standing().State, p.protection()
	switch {
	case p.closed, state == "DIRTY":
		return "Pull Request is not mergeable"
	case p.draft:
		return "Pull Request is still a draft"
	case slices.Contains(p.s.settings.Forbidden, method):
		return "This method of merging is not allowed on this repository."
	case p.s.access[p.s.viewer.Login] == Admin:
		return ""
	case state == "BLOCKED", state == "BEHIND", rules.MergeQueue, rules.LinearHistory && method == "merge",
		len(rules.Methods) > 0 && !slices.Contains(rules.Methods, method):
		return "Repository rule violations found"
	default:
		return ""
	}
}

var closingKeyword = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)\b`)

func (p *Pull) mergeBy(method, title, message string) {
	s, work := p.s, repository(p.s.t.TempDir())
	message = cmp.Or(title, fmt.Sprintf("%s (#%d)", p.title, p.Number)) + "\n\n" + message
	s.must(s.bare.git("clone", "--quiet", "--shared", "--branch", p.baseBranch, ".", string(work)))
	for _, step := range map[string][][]string{
		"merge":  {{"merge", "--no-ff", "--message", message, p.head}},
		"squash": {{"merge", "--squash", p.head}, {"commit", "--allow-empty", "--message", message}},
		"rebase": {{"rebase", "--force-rebase", p.base, p.head}},
	}[method] {
		s.must(work.git(append([]string{"-c", "user.name=GitHub", "-c", "user.email=noreply@example.invalid"}, step...)...))
	}
	s.must(s.bare.git("fetch", "--quiet", string(work), "HEAD:refs/heads/"+p.baseBranch))
	p.closed, p.mergeCommit = true, s.must(work.git("rev-parse", "HEAD"))
	p.touch()

	for _, match := range closingKeyword.FindAllStringSubmatch(p.body+"\n"+message, -1) {
		number, _ := strconv.Atoi(match[1])
		if issue := s.issue(number); issue != nil && p.baseBranch == defaultBranch {
			issue.closed = true
			issue.touch()
		}
	}
	// Only this way of deleting a branch moves the pull requests that are stacked on it. Any other closes them.
	if s.settings.DeleteMergedBranches && p.from.owner == Owner {
		s.must(s.bare.git("update-ref", "-d", "refs/heads/"+p.branch))
		for _, stacked := range s.pulls {
			if !stacked.closed && stacked.baseBranch == p.branch {
				stacked.baseBranch = p.baseBranch
				stacked.touch()
			}
		}
	}
}
