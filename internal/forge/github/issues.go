package github

import (
	"context"
	"slices"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

// Issues implements [forge.Repository].
func (r *Repository) Issues(ctx context.Context, label string) ([]forge.Issue, error) {
	listed, err := list(ctx, r, r.on("list the issues of"), func(page rest.ListOptions) ([]*rest.Issue, *rest.Response, error) {
		options := &rest.IssueListByRepoOptions{State: "open", Labels: []string{label}, Sort: "created", Direction: "asc", ListOptions: page}
		return r.rest.Issues.ListByRepo(ctx, r.place.Owner, r.place.Name, options)
	})
	var issues []forge.Issue
	for _, got := range listed {
		// The filter reads an empty label as any, and one with a comma as two.
		issue := issueOf(got)
		if !got.IsPullRequest() && slices.ContainsFunc(issue.Labels, func(name string) bool { return strings.EqualFold(name, label) }) {
			issues = append(issues, issue)
		}
	}
	return issues, err
}

// Issue implements [forge.Repository].
func (r *Repository) Issue(ctx context.Context, number int) (forge.Issue, error) {
	doing := r.onNumber("read the issue", number)
	got, err := get(ctx, r, doing, func() (*rest.Issue, *rest.Response, error) {
		return r.rest.Issues.Get(ctx, r.place.Owner, r.place.Name, number)
	})
	if err != nil {
		return forge.Issue{}, err
	}
	// GitHub redirects to an issue that was transferred.
	switch elsewhere, err := r.elsewhere(ctx, got); {
	case err != nil:
		return forge.Issue{}, err
	case elsewhere != "":
		return forge.Issue{}, r.server.GiveUp(doing, &wire.Failure{Kind: wire.Missing, Cause: "it was moved to " + elsewhere, Next: "work on it there"})
	case got.IsPullRequest():
		return forge.Issue{}, r.server.GiveUp(doing, &wire.Failure{Kind: wire.Missing, Cause: "it is a pull request", Next: "give the number of an issue"})
	}
	return issueOf(got), nil
}

func issueOf(got *rest.Issue) forge.Issue {
	issue := forge.Issue{
		Number: got.GetNumber(), URL: got.GetHTMLURL(), Title: got.GetTitle(), Body: got.GetBody(),
		Author: actorOf(got.User).name(), Open: got.GetState() == "open", Stamp: got.GetUpdatedAt().Format(time.RFC3339),
	}
	for _, label := range got.Labels {
		issue.Labels = append(issue.Labels, label.GetName())
	}
	return issue
}

// Blockers implements [forge.Repository].
func (r *Repository) Blockers(ctx context.Context, number int) ([]forge.Blocker, error) {
	listed, err := list(ctx, r, r.onNumber("read what blocks", number), func(page rest.ListOptions) ([]*rest.Issue, *rest.Response, error) {
		return r.rest.Issues.ListBlockedBy(ctx, r.place.Owner, r.place.Name, int64(number), &page)
	})
	// A server that has no dependencies answers as for an issue that is missing.
	if wire.IsKind(err, wire.Missing) {
		_, err = r.Issue(ctx, number)
	}
	var blockers []forge.Blocker
	for _, got := range listed {
		elsewhere, err := r.elsewhere(ctx, got)
		if err != nil {
			return nil, err
		}
		blockers = append(blockers, forge.Blocker{Number: got.GetNumber(), Open: got.GetState() == "open", Elsewhere: elsewhere})
	}
	return blockers, err
}

// elsewhere names an issue's repository, if that is another.
func (r *Repository) elsewhere(ctx context.Context, issue *rest.Issue) (string, error) {
	parts := strings.Split(issue.GetRepositoryURL(), "/")
	name := strings.Join(parts[max(0, len(parts)-2):], "/")
	if strings.EqualFold(name, r.place.Owner+"/"+r.place.Name) {
		return "", nil
	}
	// This one may have been renamed.
	settings, err := r.settings(ctx)
	if err != nil || strings.EqualFold(name, settings.GetFullName()) {
		return "", err
	}
	return name, nil
}
