package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	rest "github.com/google/go-github/v93/github"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
)

// A run's ID is one of these, a slash, and GitHub's number for it.
const (
	statusKind = "status"
	checkKind  = "check"
	// jobKind is a check run of GitHub Actions, whose job has the same number.
	jobKind = "job"
)

// worstFirst orders the states of runs.
var worstFirst = []drover.Checks{drover.ChecksFailed, drover.ChecksPending, drover.ChecksPassed}

// Runs implements [forge.Repository].
func (r *Repository) Runs(ctx context.Context, sha string) ([]forge.Run, error) {
	doing := r.on("read the checks of")
	statuses, err := list(ctx, r, doing, func(page rest.ListOptions) ([]*rest.RepoStatus, *rest.Response, error) {
		combined, response, err := r.rest.Repositories.GetCombinedStatus(ctx, r.place.Owner, r.place.Name, sha, &page)
		return combined.GetStatuses(), response, err
	})
	if err != nil {
		return nil, err
	}
	checks, err := list(ctx, r, doing, func(page rest.ListOptions) ([]*rest.CheckRun, *rest.Response, error) {
		listed, response, err := r.rest.Checks.ListCheckRunsForRef(ctx, r.place.Owner, r.place.Name, sha, &rest.ListCheckRunsOptions{ListOptions: page})
		return listed.GetCheckRuns(), response, err
	})
	if err != nil {
		return nil, err
	}
	return runsOf(statuses, withoutOwnJob(checks, r.WorkflowRun)), nil
}

// Checks implements [forge.Client].
func (c *Client) Checks(ctx context.Context, sha string) drover.Checks {
	runs, err := c.repo.Runs(ctx, sha)
	if err != nil {
		return drover.ChecksUnknown
	}
	return forge.SumUp(runs)
}

func byState(a, b forge.Run) int {
	return slices.Index(worstFirst, a.State) - slices.Index(worstFirst, b.State)
}

// withoutOwnJob leaves out the job that drover runs in, which cannot end before drover does.
// Nothing in a job names its check run, but it is the last of its workflow's that is not done.
func withoutOwnJob(runs []*rest.CheckRun, workflowRun string) []*rest.CheckRun {
	own := slices.IndexFunc(runs, func(run *rest.CheckRun) bool {
		return workflowRun != "" && run.GetStatus() == "in_progress" && strings.Contains(run.GetDetailsURL(), "/actions/runs/"+workflowRun+"/")
	})
	if own < 0 {
		return runs
	}
	return slices.Delete(runs, own, own+1)
}

// runsOf gives one run for each name. GitHub has left out the earlier tries of each, so those that share a name are
// of several workflows, and the worst stands for them. One that was cancelled gives way to a later one.
func runsOf(statuses []*rest.RepoStatus, checks []*rest.CheckRun) []forge.Run {
	var runs []forge.Run
	for _, status := range statuses {
		runs = append(runs, forge.Run{
			ID: fmt.Sprint(statusKind, "/", status.GetID()), Name: status.GetContext(), State: standingOf(status.GetState()),
			Description: status.GetDescription(), URL: status.GetTargetURL(),
		})
	}
	for _, check := range checks {
		replaces := func(other *rest.CheckRun) bool {
			return other.GetName() == check.GetName() && other.GetID() > check.GetID()
		}
		if check.GetConclusion() != "cancelled" || !slices.ContainsFunc(checks, replaces) {
			runs = append(runs, runOf(check))
		}
	}
	slices.SortStableFunc(runs, func(a, b forge.Run) int { return cmp.Or(strings.Compare(a.Name, b.Name), byState(a, b)) })
	return slices.CompactFunc(runs, func(a, b forge.Run) bool { return a.Name == b.Name })
}

func runOf(check *rest.CheckRun) forge.Run {
	kind, state := checkKind, drover.ChecksPending
	if check.GetApp().GetSlug() == "github-actions" {
		kind = jobKind
	}
	if check.GetStatus() == "completed" {
		state = standingOf(check.GetConclusion())
	}
	return forge.Run{
		ID: fmt.Sprint(kind, "/", check.GetID()), Name: check.GetName(), State: state,
		Description: strings.TrimSpace(check.GetOutput().GetTitle() + "\n" + check.GetOutput().GetSummary()),
		URL:         cmp.Or(check.GetDetailsURL(), check.GetHTMLURL()),
	}
}

// standingOf passes the conclusions that GitHub accepts for a required check.
func standingOf(conclusion string) drover.Checks {
	switch conclusion {
	case "success", "neutral", "skipped":
		return drover.ChecksPassed
	case "pending":
		return drover.ChecksPending
	default:
		return drover.ChecksFailed
	}
}
