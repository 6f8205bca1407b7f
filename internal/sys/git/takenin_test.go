package git_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git"
)

func TestWhatABranchTakesInIsNotItsWork(t *testing.T) {
	t.Parallel()
	agentRuns := func(args ...string) func(*pair) { return func(p *pair) { p.agent.Run(args...) } }
	merge := agentRuns("merge", "--no-edit", "main")
	for name, tc := range map[string]struct {
		// start is the person's branch. Each of turns is followed by a file of the agent's.
		start string
		turns []func(*pair)
		// whole and last are the files of the branch's diff, and of its last turn's.
		whole, last string
	}{
		"a merge":                      {"main", []func(*pair){merge}, "0 1", "1"},
		"a rebase":                     {"main", []func(*pair){agentRuns("rebase", "main")}, "0 1", "1"},
		"two merges":                   {"main", []func(*pair){merge, merge}, "0 1 2", "2"},
		"a merge beside the start":     {"feature", []func(*pair){merge, agentRuns("status")}, "0 1 2", "2"},
		"a rebase away from the start": {"feature", []func(*pair){agentRuns("rebase", "main")}, "0 1", "1"},
		"a merge that is dropped":      {"main", []func(*pair){merge, agentRuns("reset", "--hard", "HEAD~2")}, "0 2", "1 2 main1"},
		"a copy of the person's":       {"main", []func(*pair){func(p *pair) { p.person.Run("branch", "try", own) }}, "0 1", "1"},
		"a ref of the agent's": {"main", []func(*pair){func(p *pair) {
			p.agent.Run("update-ref", "refs/remotes/origin/main", p.agent.CommitFile("hidden", ""))
		}}, "0 1 hidden", "1 hidden"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			person, repo := start(t)
			if tc.start != "main" {
				person.Branch(tc.start)
				person.CommitFile("started", "")
			}
			p, first := plan(t, person).make(), person.Head()
			person.Run("switch", "--quiet", "main")
			var last, turn git.Span
			for i, act := range append([]func(*pair){nil}, tc.turns...) {
				number := string(rune('0' + i))
				if act != nil {
					person.CommitFile("main"+number, "")
					assert.Must(p.open().Sync(t.Context()))
					act(p)
				}
				p.agent.Write(number, number)
				turn = git.Span{From: last.To, To: p.endTurn().Head}
				last = git.Span{From: assert.Must(p.open().OwnBase(t.Context(), first, turn.To, last)), To: turn.To}
			}
			collect(person)
			files := func(span git.Span) string {
				return strings.Join(strings.Fields(person.Run("diff", "--name-only", "--no-renames", span.From, span.To)), " ")
			}
			turn, collisions, err := repo.OwnPart(t.Context(), turn, last.From)
			assert.NoError(t, err)
			assert.Equal(t, []any{tc.whole, tc.last, 0}, []any{files(last), files(turn), len(collisions)})
		})
	}
}
