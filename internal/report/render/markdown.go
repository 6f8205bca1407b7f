package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

// A document is blocks of Markdown, each complete in itself.
type document []string

func (d *document) add(blocks ...string) { *d = append(*d, present(blocks)...) }

func (d document) String() string { return strings.Join(d, "\n\n") }

func present(parts []string) []string {
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

// Markdown is the report of a review, by root cause.
func Markdown(r drover.Review) string {
	var d document
	d.add("# Review: "+prose(Verdict(r)), words.Facts(prose(r.Target), at(r.Head), words.Count(r.Rounds, "round"), Tally(r.Findings), code(string(r.ID))))
	d.add(passage("", string(r.Detail)))
	if standing := VerifyStanding(r); standing != "" {
		d.add(code(string(r.Verify)) + " " + standing)
	}
	d.add(PullStanding(r.Pull))
	if r.Pull != nil && r.Pull.ReadyToMerge {
		d.add("The pull request is ready to merge.")
	}
	d.add(passage("", words.Unreviewed(r.LeftOut)))
	if r.Apply != "" {
		d.add("To apply the fixes:", codeBlock(string(r.Apply)))
	} else if r.Branch != "" {
		d.add("The fixer's commits that did not land are on branch " + code(string(r.Branch)) + ".")
	}
	for _, section := range Sections(r.Findings) {
		d.add("## " + section.Title)
		for _, f := range section.Findings {
			d.add(entry(f))
		}
	}
	return d.String() + "\n"
}

func at(commit string) string {
	if commit == "" {
		return ""
	}
	return "at " + code(Short(commit))
}

// entry is a finding in full, under a heading.
func entry(f drover.Finding) string {
	return slices.Concat(document{"### " + words.Facts(label(f), code(Place(f.Report)))}, details(f)).String()
}

func label(f drover.Finding) string {
	return words.Facts(prose(string(f.ThreadID)), prose(string(f.Severity)))
}

func details(f drover.Finding) document {
	var d document
	d.add(passage("", f.Summary))
	if f.Status == drover.FindingFixed {
		d.add("**Fixed in** " + code(Short(f.FixingCommit)) + ".")
	}
	for _, note := range Notes(f) {
		d.add(passage("**"+note.Label+":**", note.Text))
	}
	if draft := f.FollowUpDraft; draft != nil {
		d.add(passage("**Follow-up draft:**", text.OneLine(draft.Title)))
		if body := passage("", draft.Body); body != "" {
			d.add(quoted(body))
		}
	}
	d.add(fmt.Sprintf("Found in round %d by %s.", f.Round, prose(Sources(f))))
	var others []string
	for _, other := range f.Duplicates {
		if other.Summary != f.Summary || Place(other) != Place(f.Report) {
			others = append(others, "- Also: "+words.Facts(prose(other.Summary), code(Place(other))))
		}
	}
	d.add(strings.Join(others, "\n"))
	return d
}
