package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

// maxPost leaves room for markers in the 65,536 characters that GitHub takes.
const maxPost = 60_000

// RoundBody is the text of one round's review on a pull request. It has in full
// the open findings that get no inline comment. It never calls the review clean,
// since it is posted before that is known.
func RoundBody(r drover.Review, inline func(drover.Finding) bool) string {
	// Most comments on the whole are thanks or a bot's status, and are not to be quoted back as rejected.
	r.Findings = slices.DeleteFunc(slices.Clone(r.Findings), func(f drover.Finding) bool {
		return f.Status == drover.FindingRejected && f.File == "" && strings.HasPrefix(f.Source, "@")
	})
	found := slices.DeleteFunc(slices.Clone(r.Findings), func(f drover.Finding) bool { return f.Round != r.Rounds })
	summary := "This round found nothing new."
	if len(found) > 0 {
		summary = "New in this round: " + Tally(found) + "."
	}
	var d document
	d.add("## "+words.Facts(fmt.Sprintf("drover review, round %d", r.Rounds), at(r.Head)), summary)
	for _, section := range Sections(r.Findings) {
		var lines, entries document
		for _, f := range section.Findings {
			switch {
			case f.Status == drover.FindingFixed:
				lines.add(item(f) + " · fixed in " + code(Short(f.FixingCommit)))
			case f.Status == drover.FindingOpen && !inline(f):
				entries.add(entry(f))
			case f.Status == drover.FindingOpen:
				lines.add(item(f))
			case f.Round == r.Rounds:
				lines.add(words.Facts(item(f), prose(f.Rationale)))
			}
		}
		if len(lines)+len(entries) > 0 {
			d = slices.Concat(d, document{"**" + section.Title + "**"}, lines, entries)
		}
	}
	return d.post()
}

func item(f drover.Finding) string {
	return "- " + words.Facts(label(f), code(Place(f.Report)), prose(f.Summary))
}

// Inline is the comment that opens a finding's thread.
func Inline(f drover.Finding) string {
	var d document
	if label := label(f); label != "" {
		d.add("**" + label + "**")
	}
	return slices.Concat(d, details(f)).post()
}

// FixReply answers a thread with the whole name of the commit that fixes it.
func FixReply(f drover.Finding) string {
	d := document{"Fixed in " + prose(f.FixingCommit) + "."}
	d.add(passage("**Fixer:**", f.FixerNote))
	return d.post()
}

// post leaves out whole blocks that do not fit, since a cut could end inside code.
func (d document) post() string {
	var kept document
	room := maxPost
	for _, block := range d {
		if size := len(block) + len("\n\n"); size <= room {
			kept, room = append(kept, block), room-size
		}
	}
	if len(kept) < len(d) {
		kept.add("Some of this was too long to post. The review's own report has all of it.")
	}
	return kept.String()
}
