package github

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

// An edit changed an issue's title or body.
type edit struct {
	EditedAt time.Time
	Editor   actor
}

// Labelling implements [forge.Repository].
func (r *Repository) Labelling(ctx context.Context, issue forge.Issue, label string) (forge.Labelling, error) {
	doing := r.onNumber("read the history of", issue.Number)
	events, err := list(ctx, r, doing, func(page rest.ListOptions) ([]*rest.IssueEvent, *rest.Response, error) {
		return r.rest.Issues.ListIssueEvents(ctx, r.place.Owner, r.place.Name, issue.Number, &page)
	})
	if err != nil {
		return forge.Labelling{}, err
	}
	labelled, renames := readEvents(events, label)
	if labelled == nil {
		return forge.Labelling{}, r.server.GiveUp(doing, &wire.Failure{
			Kind: wire.Missing, Cause: "it does not show who gave the label " + label, Next: "remove the label and add it again",
		})
	}
	type fields struct {
		Edits connection[edit] `graphql:"userContentEdits(first: 100, after: $after)"`
	}
	edits, err := collect(nil, func(page variables) (connection[edit], error) {
		got, err := queryIssue[fields](ctx, r, doing, issue.Number, page)
		return got.Edits, err
	})
	if err != nil {
		return forge.Labelling{}, err
	}
	roster, by := r.newRoster(), actorOf(labelled.Actor)
	labelling := forge.Labelling{ID: strconv.FormatInt(labelled.GetID(), 10), By: by.name(), CanWrite: roster.canWrite(ctx, by, false)}
	labelling.Edited = slices.ContainsFunc(unapproved(append(edits, renames...), labelled.GetCreatedAt().Time, issue.Stamp),
		func(e edit) bool { return !roster.canWrite(ctx, e.Editor, false) })
	return labelling, roster.err
}

// readEvents returns the last that gave a label, and the changes of the title.
func readEvents(events []*rest.IssueEvent, label string) (labelled *rest.IssueEvent, renames []edit) {
	for _, event := range events {
		switch {
		case event.GetEvent() == "labeled" && strings.EqualFold(event.GetLabel().GetName(), label):
			labelled = event
		case event.GetEvent() == "renamed":
			renames = append(renames, edit{event.GetCreatedAt().Time, actorOf(event.Actor)})
		}
	}
	return labelled, renames
}

// unapproved returns the edits by which an issue with a stamp may differ from what was labelled. GitHub's times are
// whole seconds, so those of the labelling's second count. So do those since the issue was read, if that was earlier.
func unapproved(edits []edit, labelled time.Time, stamp string) []edit {
	read, err := time.Parse(time.RFC3339, stamp)
	return slices.DeleteFunc(edits, func(e edit) bool {
		return e.EditedAt.Before(labelled) && (err != nil || !e.EditedAt.After(read))
	})
}
