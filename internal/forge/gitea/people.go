package gitea

import (
	"context"
	"slices"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

// Nobody can register these logins.
const (
	// ghost stands for a deleted account, and for the author of what was migrated from another server.
	ghost       = "Ghost"
	actionsUser = "gitea-actions"
)

func loginOf(user *sdk.User) string {
	if user == nil {
		return ghost
	}
	return user.UserName
}

func authorOf(poster *sdk.User, original string) string {
	if original != "" {
		return ghost
	}
	return loginOf(poster)
}

// people finds out who is who for one call, so that nobody stays trusted after losing their access.
type people struct {
	*repository
	self  string
	known map[string]bool
	// outline is read when it is first needed.
	outline *outline
}

func (r *repository) people(ctx context.Context) (*people, error) {
	me, err := r.me(ctx)
	return &people{repository: r, self: me, known: map[string]bool{ghost: false}}, err
}

// comment does not say whether its author can write.
func (p *people) comment(id int64, author, body string) forge.Comment {
	return forge.Comment{ID: strconv.FormatInt(id, 10), Author: author, Body: body, Own: author == p.self, Bot: author == actionsUser, MayBeBot: true}
}

// vouch sets CanWrite.
func (p *people) vouch(ctx context.Context, comments []forge.Comment) (err error) {
	for i := range comments {
		if comments[i].CanWrite, err = p.canWrite(ctx, comments[i].Author); err != nil {
			return err
		}
	}
	return nil
}

func (p *people) canWrite(ctx context.Context, login string) (can bool, err error) {
	if can, known := p.known[login]; known {
		return can, nil
	}
	// Gitea tells only an admin of another user's permission.
	level, err := read(ctx, p.repository, "who may write to "+p.fullName(), func(api *sdk.Client) (*sdk.CollaboratorPermissionResult, *sdk.Response, error) {
		return api.CollaboratorPermission(p.Owner, p.Name, login)
	})
	// That answer misses the rights that a team has unit by unit.
	if can = err == nil && level != nil && writes(string(level.Permission)); !can && (err == nil || isHidden(err)) {
		can, err = p.infer(ctx, login)
	}
	if err == nil {
		p.known[login] = can
	}
	return can, err
}

func writes(mode string) bool { return slices.Contains([]string{"write", "admin", "owner"}, mode) }

// An outline is what any reader may know of who has access.
type outline struct {
	// assignees are those who can write, and the members of teams that can only read.
	assignees []*sdk.User
	teams     []*sdk.Team
	// exact is set if there is no such team.
	exact bool
}

func teamWrites(team *sdk.Team) bool {
	return writes(team.UnitsMap["repo.code"]) || team.Permission == sdk.AccessModeAdmin || team.Permission == sdk.AccessModeOwner
}

// infer errs on the side of no.
func (p *people) infer(ctx context.Context, login string) (bool, error) {
	if err := p.readOutline(ctx); err != nil {
		return false, err
	}
	if !slices.ContainsFunc(p.outline.assignees, func(user *sdk.User) bool { return strings.EqualFold(loginOf(user), login) }) {
		return false, nil
	} else if p.outline.exact {
		return true, nil
	}
	for _, team := range p.outline.teams {
		if !teamWrites(team) {
			continue
		}
		// Only a team's members see who is in it.
		_, err := read(ctx, p.repository, "the team "+team.Name, func(api *sdk.Client) (*sdk.User, *sdk.Response, error) { return api.GetTeamMember(team.ID, login) })
		if !isHidden(err) {
			return err == nil, err
		}
	}
	return false, nil
}

func (p *people) readOutline(ctx context.Context) error {
	if p.outline != nil {
		return nil
	}
	what := "who may write to " + p.fullName()
	assignees, err := read(ctx, p.repository, what, func(api *sdk.Client) ([]*sdk.User, *sdk.Response, error) { return api.GetAssignees(p.Owner, p.Name) })
	if err != nil && !isHidden(err) {
		return err
	}
	teams, err := read(ctx, p.repository, what, func(api *sdk.Client) ([]*sdk.Team, *sdk.Response, error) { return api.GetRepoTeams(p.Owner, p.Name) })
	if err != nil && !isHidden(err) {
		return err
	}
	// The question is refused for a user's repository, which has no teams.
	exact := wire.IsKind(err, wire.Refused) || err == nil && !slices.ContainsFunc(teams, func(team *sdk.Team) bool { return !teamWrites(team) })
	p.outline = &outline{assignees, teams, exact}
	return nil
}
