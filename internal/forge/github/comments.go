package github

import (
	"context"
	"slices"

	rest "github.com/google/go-github/v93/github"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

// Comments implements [forge.Repository].
func (r *Repository) Comments(ctx context.Context, number int) ([]forge.Comment, error) {
	roster := r.newRoster()
	comments, err := r.comments(ctx, number, func(author actor) bool { return roster.canWrite(ctx, author, false) })
	if roster.err != nil {
		return nil, roster.err
	}
	return comments, err
}

func (r *Repository) comments(ctx context.Context, number int, canWrite func(actor) bool) ([]forge.Comment, error) {
	me, err := r.whoAmI(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := list(ctx, r, r.onNumber("read the comments on", number), func(page rest.ListOptions) ([]*rest.IssueComment, *rest.Response, error) {
		return r.rest.Issues.ListComments(ctx, r.place.Owner, r.place.Name, number, &rest.IssueListCommentsOptions{ListOptions: page})
	})
	var comments []forge.Comment
	for _, comment := range listed {
		author := actorOf(comment.User)
		comments = append(comments, forge.Comment{
			ID: comment.GetNodeID(), Author: author.name(), Body: comment.GetBody(),
			Bot: author.isBot(), Own: comment.User.GetID() == me.ID, CanWrite: canWrite(author),
		})
	}
	return comments, err
}

// Post implements [forge.Repository].
func (r *Repository) Post(ctx context.Context, number int, marker, body string) error {
	isPosted := func() (bool, error) {
		comments, err := r.comments(ctx, number, func(actor) bool { return false })
		return slices.ContainsFunc(comments, func(c forge.Comment) bool { return c.Has(marker) }), err
	}
	return r.server.WriteOnce(ctx, r.onNumber("comment on", number), isPosted, func() error {
		_, _, err := r.rest.Issues.CreateComment(ctx, r.place.Owner, r.place.Name, number, rest.IssueCommentRequest{Body: wire.Marked(body, marker)})
		return err
	})
}
