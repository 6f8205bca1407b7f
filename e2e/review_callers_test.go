package e2e_test

import (
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestReviewByATokenThatMayOnlySendRunsNothingOutsideTheGate(t *testing.T) {
	a := newAuthor(t, cast{})
	token := decode[drover.Token](a.exits(0, "token", "create", "ci", "--scope", "read,send", "--json"))
	a.env = append(a.env, "DROVER_TOKEN="+token.Secret)
	defer func() { a.env = a.env[:len(a.env)-1] }()
	assert.Contains(a, a.exits(2, "review", "-C", a.box.Work, "--verify", "true").stderr.String(), "scope approve")
	assert.Equal(a, drover.VerdictFindingsPresent, a.review(1, "-C", a.box.Work).Verdict)
}

func TestReviewWorkersGetNoForgeTokenFromTheirAgentsSettings(t *testing.T) {
	a := newAuthor(t, cast{reviewer: `test -z "$GH_TOKEN"; test "$OTHER" = kept; clean`})
	a.configure(a.read(a.home+"/config.toml") + "env = { GH_TOKEN = 'made-up-token', OTHER = 'kept' }\n")
	a.exits(0, "continue", "off")
	a.review(0)
}

func TestReviewCommitsAFileThatTheFixerNeverAdded(t *testing.T) {
	a := newAuthor(t, cast{fixer: "echo mine > forgotten.txt; fix"})
	a.review(0, "--fix")
	assert.Equal(a, "mine", a.repo.Run("show", "HEAD:forgotten.txt"))
	a.leftNothingBut()
}
