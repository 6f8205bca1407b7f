package github

import (
	"context"
	"fmt"
	"slices"
	"strings"

	rest "github.com/google/go-github/v93/github"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
	"github.com/drover-sh/drover/internal/sys/text"
)

// maxTitle is the most characters that GitHub takes in a title.
const maxTitle = 256

// Stamps implements [forge.Repository].
func (r *Repository) Stamps(ctx context.Context) (map[int]string, error) {
	open, err := r.pulls(ctx, "open", "")
	if err != nil {
		return nil, err
	}
	stamps := map[int]string{}
	for _, pull := range open {
		stamps[pull.GetNumber()] = fmt.Sprint(pull.GetUpdatedAt().Unix(), " ", pull.GetHead().GetSHA(), " ", pull.GetBase().GetRef())
	}
	return stamps, nil
}

// pulls come oldest first, so that a new one changes only the last page.
func (r *Repository) pulls(ctx context.Context, state, head string) ([]*rest.PullRequest, error) {
	return list(ctx, r, r.on("list the pull requests of"), func(page rest.ListOptions) ([]*rest.PullRequest, *rest.Response, error) {
		options := &rest.PullRequestListOptions{State: state, Head: head, Sort: "created", Direction: "asc", ListOptions: page}
		return r.rest.PullRequests.List(ctx, r.place.Owner, r.place.Name, options)
	})
}

// Propose implements [forge.Repository].
func (r *Repository) Propose(ctx context.Context, proposal forge.Proposal) (pull forge.Pull, err error) {
	request := rest.CreatePullRequest{
		Title: new(text.Line(proposal.Title, maxTitle)), Body: new(wire.Marked(proposal.Body, proposal.Marker)),
		Head: proposal.From.Owner + ":" + proposal.Branch, Base: proposal.Base, Draft: &proposal.Draft,
	}
	me, err := r.whoAmI(ctx)
	if err != nil {
		return pull, err
	}
	exists := func() (bool, error) {
		all, err := r.pulls(ctx, "all", request.Head)
		found := proposed(all, proposal, me)
		if found == nil {
			return false, err
		}
		pull, err = pullOf(found)
		return true, err
	}
	err = r.server.WriteOnce(ctx, r.on("open a pull request on"), exists, func() error {
		made, _, err := r.rest.PullRequests.Create(ctx, r.place.Owner, r.place.Name, request)
		if err == nil {
			pull, err = pullOf(made)
		}
		return err
	})
	return pull, err
}

// proposed checks the branch itself, since GitHub lists all pull requests if it cannot make sense of the filter.
func proposed(all []*rest.PullRequest, proposal forge.Proposal, me viewer) (found *rest.PullRequest) {
	for _, pull := range slices.Backward(all) {
		owner, _, _ := strings.Cut(pull.GetHead().GetLabel(), ":")
		switch {
		case pull.GetHead().GetRef() != proposal.Branch || !strings.EqualFold(owner, proposal.From.Owner):
		case pull.GetState() == "open":
			return pull
		case found == nil && forge.Comment{Body: pull.GetBody(), Own: pull.User.GetID() == me.ID}.Has(proposal.Marker):
			found = pull
		}
	}
	return found
}

func pullOf(got *rest.PullRequest) (forge.Pull, error) {
	head, base := got.GetHead(), got.GetBase()
	if head.GetSHA() == "" || base.GetSHA() == "" {
		return forge.Pull{}, errGap
	}
	pull := forge.Pull{
		Number: got.GetNumber(), URL: got.GetHTMLURL(), Title: got.GetTitle(), Body: got.GetBody(),
		Open: got.GetState() == "open", Draft: got.GetDraft(),
		Fork:    head.GetRepo() == nil || head.GetRepo().GetID() != base.GetRepo().GetID(),
		HeadSHA: head.GetSHA(), HeadBranch: head.GetRef(), HeadCloneURL: head.GetRepo().GetCloneURL(),
		HeadRef: fmt.Sprintf("refs/pull/%d/head", got.GetNumber()), BaseBranch: base.GetRef(), BaseSHA: base.GetSHA(),
	}
	// Until the merge, that field has a trial's commit.
	if got.MergedAt != nil {
		pull.MergeCommit = got.GetMergeCommitSHA()
	}
	return pull, nil
}
