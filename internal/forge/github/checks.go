package github

import (
	"context"
	"slices"
	"strings"

	rest "github.com/google/go-github/v93/github"

	"github.com/drover-sh/drover"
)

// Checks sums up a commit's statuses and check runs. A token may lack the right to read
// them, which is no reason to give a review up, so any failure makes them unknown.
func (c *Client) Checks(ctx context.Context, sha string) drover.Checks {
	const doing = "read the checks of"
	var statuses *rest.CombinedStatus
	err := c.retry(ctx, doing, func() (err error) {
		statuses, _, err = c.rest.Repositories.GetCombinedStatus(ctx, c.place.Owner, c.place.Name, sha, nil)
		return err
	})
	var runs []*rest.CheckRun
	for page := 1; page != 0 && err == nil; {
		err = c.retry(ctx, doing, func() error {
			options := &rest.ListCheckRunsOptions{ListOptions: rest.ListOptions{Page: page, PerPage: pageSize}}
			listed, response, err := c.rest.Checks.ListCheckRunsForRef(ctx, c.place.Owner, c.place.Name, sha, options)
			if err == nil {
				runs, page = append(runs, listed.CheckRuns...), response.NextPage
			}
			return err
		})
	}
	if err != nil {
		return drover.ChecksUnknown
	}
	return sumUp(statuses, withoutOwnJob(runs, c.WorkflowRun))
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

func sumUp(statuses *rest.CombinedStatus, runs []*rest.CheckRun) drover.Checks {
	seen := map[drover.Checks]bool{}
	// The combined state covers the statuses on every page, and is pending when there are none.
	if statuses.GetTotalCount() > 0 {
		seen[standingOf(statuses.GetState())] = true
	}
	for _, run := range runs {
		if run.GetStatus() == "completed" {
			seen[standingOf(run.GetConclusion())] = true
		} else {
			seen[drover.ChecksPending] = true
		}
	}
	for _, checks := range []drover.Checks{drover.ChecksFailed, drover.ChecksPending, drover.ChecksPassed} {
		if seen[checks] {
			return checks
		}
	}
	return drover.ChecksNone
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
