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

// A client implements [forge.Client].
type client struct {
	*repository
	number int64
}

// draftPrefixes make a pull request a draft when its title starts with one, unless the server's admin has chosen others.
var draftPrefixes = [...]string{"WIP:", "[WIP]"}

func withoutDraftPrefix(title string) string {
	for _, prefix := range draftPrefixes {
		if len(title) >= len(prefix) && strings.EqualFold(title[:len(prefix)], prefix) {
			return withoutDraftPrefix(strings.TrimSpace(title[len(prefix):]))
		}
	}
	return title
}

func (c *client) name() string { return c.nameOf(c.number) }

func (c *client) headRef() string { return fmt.Sprintf("refs/pull/%d/head", c.number) }

func (c *client) get(ctx context.Context) (*sdk.PullRequest, error) {
	return read(ctx, c.repository, c.name(), func(api *sdk.Client) (*sdk.PullRequest, *sdk.Response, error) {
		got, response, err := api.GetPullRequest(c.Owner, c.Name, c.number)
		if err == nil && (got.Head == nil || got.Base == nil) {
			err = errGap
		}
		return got, response, err
	})
}

// shownHead returns the last head that Gitea has taken note of.
func (c *client) shownHead(ctx context.Context) (string, error) {
	refs, err := read(ctx, c.repository, "the head of "+c.name(), func(api *sdk.Client) ([]*sdk.Reference, *sdk.Response, error) {
		refs, response, err := api.GetRepoRefs(c.Owner, c.Name, c.headRef())
		if err == nil && (len(refs) != 1 || refs[0].Object == nil) {
			err = errGap
		}
		return refs, response, err
	})
	if err != nil {
		return "", err
	}
	return refs[0].Object.SHA, nil
}

// Pull makes addresses from the configured one, since the server's may be others, and git takes the token there.
func (c *client) Pull(ctx context.Context) (forge.Pull, error) {
	got, err := c.get(ctx)
	if err != nil {
		return forge.Pull{}, err
	}
	pull := forge.Pull{
		Number: int(c.number), URL: fmt.Sprintf("%s/pulls/%d", c.WebURL, c.number), Title: withoutDraftPrefix(got.Title), Body: got.Body,
		Open: got.State == sdk.StateOpen, Draft: got.Draft, Fork: got.Head.RepoID != got.Base.RepoID,
		HeadSHA: got.Head.Sha, HeadBranch: got.Head.Name, HeadRef: c.headRef(), BaseBranch: got.Base.Name, BaseSHA: got.Base.Sha,
	}
	if from := got.Head.Repository; from != nil && wire.SplitRepo(from.FullName) != (wire.Repo{}) {
		pull.HeadCloneURL = c.Site() + "/" + from.FullName + ".git"
	}
	if got.HasMerged && got.MergedCommitID != nil {
		pull.MergeCommit = *got.MergedCommitID
	}
	// Gitea names the branch's tip even if that was pushed after the merge.
	if got.HasMerged || pull.HeadSHA == "" {
		pull.HeadSHA, err = c.shownHead(ctx)
	}
	return pull, err
}

func (r *repository) openPulls(ctx context.Context) ([]*sdk.PullRequest, error) {
	pulls, err := list(ctx, r, "the pull requests of "+r.fullName(), func(p *sdk.PullRequest) int64 { return p.ID },
		func(api *sdk.Client, page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
			return api.ListRepoPullRequests(r.Owner, r.Name, sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateOpen, Sort: "oldest"})
		})
	return slices.DeleteFunc(pulls, func(p *sdk.PullRequest) bool { return p.Head == nil || p.Base == nil }), err
}

// Stamps has more than the time, which is in whole seconds and lags behind a push.
func (r *repository) Stamps(ctx context.Context) (map[int]string, error) {
	pulls, err := r.openPulls(ctx)
	if err != nil {
		return nil, err
	}
	stamps := map[int]string{}
	for _, p := range pulls {
		stamps[int(p.Index)] = fmt.Sprintln(p.Updated, p.Head.Sha, p.Base.Name, p.Draft, p.Comments, p.ReviewComments)
	}
	return stamps, nil
}

func (r *repository) Propose(ctx context.Context, proposal forge.Proposal) (forge.Pull, error) {
	option := sdk.CreatePullRequestOption{
		Head: proposal.Branch, Base: proposal.Base, Title: withoutDraftPrefix(proposal.Title), Body: wire.Marked(proposal.Body, proposal.Marker),
	}
	if !strings.EqualFold(proposal.From.Owner, r.Owner) {
		option.Head = proposal.From.Owner + ":" + proposal.Branch
	}
	if proposal.Draft {
		option.Title = draftPrefixes[0] + " " + option.Title
	}
	var number int64
	exists := func() (_ bool, err error) {
		number, err = r.proposed(ctx, proposal)
		return number != 0, err
	}
	err := r.server.WriteOnce(ctx, "open a pull request on "+r.fullName(), exists, func() error {
		made, _, err := r.api(ctx).CreatePullRequest(r.Owner, r.Name, option)
		if err == nil {
			number = made.Index
		} else if wire.IsKind(err, wire.Refused) { // An earlier try may have arrived late.
			if found, _ := exists(); found {
				return nil
			}
		}
		return err
	})
	if err != nil {
		return forge.Pull{}, err
	}
	return r.Pull(int(number)).Pull(ctx)
}

// proposed returns the number of the pull request that a proposal has, or 0.
func (r *repository) proposed(ctx context.Context, proposal forge.Proposal) (int64, error) {
	open, err := r.openPulls(ctx)
	if err != nil {
		return 0, err
	}
	for _, p := range open {
		if from := p.Head.Repository; from != nil && p.Head.Name == proposal.Branch && strings.EqualFold(from.FullName, proposal.From.Owner+"/"+proposal.From.Name) {
			return p.Index, nil
		}
	}
	me, err := r.me(ctx)
	if err != nil {
		return 0, err
	}
	// Only the list of issues can be narrowed to an author.
	closed, err := r.issues(ctx, sdk.ListIssueOption{State: sdk.StateClosed, Type: sdk.IssueTypePull, CreatedBy: me})
	for _, p := range closed {
		if (forge.Comment{Own: loginOf(p.Poster) == me, Body: p.Body}).Has(proposal.Marker) {
			return p.Index, nil
		}
	}
	return 0, err
}

func (c *client) Edit(ctx context.Context, base, marker, body string) error {
	option := sdk.EditPullRequestOption{Base: base}
	if body != "" {
		option.Body = new(wire.Marked(body, marker))
	}
	isDone := func() (bool, error) {
		got, err := c.get(ctx)
		return err == nil && (base == "" || got.Base.Name == base) && (body == "" || got.Body == *option.Body), err
	}
	return c.server.WriteOnce(ctx, "edit "+c.name(), isDone, func() error {
		_, _, err := c.api(ctx).EditPullRequest(c.Owner, c.Name, c.number, option)
		return err
	})
}

func (c *client) MarkReady(ctx context.Context) error {
	var got *sdk.PullRequest
	isReady := func() (_ bool, err error) {
		got, err = c.get(ctx)
		return err == nil && !got.Draft, err
	}
	return c.server.WriteOnce(ctx, "end the draft of "+c.name(), isReady, func() error {
		edited, _, err := c.api(ctx).EditPullRequest(c.Owner, c.Name, c.number, sdk.EditPullRequestOption{Title: withoutDraftPrefix(got.Title)})
		if err == nil && edited.Draft {
			return &wire.Failure{Kind: wire.Refused, Cause: "its title still marks it as one", Next: "change the title on Gitea"}
		}
		return err
	})
}
