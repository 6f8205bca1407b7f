package reviews

import (
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/text"
)

// postMasker also hides a token that came from gh, and so is in no variable.
func (d *desk) postMasker() *strings.Replacer {
	return text.Masker(append(slices.Clip(d.env), "GH_TOKEN="+d.pull.Token()))
}

// masked comes before Markdown, whose escapes would keep a secret from matching.
func masked(f drover.Finding, hide *strings.Replacer) drover.Finding {
	mask := func(r *drover.Report) {
		r.Summary, r.File, r.Recommendation = hide.Replace(r.Summary), hide.Replace(r.File), hide.Replace(r.Recommendation)
	}
	mask(&f.Report)
	f.Duplicates = slices.Clone(f.Duplicates)
	for i := range f.Duplicates {
		mask(&f.Duplicates[i])
	}
	f.Rationale, f.FixerNote = hide.Replace(f.Rationale), hide.Replace(f.FixerNote)
	if draft := f.FollowUpDraft; draft != nil {
		f.FollowUpDraft = &drover.Draft{Title: hide.Replace(draft.Title), Body: hide.Replace(draft.Body)}
	}
	return f
}
