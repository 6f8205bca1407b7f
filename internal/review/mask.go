package review

import (
	"context"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge/forges"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/sys/text"
)

// masker hides every secret that a worker or the verify command could have come upon.
func (d *executor) masker(ctx context.Context) *strings.Replacer {
	secrets := d.Secrets(d.callerEnv)
	if d.Target.Kind == reviewrules.Pull {
		// A token that came from gh is in no variable. If there is none, the next post says so.
		if client, err := d.client(ctx); err == nil {
			kind, _ := forges.Named(d.Target.Forge.Kind) // It has just given a client.
			secrets = append(secrets, kind.TokenVariables()[0]+"="+client.Token())
		}
	}
	return text.Masker(secrets)
}

// masked hides secrets in a finding just before it is posted, since an older drover stored findings
// unmasked, and a resume may bring other secrets. Call it before rendering Markdown, whose escapes would
// keep a secret from matching.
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
