package gitea

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	// actionsPath is in the address of every status that Gitea Actions sets.
	actionsPath = "/actions/runs/"
	logBytes    = 256 << 10
)

// Runs gives each its commit as its ID, by which Log finds the jobs.
func (r *repository) Runs(ctx context.Context, sha string) ([]forge.Run, error) {
	statuses, err := list(ctx, r, "the checks of a commit of "+r.fullName(), func(s *sdk.Status) int64 { return s.ID },
		func(api *sdk.Client, page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
			return api.ListStatuses(r.Owner, r.Name, sha, sdk.ListStatusesOption{ListOptions: page})
		})
	slices.SortFunc(statuses, func(a, b *sdk.Status) int { return cmp.Compare(a.ID, b.ID) })
	latest := map[string]forge.Run{}
	for _, s := range statuses {
		run := forge.Run{ID: sha, Name: s.Context, State: stateOf(s.State), Description: s.Description, URL: s.TargetURL}
		if strings.HasPrefix(run.URL, "/") {
			run.URL = r.server.API.Scheme + "://" + r.server.API.Host + run.URL
		}
		latest[s.Context] = run
	}
	return slices.SortedFunc(maps.Values(latest), func(a, b forge.Run) int { return strings.Compare(a.Name, b.Name) }), err
}

// stateOf passes the states that Gitea accepts for a required check.
func stateOf(state sdk.StatusState) drover.Checks {
	switch state {
	case sdk.StatusSuccess, "skipped":
		return drover.ChecksPassed
	case sdk.StatusPending:
		return drover.ChecksPending
	default:
		return drover.ChecksFailed
	}
}

func (c *client) Checks(ctx context.Context, sha string) drover.Checks {
	runs, err := c.Runs(ctx, sha)
	if err != nil {
		return drover.ChecksUnknown
	}
	return forge.SumUp(runs)
}

// Log has one only for a job of Gitea Actions. Gitea lists the jobs only for the repository's owners.
func (r *repository) Log(ctx context.Context, run forge.Run) (string, error) {
	var log []byte
	job, err := r.jobOf(ctx, run)
	if job != nil {
		log, err = read(ctx, r, "a log of "+r.fullName(), func(api *sdk.Client) ([]byte, *sdk.Response, error) {
			return api.GetRepoActionJobLogs(r.Owner, r.Name, job.ID)
		})
	}
	if isHidden(err) {
		return "", nil
	}
	return text.Last(string(log), logBytes), err
}

// jobOf returns the job whose page a run links to, if there is one.
func (r *repository) jobOf(ctx context.Context, run forge.Run) (*sdk.ActionWorkflowJob, error) {
	_, page, isJob := strings.Cut(run.URL, actionsPath)
	if !isJob {
		return nil, nil
	}
	what := "the jobs of " + r.fullName()
	workflows, err := list(ctx, r, what, func(w *sdk.ActionWorkflowRun) int64 { return w.ID },
		func(api *sdk.Client, page sdk.ListOptions) ([]*sdk.ActionWorkflowRun, *sdk.Response, error) {
			got, response, err := api.ListRepoActionRuns(r.Owner, r.Name, sdk.ListRepoActionRunsOptions{ListOptions: page, HeadSHA: run.ID})
			return cmp.Or(got, &sdk.ActionWorkflowRunsResponse{}).WorkflowRuns, response, err
		})
	i := slices.IndexFunc(workflows, func(w *sdk.ActionWorkflowRun) bool {
		_, own, _ := strings.Cut(w.HTMLURL, actionsPath)
		return strings.HasPrefix(page, own+"/")
	})
	if i < 0 {
		return nil, err
	}
	jobs, err := list(ctx, r, what, func(j *sdk.ActionWorkflowJob) int64 { return j.ID },
		func(api *sdk.Client, page sdk.ListOptions) ([]*sdk.ActionWorkflowJob, *sdk.Response, error) {
			got, response, err := api.ListRepoActionRunJobs(r.Owner, r.Name, workflows[i].ID, sdk.ListRepoActionJobsOptions{ListOptions: page})
			return cmp.Or(got, &sdk.ActionWorkflowJobsResponse{}).Jobs, response, err
		})
	for _, job := range jobs {
		if strings.HasSuffix(job.HTMLURL, actionsPath+page) {
			return job, nil
		}
	}
	return nil, err
}
