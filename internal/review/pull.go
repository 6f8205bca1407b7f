package review

import (
	"context"
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/report/render"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/sys/git"
)

// pushLag is the most times that a pull request is read while waiting for it to show a push.
const pushLag = 30

func (d *executor) readPull(ctx context.Context) (forge.Pull, error) {
	client, err := d.client(ctx)
	if err != nil {
		return forge.Pull{}, err
	}
	return openPull(ctx, client)
}

func openPull(ctx context.Context, client forge.Client) (forge.Pull, error) {
	pull, err := client.Pull(ctx)
	if err == nil && !pull.Open {
		err = fmt.Errorf("pull request %d is closed; reopen it, or review another", pull.Number)
	}
	return pull, err
}

// fetchHead fetches the head commit that the API names. The pull request's ref may lag behind that.
func fetchHead(ctx context.Context, repo *git.Repo, remote string, pull forge.Pull) error {
	if _, err := repo.Resolve(ctx, pull.HeadSHA); err == nil {
		return nil
	}
	fetched, err := repo.Fetch(ctx, remote, pull.HeadRef)
	if fetched != pull.HeadSHA {
		if _, byID := repo.Fetch(ctx, remote, pull.HeadSHA); byID == nil || err == nil {
			return byID
		}
	}
	return err
}

func viewOf(pull forge.Pull) *drover.PullRequest {
	return &drover.PullRequest{Number: pull.Number, URL: pull.URL, Draft: pull.Draft}
}

func (d *executor) surveyPull(ctx context.Context, found *reviewrules.Surveyed) (base string, err error) {
	pull, err := d.readPull(ctx)
	if err != nil {
		return "", err
	}
	found.Head, found.Pull = pull.HeadSHA, viewOf(pull)
	if err := fetchHead(ctx, d.repo, d.Target.Forge.Remote, pull); err != nil {
		return "", err
	}
	found.Pull.Checks = d.pull.Checks(ctx, pull.HeadSHA)
	if found.Threads, err = d.conversation(ctx); err != nil {
		return "", err
	}
	return d.repo.Fetch(ctx, d.Target.Forge.Remote, "refs/heads/"+pull.BaseBranch)
}

// conversation is all that people have said on the pull request.
func (d *executor) conversation(ctx context.Context) ([]reviewrules.Thread, error) {
	threads, err := d.threads(ctx)
	if err != nil {
		return nil, err
	}
	remarks, err := d.pull.Remarks(ctx)
	return append(threads, d.heard(ctx, remarks)...), err
}

func (d *executor) threads(ctx context.Context) ([]reviewrules.Thread, error) {
	read, err := d.pull.Threads(ctx)
	return d.heard(ctx, read), err
}

func (d *executor) heard(ctx context.Context, read []forge.Thread) []reviewrules.Thread {
	threads, hide := make([]reviewrules.Thread, len(read)), d.masker(ctx)
	for i, t := range read {
		threads[i] = reviewrules.Thread{ID: t.ID, Remark: t.Remark, Resolved: t.Resolved, File: t.File, Line: t.Line}
		for _, c := range t.Comments {
			// A comment that the token's user wrote by hand is trusted, but only a marked one counts as
			// drover's own.
			comment := reviewrules.Comment{Author: c.Author, Body: c.Body, Bot: c.Bot, Own: c.Marked(), CanWrite: c.CanWrite || c.Own}
			comment.Bot = comment.Bot || c.MayBeBot && !comment.CanWrite
			if !comment.Own { // drover's own are masked already, and their markers must stay whole.
				comment.Body = hide.Replace(comment.Body)
			}
			threads[i].Comments = append(threads[i].Comments, comment)
		}
	}
	return threads
}

func (d *executor) post(ctx context.Context) (reviewrules.Input, error) {
	client, err := d.client(ctx)
	if err != nil {
		return nil, err
	}
	p, err := d.diff(ctx, d.Round.Base, d.Round.Head)
	if err != nil {
		return nil, err
	}
	hide, view := d.masker(ctx), d.View()
	for i, finding := range view.Findings {
		view.Findings[i] = masked(finding, hide)
	}
	posting := forge.Review{Marker: d.RoundMarker(), Head: d.Round.Head}
	unposted, threaded := d.Unposted()
	var earlier []reviewrules.Thread
	if len(unposted) > 0 {
		if earlier, err = d.threads(ctx); err != nil {
			return nil, err
		}
	}
	for _, u := range unposted {
		// A finding that gets no thread is in the review's body.
		if p.Shows(u.File, u.Line) && !d.Repeats(u.Report, earlier) {
			posting.Comments = append(posting.Comments, forge.Inline{Marker: u.Marker, File: u.File, Line: u.Line, Body: render.Inline(masked(u.Finding, hide))})
			threaded = append(threaded, string(u.ThreadID))
		}
	}
	posting.Body = render.RoundBody(view, func(f drover.Finding) bool { return slices.Contains(threaded, string(f.ThreadID)) })
	if err := client.PostReview(ctx, posting); err != nil {
		return nil, err
	}
	threads, err := d.threads(ctx)
	return reviewrules.Posted{Threads: threads}, err
}

// push returns the pull request's head as it is read afterwards.
func (d *executor) push(ctx context.Context) (head string, err error) {
	pull, err := d.readPull(ctx)
	if err != nil {
		return "", err
	}
	if pull.HeadSHA == d.Round.Head {
		remote := d.Target.Forge.Remote
		if pull.Fork {
			remote = pull.HeadCloneURL
		}
		if remote == "" {
			return "", fmt.Errorf("the pull request's fork was deleted, so any push is %w; open another with the fixes", git.ErrRefused)
		}
		if err := d.repo.Push(ctx, remote, d.Round.Fix.Head, pull.HeadBranch); err != nil {
			return "", err
		}
	}
	for tries := 0; err == nil && pull.HeadSHA == d.Round.Head && tries < pushLag; tries++ {
		if tries > 0 {
			pause(ctx)
		}
		pull, err = d.readPull(ctx)
	}
	if err != nil {
		return "", err
	}
	if err := fetchHead(ctx, d.repo, d.Target.Forge.Remote, pull); err != nil {
		return "", err
	}
	// A branch that was wound back would take the push, and lose what its owner removed.
	if has, err := d.repo.Contains(ctx, pull.HeadSHA, d.Round.Fix.Head); err != nil {
		return "", err
	} else if !has {
		return "", git.ErrMoved
	}
	return pull.HeadSHA, nil
}

// settle replies on each thread, resolves it, and reads them all back.
func (d *executor) settle(ctx context.Context) (reviewrules.Input, error) {
	replies := d.Replies()
	if len(replies) == 0 {
		return reviewrules.Settled{}, nil
	}
	client, err := d.client(ctx)
	if err != nil {
		return nil, err
	}
	hide := d.masker(ctx)
	for _, reply := range replies {
		if err := client.Settle(ctx, reply.Thread, reply.Marker, render.FixReply(masked(reply.Finding, hide))); err != nil {
			return nil, err
		}
	}
	threads, err := d.threads(ctx)
	return reviewrules.Settled{Threads: threads}, err
}

func (d *executor) confirmPull(ctx context.Context) (reviewrules.Input, error) {
	pull, err := d.readPull(ctx)
	if err != nil || pull.HeadSHA != d.Round.Head {
		return reviewrules.Confirmed{Head: pull.HeadSHA}, err
	}
	var checks drover.Checks
	endsDraft := pull.Draft && d.Spec.Ready
	if endsDraft {
		checks = forge.AwaitChecks(ctx, d.pull, pull.HeadSHA, d.forgeOptions(d.tellOfWait))
	} else {
		checks = d.pull.Checks(ctx, pull.HeadSHA)
	}
	// That may have taken long, so the comments and the head are read after it.
	threads, err := d.conversation(ctx)
	if err == nil && endsDraft {
		pull, err = d.readPull(ctx)
	}
	if err != nil || pull.HeadSHA != d.Round.Head || d.Unheard(threads) {
		return reviewrules.Confirmed{Head: pull.HeadSHA, Threads: threads}, err
	}
	// Many repositories have no CI, or none for drafts.
	if endsDraft && (checks == drover.ChecksPassed || checks == drover.ChecksNone) {
		if err := d.pull.MarkReady(ctx); err != nil {
			return nil, err
		}
		checks = d.pull.Checks(ctx, pull.HeadSHA) // Leaving the draft may start more.
	}
	block := d.pull.Block(ctx)
	pull, err = d.readPull(ctx) // The head is read last of all.
	view := viewOf(pull)
	view.Checks, view.Block, view.ReadyToMerge = checks, block, checks == drover.ChecksPassed && block == "" && !pull.Draft
	return reviewrules.Confirmed{Head: pull.HeadSHA, Pull: view}, err
}
