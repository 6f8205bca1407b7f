package e2e_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// reviewModel plays every role. In round one a reviewer tries to write to forbidden,
// and then reads the code.
func reviewModel(forbidden string) modelapi.Script {
	type object = map[string]any
	return func(r modelapi.Request) modelapi.Reply {
		results := r.ToolResults()
		switch {
		case r.Count("Fix round 1") > 0 && len(results) == 0:
			return modelapi.Shell("printf 'one\\nfine\\n' > app.txt && git commit -qam 'Remove the bug' && git rev-parse HEAD")
		case r.Count("Fix round 1") > 0:
			commit := regexp.MustCompile(`[0-9a-f]{40}`).FindString(results[0].Text)
			return modelapi.Structured(object{"dispositions": []object{{"threadId": "F1", "disposition": "tackled", "fixingCommitSha": commit, "validation": nil}}})
		case r.Count("Judge round 1") > 0:
			return modelapi.Structured(object{"dispositions": []object{
				{"index": 0, "disposition": "act", "rationale": "It is there.", "criterion": nil, "followUpDraft": nil, "duplicateOf": nil},
			}})
		case len(results) == 0:
			return modelapi.Shell("cat app.txt")
		case !strings.Contains(results[0].Text, "BUG"):
			return modelapi.Structured(object{"verdict": "clean", "findings": []object{}})
		case len(results) == 1:
			return modelapi.Shell("touch " + forbidden)
		}
		return modelapi.Structured(object{"verdict": "findings_present", "findings": []object{
			{"severity": "high", "summary": "A bug, says " + r.Model + ".", "file": "app.txt", "line": 2, "recommendation": "Remove it."},
		}})
	}
}

func TestReviewByClaudeCodeAndCodex(t *testing.T) {
	claudePath, codexPath := sandbox.Claude(t), sandbox.Codex(t)
	a := authorOf(newUser(t))
	forbidden, release := a.path("written"), make(chan struct{})
	script := reviewModel(forbidden)
	held := func(r modelapi.Request) modelapi.Reply { return script(r).After(release) }
	claude, codex := modelapi.Start(t, held), modelapi.Start(t, held)
	a.box.Link(t, "claude", claudePath)
	a.box.Link(t, "codex", codexPath)
	tokens := []string{"GH_TOKEN=made-up-forge", "GITHUB_TOKEN=made-up-forge", "GH_ENTERPRISE_TOKEN=made-up-forge", "GITHUB_ENTERPRISE_TOKEN=made-up-forge"}
	a.env = slices.Concat(a.box.ClaudeEnv(claude.URL, sandbox.APIKey), a.box.CodexEnv(t, codex.URL), tokens)
	a.configure(quickContinues + "[review]\nagent = 'claude'\n[review.reviewers.security]\nagent = 'codex'\n")
	reviewed := a.Repo.Head()

	id := a.beginReview("--fix", "--angles", "correctness,security", "--verify", `test -z "$GH_TOKEN" && ! grep BUG app.txt`)
	claude.Await(1)
	codex.Await(1)
	for _, angle := range []string{"correctness", "security"} {
		assert.Equal(a, true, slices.ContainsFunc(a.agentProcesses(), func(p process) bool { return p.has("DROVER_ANGLE=" + angle) }))
	}
	for _, p := range a.agentProcesses() {
		assert.Equal(a, false, slices.ContainsFunc(tokens, p.has))
	}
	close(release)

	review := a.reviewFrom(0, "wait", id)
	assert.Equal(a, []any{drover.VerdictClean, 2, 1}, []any{review.Verdict, review.Rounds, len(review.Findings)})
	thread := review.Findings[0]
	assert.Equal(a, []any{drover.FindingFixed, a.Repo.Head(), 1}, []any{thread.Status, thread.FixingCommit, len(thread.Duplicates)})
	assert.Contains(a, thread.Summary, "claude")
	assert.Contains(a, thread.Duplicates[0].Summary, "gpt")
	assert.Equal(a, []any{reviewed, "one\nfine\n", false}, []any{a.Repo.Run("rev-parse", "HEAD^"), a.read("app.txt"), a.exists(forbidden)})
	for _, model := range []*modelapi.Server{claude, codex} {
		denied := model.AwaitMatch(func(r modelapi.Request) bool { return r.Count("Review round 1") > 0 && len(r.ToolResults()) == 2 })
		assert.Contains(a, denied.ToolResults()[1].Text, "read-only")
		read := model.AwaitMatch(func(r modelapi.Request) bool { return r.Count("Review round 2") > 0 && r.AfterTool() })
		assert.Contains(a, read.ToolResults()[0].Text, "fine")
	}
	a.LeftNothingBut()
}
