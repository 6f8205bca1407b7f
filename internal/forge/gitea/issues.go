package gitea

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

func issueID(issue *sdk.Issue) int64 { return issue.ID }

func (r *repository) issues(ctx context.Context, option sdk.ListIssueOption) ([]*sdk.Issue, error) {
	return list(ctx, r, "the issues of "+r.fullName(), issueID, func(api *sdk.Client, page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		option.ListOptions = page
		return api.ListRepoIssues(r.Owner, r.Name, option)
	})
}

func (r *repository) issueOf(got *sdk.Issue) forge.Issue {
	issue := forge.Issue{
		Number: int(got.Index), URL: fmt.Sprintf("%s/issues/%d", r.WebURL, got.Index), Title: got.Title, Body: got.Body,
		Author: authorOf(got.Poster, got.OriginalAuthor), Open: got.State == sdk.StateOpen, Stamp: fmt.Sprint(got.Updated.Unix(), got.Comments),
	}
	for _, label := range got.Labels {
		issue.Labels = append(issue.Labels, label.Name)
	}
	return issue
}

func (r *repository) Issues(ctx context.Context, label string) (issues []forge.Issue, _ error) {
	option := sdk.ListIssueOption{State: sdk.StateOpen, Type: sdk.IssueTypeIssue}
	if !strings.Contains(label, ",") { // It would be taken for two.
		option.Labels = []string{label}
	}
	listed, err := r.issues(ctx, option)
	for _, got := range listed {
		// Gitea lists all issues for a label that it does not know.
		if issue := r.issueOf(got); slices.ContainsFunc(issue.Labels, func(name string) bool { return strings.EqualFold(name, label) }) {
			issues = append(issues, issue)
		}
	}
	slices.SortFunc(issues, func(a, b forge.Issue) int { return a.Number - b.Number })
	return issues, err
}

func (r *repository) issue(ctx context.Context, number int) (*sdk.Issue, error) {
	return read(ctx, r, r.nameOf(int64(number)), func(api *sdk.Client) (*sdk.Issue, *sdk.Response, error) {
		got, response, err := api.GetIssue(r.Owner, r.Name, int64(number))
		if err == nil && got.PullRequest != nil {
			err = &wire.Failure{Kind: wire.Missing, Cause: "it is a pull request", Next: "name an issue"}
		}
		return got, response, err
	})
}

func (r *repository) Issue(ctx context.Context, number int) (forge.Issue, error) {
	got, err := r.issue(ctx, number)
	if err != nil {
		return forge.Issue{}, err
	}
	return r.issueOf(got), nil
}

func (r *repository) Blockers(ctx context.Context, number int) (blockers []forge.Blocker, _ error) {
	listed, err := list(ctx, r, "the dependencies of "+r.nameOf(int64(number)), issueID,
		func(api *sdk.Client, page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
			return api.ListIssueDependencies(r.Owner, r.Name, int64(number), sdk.ListIssueDependenciesOptions{ListOptions: page})
		})
	if wire.IsKind(err, wire.Missing) { // A repository may have turned dependencies off.
		_, err = r.issue(ctx, number)
	}
	for _, got := range listed {
		// One that the token may not see comes without its repository.
		blocker := forge.Blocker{Number: int(got.Index), Open: got.State != sdk.StateClosed, Elsewhere: "a hidden repository"}
		if at := got.Repository; at != nil && strings.EqualFold(at.FullName, r.fullName()) {
			blocker.Elsewhere = ""
		} else if at != nil && at.FullName != "" {
			blocker.Elsewhere = at.FullName
		}
		blockers = append(blockers, blocker)
	}
	slices.SortStableFunc(blockers, func(a, b forge.Blocker) int { return a.Number - b.Number })
	return blockers, err
}
