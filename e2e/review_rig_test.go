package e2e_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/review/reviewtest"
)

// An author is a user in a scene of reviews.
type author struct {
	*user
	*reviewtest.Scene
}

type (
	cast         = reviewtest.Cast
	promptCounts = reviewtest.PromptCounts
)

// newAuthor has the scripted agent in every role, with one angle.
func newAuthor(t *testing.T, roles cast) *author {
	a := authorOf(newUser(t))
	a.economize()
	a.Recast(roles)
	a.useCast("[review]\nangles = ['correctness']\n")
	return a
}

// authorOf gives a user a repository in the work folder.
func authorOf(u *user) *author { return &author{u, reviewtest.NewScene(u.T, u.box, u.home)} }

// useCast replaces the settings.
func (a *author) useCast(settings string) {
	a.configure(fmt.Sprintf("default_agent = 'scripted'\n%s%s\n[agents.scripted]\nkind = 'acp'\n"+
		"command = [%q, 'scripted-agent', '--state', %q, '--script', %q, '--ignore-steps']\n",
		quickContinues, settings, plainBinary(), filepath.Join(a.box.Home, "scripted"), a.Script()))
}

// review runs one to its end.
func (a *author) review(code int, args ...string) drover.Review {
	a.Helper()
	return a.reviewFrom(code, append([]string{"review"}, args...)...)
}

// beginReview returns as soon as the review is on disk.
func (a *author) beginReview(args ...string) string {
	a.Helper()
	return string(a.review(0, append(args, "--no-wait")...).ID)
}

// reviewFrom runs any command that prints a review, such as wait.
func (a *author) reviewFrom(code int, args ...string) drover.Review {
	a.Helper()
	return decode[drover.Review](a.exits(code, append(args, "--json")...))
}

// staged is the path of a file that both the test and the agents can write.
func (a *author) staged(name string) string { return filepath.Join(a.Stage, name) }

// confined takes back what [user.economize] did to the sandbox. It must come before the first command.
func (a *author) confined() *author {
	settings := strings.TrimPrefix(a.read(filepath.Join(a.home, "config.toml")), a.standing)
	a.standing = ""
	a.configure(settings)
	return a
}
