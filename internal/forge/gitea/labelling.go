package gitea

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

// An event is an entry of an issue's timeline. The SDK's type for it cannot decode a label.
type event struct {
	ID   int64
	Type string
	User *sdk.User
	// Body is "1" if a label was added.
	Body  string
	Label struct{ Name string }
	At    time.Time `json:"created_at"`
}

type edit struct {
	by string
	at time.Time
}

// Labelling is zero if the timeline does not tell who added the label.
func (r *repository) Labelling(ctx context.Context, issue forge.Issue, label string) (forge.Labelling, error) {
	who, err := r.people(ctx)
	if err != nil {
		return forge.Labelling{}, err
	}
	events, err := r.timeline(ctx, issue.Number)
	for i, e := range slices.Backward(events) {
		if e.Type != "label" || e.Body != "1" || !strings.EqualFold(e.Label.Name, label) {
			continue
		}
		labelling := forge.Labelling{ID: strconv.FormatInt(e.ID, 10), By: loginOf(e.User)}
		if labelling.CanWrite, err = who.canWrite(ctx, labelling.By); err == nil {
			labelling.Edited, err = who.editedSince(ctx, issue, e.At, events[i+1:])
		}
		return labelling, err
	}
	return forge.Labelling{}, err
}

func (r *repository) timeline(ctx context.Context, number int) ([]event, error) {
	return list(ctx, r, "the history of "+r.nameOf(int64(number)), func(e event) int64 { return e.ID },
		func(_ *sdk.Client, page sdk.ListOptions) (events []event, _ *sdk.Response, err error) {
			err = r.getJSON(ctx, fmt.Sprintf("%s/repos/%s/issues/%d/timeline?page=%d&limit=%d", r.APIURL, r.fullName(), number, page.Page, page.PageSize), &events)
			return events, nil, err
		})
}

// editedSince counts an edit of the body in the same second as the label, since it may have come after it.
func (p *people) editedSince(ctx context.Context, issue forge.Issue, labelled time.Time, later []event) (bool, error) {
	edits, err := p.bodyEdits(ctx, issue, labelled)
	if err != nil {
		return true, err
	}
	for _, e := range later {
		if e.Type == "change_title" {
			edits = append(edits, edit{loginOf(e.User), e.At})
		}
	}
	for _, e := range edits {
		if e.at.Before(labelled) {
			continue
		}
		if can, err := p.canWrite(ctx, e.by); !can {
			return true, err
		}
	}
	return false, nil
}

// bodyEdits reads what the issue's page shows, since the API has no word of such edits. That page takes no token.
// Where it cannot be read, any change to the issue may have been an edit by its author.
func (r *repository) bodyEdits(ctx context.Context, issue forge.Issue, labelled time.Time) ([]edit, error) {
	var history struct{ Results json.RawMessage }
	var entries []struct{ Name string }
	err := r.server.Retry(ctx, "read the edits of "+r.nameOf(int64(issue.Number)), func() error {
		return r.getJSON(ctx, fmt.Sprintf("%s/issues/%d/content-history/list?comment_id=0", r.WebURL, issue.Number), &history)
	})
	// The results are null for an issue that was never edited. If they are missing, this is some other page.
	if err == nil && json.Unmarshal(history.Results, &entries) == nil {
		var edits []edit
		// The last entry is the issue as it was opened.
		for _, entry := range entries[:max(0, len(entries)-1)] {
			edits = append(edits, parseEdit(entry.Name, labelled))
		}
		return edits, nil
	} else if wire.IsKind(err, wire.Transient) || wire.IsKind(err, wire.Limited) {
		return nil, err
	}
	got, err := r.issue(ctx, issue.Number)
	if err != nil || !got.Updated.After(labelled) {
		return nil, err
	}
	return []edit{{issue.Author, got.Updated}}, nil
}

// parseEdit reads an entry's HTML. What it cannot read counts as a stranger's, and as made at a time that matters.
func parseEdit(html string, otherwise time.Time) edit {
	between := func(before, after string) string {
		_, rest, _ := strings.Cut(html, before)
		inner, _, _ := strings.Cut(rest, after)
		return inner
	}
	at, err := time.Parse(time.RFC3339, between(` datetime="`, `"`))
	if err != nil {
		at = otherwise
	}
	// A full name may follow the login.
	login, _, _ := strings.Cut(between("<strong>", "</strong>"), " ")
	return edit{cmp.Or(login, ghost), at}
}
