// Package render writes up a review (in Markdown, in SARIF, and as the posts of a
// pull request) and a recap. It is pure, and trusts no text of either.
package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

// A Section is the findings of one status, the most severe first.
type Section struct {
	Status   drover.FindingStatus
	Title    string
	Findings []drover.Finding
}

// Sections puts first what needs a person. None is empty.
func Sections(findings []drover.Finding) []Section {
	sections := []Section{
		{Status: drover.FindingOpen, Title: "Open"},
		{Status: drover.FindingUnjudged, Title: "Not judged"},
		{Status: drover.FindingFixed, Title: "Fixed"},
		{Status: drover.FindingDeferred, Title: "Deferred"},
		{Status: drover.FindingRejected, Title: "Rejected"},
	}
	for _, f := range slices.SortedStableFunc(slices.Values(findings), bySeverity) {
		i := slices.IndexFunc(sections, func(s Section) bool { return s.Status == f.Status })
		i = max(i, 0) // A status from a newer daemon must not hide a finding.
		sections[i].Findings = append(sections[i].Findings, f)
	}
	return slices.DeleteFunc(sections, func(s Section) bool { return len(s.Findings) == 0 })
}

func bySeverity(a, b drover.Finding) int {
	order := []drover.Severity{drover.SeverityHigh, drover.SeverityQuestion, drover.SeverityMedium, drover.SeverityLow, drover.SeverityNit}
	return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
}

// Tally reads like "1 open, 2 fixed". It is empty if there are no findings.
func Tally(findings []drover.Finding) string {
	var parts []string
	for _, section := range Sections(findings) {
		parts = append(parts, fmt.Sprintf("%d %s", len(section.Findings), strings.ToLower(section.Title)))
	}
	return strings.Join(parts, ", ")
}

// Found is the [Tally], and tells a review that found nothing from one that never looked.
func Found(r drover.Review) string {
	switch {
	case len(r.Findings) > 0:
		return Tally(r.Findings)
	case r.Verdict == drover.VerdictClean:
		return "no findings"
	case r.Open():
		return "no result yet"
	case len(r.History) > 0 && r.History[len(r.History)-1].Complete:
		return "no findings"
	}
	return "not reviewed"
}

// Verdict is how a review ended, in words.
func Verdict(r drover.Review) string {
	return cmp.Or(strings.ReplaceAll(string(r.Verdict), "_", " "), "in progress")
}

// Standing is a review's verdict, or else what it is doing.
func Standing(r drover.Review) (string, words.Tone) {
	switch {
	case r.Verdict == "" && NeedsApproval(r):
		return "waiting", words.Warning
	case r.Verdict == "":
		return "running", words.Active
	}
	tones := map[drover.Verdict]words.Tone{drover.VerdictClean: words.Good, drover.VerdictFindingsPresent: words.Warning, drover.VerdictStopped: words.Quiet}
	return Verdict(r), cmp.Or(tones[r.Verdict], words.Bad)
}

// PullStanding is a sentence on a pull request's CI, and on what else is known to keep it from being merged.
func PullStanding(pull *drover.PullRequest) string {
	if pull == nil || pull.Checks == "" {
		return ""
	}
	facts := words.PullFacts(*pull)
	facts[0] += " on the pull request"
	return strings.Join(facts, "; ") + "."
}

// VerifyStanding ends a sentence that begins with a review's check. It is empty if there
// is no check, or if the review has looked at no commit and so knows nothing of it.
func VerifyStanding(r drover.Review) string {
	switch {
	case r.Verify == "":
		return ""
	case r.Verified:
		return "passed at this commit."
	case r.Rounds == 0:
		return ""
	}
	return "has not passed at this commit."
}

// NeedsApproval reports whether one of a review's workers waits for a person.
func NeedsApproval(r drover.Review) bool {
	return slices.ContainsFunc(r.Workers, func(w drover.Worker) bool { return w.Wait != nil && w.Wait.Cause == drover.WaitApproval })
}

// Place is "FILE:LINE", or as much of it as is known. It is untrusted.
func Place(r drover.Report) string {
	if r.File == "" || r.Line < 1 {
		return r.File
	}
	return fmt.Sprintf("%s:%d", r.File, r.Line)
}

// Sources lists everyone who reported a finding, once each. It is untrusted.
func Sources(f drover.Finding) string {
	sources := []string{f.Source}
	for _, duplicate := range f.Duplicates {
		if !slices.Contains(sources, duplicate.Source) {
			sources = append(sources, duplicate.Source)
		}
	}
	return strings.Join(sources, ", ")
}

// Short abbreviates the name of a commit, and leaves any other name whole.
func Short(commit string) string {
	if len(commit) < 40 || strings.Trim(commit, "0123456789abcdef") != "" {
		return commit
	}
	return commit[:10]
}

// A Note is one labelled text about a finding. Its Text is untrusted.
type Note struct{ Label, Text string }

// Notes are what a reader still needs to know of a finding, given its status.
func Notes(f drover.Finding) []Note {
	var notes []Note
	if f.Status != drover.FindingFixed && f.Status != drover.FindingRejected {
		notes = append(notes, Note{"To fix", f.Recommendation})
	}
	if f.Status != drover.FindingFixed {
		notes = append(notes, Note{"Why", f.Rationale})
	}
	switch {
	case f.Status == drover.FindingFixed:
		notes = append(notes, Note{"Fixer", f.FixerNote})
	case f.FixRefusal != "":
		notes = append(notes, Note{"Fix not accepted", words.Sentence(f.FixRefusal)}, Note{"The fixer had claimed", f.FixerNote})
	default:
		notes = append(notes, Note{"Fixer, unverified", f.FixerNote})
	}
	return slices.DeleteFunc(notes, func(n Note) bool { return strings.TrimSpace(n.Text) == "" })
}
