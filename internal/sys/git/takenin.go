package git

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
)

// A branch that merges another, or is rebased on it, takes in changes that are not its own.

// OwnBase returns the commit from which the diff to head is only the work of the checkout's
// branch: start, with what the branch has taken in from the person's other branches and remotes.
// last is the base and the head as they were last measured. That work stays the branch's own,
// though the person may have put it on another branch since.
func (c *Checkout) OwnBase(ctx context.Context, start, head string, last Span) (string, error) {
	source := c.source // An agent could hide its work behind a ref of the checkout's.
	// A merge that drover began has replaced all that the branch had up to its base then.
	if merged, err := c.lastMerged(ctx, Span{start, head}); err != nil {
		return start, err
	} else if merged != "" {
		if later, _ := source.descends(ctx, cmp.Or(last.From, start), merged); !later {
			last.From = ""
		}
		start = merged
	}
	if _, err := source.Resolve(ctx, last.To); errors.Is(err, ErrUnknown) {
		last.To = start
	}
	taken, err := source.takenIn(ctx, Span{last.To, head}, "--exclude=drover[-/]*", "--branches", "--exclude=*/drover[-/]*", "--remotes")
	if err == nil && last.From != "" && last.From != start {
		var earlier []string // The branch may have dropped some of these.
		earlier, err = source.takenIn(ctx, Span{start, head}, last.From)
		taken = append(earlier, taken...)
	}
	if err != nil {
		return start, err
	}
	base, _, err := source.combine(ctx, start, taken)
	if err != nil || base == start {
		return start, err
	} else if !exists(c.recordFile()) { // Nothing would let go of a pin.
		return base, nil
	}
	return base, c.update(ctx, func() error { return c.pin(ctx, refList{}, base) })
}

// OwnPart returns a span less what it took in from the history of base, which [Checkout.OwnBase]
// gave for its end. It names each file in which that collided with the span's start.
func (r *Repo) OwnPart(ctx context.Context, span Span, base string) (_ Span, collisions []string, err error) {
	taken, err := r.takenIn(ctx, span, base)
	if err == nil {
		span.From, collisions, err = r.combine(ctx, span.From, taken)
	}
	return span, collisions, err
}

// takenIn returns the latest of the commits that came in a span, and that some other revisions lead to.
func (r *Repo) takenIn(ctx context.Context, span Span, others ...string) (taken []string, err error) {
	out, err := r.ask(ctx, slices.Concat([]string{"rev-list", "--boundary", "--ignore-missing", span.To, "--not", span.From}, others, []string{"--"})...)
	if err != nil {
		return nil, err
	} else if out == "" { // The span has no commit of its own.
		out = "-" + span.To
	}
	for line := range strings.SplitSeq(out, "\n") {
		if commit, isBoundary := strings.CutPrefix(line, "-"); isBoundary {
			if had, err := r.descends(ctx, span.From, commit); err != nil {
				return nil, err
			} else if !had {
				taken = append(taken, commit)
			}
		}
	}
	return taken, nil
}

// combine returns a commit that has base and some others. Where none of them does, it
// makes a merge to which no ref leads, and in which the others win a collision.
func (r *Repo) combine(ctx context.Context, base string, others []string) (_ string, collisions []string, err error) {
	for _, other := range others {
		switch parted, err := r.ask(ctx, "merge-base", base, other); {
		case answeredNo(err), parted == other: // To bring in an unrelated history is work.
		case err != nil:
			return "", nil, err
		case parted == base:
			base = other
		default:
			files, blobsErr := r.Blobs(ctx, base)
			if err := errors.Join(blobsErr, r.fetchMissing(ctx, base, parted, other)); err != nil {
				return "", nil, err
			}
			more, err := r.applySpan(ctx, files, Span{parted, other})
			if err == nil {
				base, err = r.commitBlobs(ctx, files, "Combine a branch's start with what it merged\n", base, other)
			}
			if collisions = append(collisions, more...); err != nil {
				return "", nil, err
			}
		}
	}
	return base, collisions, nil
}
