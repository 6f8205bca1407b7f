package reviewrules

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/review/findings"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	verifySource = "verify"
	// threadBytes is how much of a pull request's thread is kept.
	threadBytes = 8 << 10
)

// A Claim is one report of a problem, from a reviewer or a pull request's thread. Claims with the same
// root cause become one [Finding].
type Claim struct {
	drover.Report
	// Thread is the id of the pull request's thread that the claim comes from, if any.
	Thread string `json:"thread,omitempty"`
	// Remark is set if Thread takes no reply, and cannot be resolved.
	Remark bool `json:"remark,omitempty"`
	// Comments counts the thread's comments from trusted authors, apart from drover's own.
	Comments int `json:"comments,omitempty"`
	// Outsider is set if the author is not trusted. Their text must not reach the fixer.
	Outsider bool `json:"outsider,omitempty"`
}

func claimsOf(reports []drover.Report, angle string, in Answered) []Claim {
	claims := make([]Claim, len(reports))
	for i, report := range reports {
		report.Source, report.File = angle, strings.TrimPrefix(strings.TrimSpace(report.File), in.Dir+"/")
		in.mask(&report.Summary, &report.File, &report.Recommendation)
		file := path.Clean(report.File)
		switch {
		case file == ".":
			report.File = ""
		case path.IsAbs(file) || file == ".." || strings.HasPrefix(file, "../") || strings.HasPrefix(file, "~"):
			// The finding may still be true, so only its place is dropped.
			report.Summary += " (It points outside the repository, at " + text.Line(report.File, 200) + ".)"
			report.File, report.Line = "", 0
		default:
			report.File = file
		}
		claims[i] = Claim{Report: report}
	}
	return claims
}

// hear makes claims of the unresolved threads that the review has not dealt with,
// or on which somebody trusted has said more since.
func (s State) hear(threads []Thread) (claims []Claim) {
	weighed := map[string]int{}
	for _, finding := range s.Findings {
		for _, claim := range append([]Claim{{Thread: finding.OwnThread}}, finding.Claims...) {
			// A fix resolves its thread, so a fixed finding's thread that is open again must be heard
			// again.
			if finding.Status != drover.FindingFixed || claim.Remark {
				weighed[claim.Thread] = max(weighed[claim.Thread], claim.Comments)
			}
		}
	}
	for _, thread := range threads {
		if thread.Resolved || len(thread.Comments) == 0 {
			continue
		}
		claim := s.claimOf(thread)
		if comments, known := weighed[thread.ID]; !known || claim.Comments > comments {
			claims = append(claims, claim)
		}
	}
	return claims
}

func (s State) claimOf(thread Thread) Claim {
	first := thread.Comments[0]
	claim := Claim{Thread: thread.ID, Remark: thread.Remark, Outsider: !s.trusts(first), Report: drover.Report{
		Severity: drover.SeverityMedium, File: thread.File, Line: thread.Line, Source: "@" + first.Author, Summary: first.Body,
	}}
	for i, comment := range thread.Comments {
		if s.trusts(comment) && !comment.Own {
			claim.Comments++
		}
		if i > 0 && (claim.Outsider || s.trusts(comment)) {
			claim.Summary += "\n\nReply by " + comment.Author + ": " + comment.Body
		}
	}
	claim.Summary = text.Head(claim.Summary, threadBytes)
	return claim
}

// Unheard reports whether a trusted author has written something that no round has considered. Other
// authors do not count, so they cannot keep a review open by commenting.
func (s State) Unheard(threads []Thread) bool {
	return slices.ContainsFunc(s.hear(threads), func(c Claim) bool { return c.Comments > 0 })
}

// trusts reports whether a comment is drover's own, or from a person with write access or a listed bot. It
// ignores the suffix [bot], since only one of GitHub's two APIs adds it.
func (s State) trusts(c Comment) bool {
	if !c.Bot || c.Own {
		return c.CanWrite || c.Own
	}
	bare := func(login string) string { return strings.ToLower(strings.TrimSuffix(login, "[bot]")) }
	return slices.ContainsFunc(s.Spec.Bots, func(listed string) bool { return bare(listed) == bare(c.Author) })
}

// linkOwnThreads finds where each finding was posted.
func (s *step) linkOwnThreads(threads []Thread) {
	for i, finding := range s.Findings {
		if finding.ThreadID == "" || finding.Posted {
			continue
		}
		s.Findings[i].Posted = true
		for _, thread := range threads {
			if len(thread.Comments) > 0 && thread.Comments[0].Own && strings.Contains(thread.Comments[0].Body, s.ThreadMarker(finding)) {
				s.Findings[i].OwnThread = thread.ID
			}
		}
	}
}

// claims returns the round's claims so far, in an order that does not depend on who answered first.
func (s State) claims() (claims []Claim) {
	for _, job := range s.Round.Jobs {
		claims = append(claims, job.Claims...)
	}
	return append(claims, s.Round.Heard...)
}

// clusters groups the round's claims by root cause.
func (s State) clusters() [][]Claim {
	claims := s.claims()
	items := make([]findings.Item, len(claims))
	for i, claim := range claims {
		items[i] = findings.Item{File: claim.File, Line: claim.Line, Recommendation: claim.Recommendation}
	}
	groups := findings.Cluster(s.Round.Head, items)
	clusters := make([][]Claim, len(groups))
	for i, group := range groups {
		for _, member := range group.Members {
			clusters[i] = append(clusters[i], claims[member])
		}
	}
	return clusters
}

func rank(severity drover.Severity) int {
	return slices.Index([]drover.Severity{drover.SeverityNit, drover.SeverityLow, drover.SeverityMedium, drover.SeverityQuestion, drover.SeverityHigh}, severity)
}

func gravest(claims []Claim) drover.Severity {
	return slices.MaxFunc(claims, func(a, b Claim) int { return cmp.Compare(rank(a.Severity), rank(b.Severity)) }).Severity
}
