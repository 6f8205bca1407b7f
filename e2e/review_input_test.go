package e2e_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestReviewRefusesBadInputBeforeAnyModelIsPaid(t *testing.T) {
	a := newAuthor(t, cast{})
	shallow := a.Repo.Clone("--depth=1", "--no-single-branch")
	for want, args := range map[string][]string{
		"is not in a git repository": {"-C", a.box.Tmp},
		`"mian" names no commit`:     {"--base", "mian"},
		`"--all" names no commit`:    {"--base=--all"},
		"nothing to review":          {"--base", "feature"},
		"no change is uncommitted":   {"--uncommitted"},
		"git fetch --unshallow":      {"-C", shallow.Dir, "--base", "origin/main"},
		`"speling" is not an angle`:  {"--angles", "speling"},
	} {
		refusal := a.exits(2, append([]string{"review", "--fix"}, args...)...)
		assert.Contains(a, refusal.stderr.String(), want)
		assert.Equal(a, []any{"", 1}, []any{refusal.stdout.String(), strings.Count(refusal.stderr.String(), "\n")})
	}
	assert.Equal(a, promptCounts{}, a.Asked())
	a.LeftNothingBut()
}

func TestReviewOfOddFiles(t *testing.T) {
	const odd = "my docs/設計 é.txt"
	a := newAuthor(t, cast{
		Reviewer: `test -f '` + odd + `'; report "$(finding "$PWD/` + odd + `" 1), $(finding ../../etc/passwd 1), $(finding /etc/passwd 2)"`,
		Judge:    "rule act act defer",
	})
	a.Repo.CommitFile("old name.txt", strings.Repeat("the same words\n", 20))
	a.Repo.Run("branch", "--force", "main")
	a.Repo.Run("mv", "old name.txt", "новое имя.txt")
	a.Repo.Write("logo.png", "\x89PNG\x00pixels")
	a.Repo.Write("latin1.txt", "caf\xe9\n")
	a.Repo.CommitFile(odd, "A design.\n")

	review := a.review(1, "-C", a.path("my docs"))
	prompt := a.Prompts("*.correctness")[0]
	assert.Contains(a, prompt, "rename from old name.txt", "rename to новое имя.txt", "logo.png differ", "b/"+odd, "+caf\uFFFD")
	assert.Equal(a, false, strings.Contains(prompt, "pixels") || strings.Contains(prompt, "the same words"))
	assert.Equal(a, []string{odd, "", ""}, []string{review.Findings[0].File, review.Findings[1].File, review.Findings[2].File})
	assert.Contains(a, review.Findings[1].Summary, "outside the repository")
	assert.Contains(a, a.exits(0, "show", string(review.ID), "--format", "sarif").stdout.String(), "my%20docs/%E8%A8%AD")
	a.LeftNothingBut()
}

func TestReviewKeepsWhatAFailedFixerLeftUncommitted(t *testing.T) {
	a := newAuthor(t, cast{Fixer: "echo half done >> app.txt; echo Done."})
	review := a.review(1, "--fix", "--verify", "true")
	folder := a.home + "/reviews/" + string(review.ID)
	assert.Contains(a, a.read(folder+"/fix1/app.txt"), "half done")
	assert.Contains(a, a.exits(0, "show", string(review.ID)).stdout.String(), folder+"/fix1")
	assert.Equal(a, false, a.exists(folder+"/env") || a.exists(folder+"/round1"))
}

func TestReviewFixesUncommittedChangesAside(t *testing.T) {
	a := newAuthor(t, cast{Fixer: `echo mended > 'new/my notes'; printf '\0\1' > blob; git rm -q spare; git add .; fix`})
	a.write("app.txt", "one\nBUG\nstaged\n")
	a.Repo.Run("add", "app.txt")
	a.write("app.txt", "one\nBUG\nstaged\nunstaged\n")
	a.Repo.Write("new/my notes", "untracked\n")
	a.write("spare", "untracked too\n")
	state := func() []string {
		return []string{a.read(".git/index"), a.Repo.Head(), a.read("app.txt"), a.read("new/my notes"), a.read("spare"), a.Repo.Run("stash", "list")}
	}
	before := state()

	printed := a.exits(0, "review", "--fix").stdout.String()
	assert.Equal(a, before, state())
	assert.Contains(a, a.Prompts("*.1.correctness")[0], "+BUG", "+staged", "+unstaged", "+untracked")
	_, apply, _ := strings.Cut(printed, "git diff-tree")
	apply, _, _ = strings.Cut(apply, "\n")
	a.Paste("cd new; git diff-tree" + apply)
	assert.Equal(a, []any{"one\nfine\nstaged\nunstaged\n", "mended\n", "\x00\x01", false}, []any{a.read("app.txt"), a.read("new/my notes"), a.read("blob"), a.exists("spare")})
	assert.Equal(a, before[:2], []string{a.read(".git/index"), a.Repo.Head()})
	a.LeftNothingBut("drover/" + strings.Split(strings.Split(apply, "drover/")[1], " ")[0])
}

func TestRunWithReview(t *testing.T) {
	t.Parallel()
	type result struct {
		Outcome      drover.Outcome
		Review       string
		ReviewResult drover.Review
	}
	run := func(t *testing.T, code int, task string) (*author, result) {
		a := newAuthor(t, cast{})
		a.Repo.CommitFile("app.txt", "one\n")
		a.Repo.CommitFile("earlier.txt", "committed before\n")
		a.write("scratch.txt", "untracked before\n")
		got := decode[result](a.exits(code, "run", "--review", "--json", task))
		assert.Equal(a, false, strings.Contains(strings.Join(a.Prompts("*.correctness"), ""), "ed before"))
		return a, got
	}
	t.Run("a task that commits", func(t *testing.T) {
		a, got := run(t, 0, "echo BUG >> app.txt; git commit -qam Work; echo Done.")
		assert.Equal(a, []string{"one\nfine\n", a.Repo.Head()}, []string{a.read("app.txt"), got.ReviewResult.Head})
		a.LeftNothingBut()
	})
	t.Run("a task that does not", func(t *testing.T) {
		a, got := run(t, 0, "echo BUG >> app.txt; echo Done.")
		assert.Equal(a, "one\nBUG\n", a.read("app.txt"))
		a.Paste(string(got.ReviewResult.Apply))
		assert.Equal(a, "one\nfine\n", a.read("app.txt"))
		a.LeftNothingBut(string(got.ReviewResult.Branch))
	})
	t.Run("a task that changes nothing", func(t *testing.T) {
		a, got := run(t, 5, "echo Done.")
		assert.Contains(a, string(got.ReviewResult.Detail), "no changes")
		a.LeftNothingBut()
	})
	t.Run("a task that fails", func(t *testing.T) {
		a, got := run(t, 1, "echo BUG >> app.txt; echo 'API Error: 400 Bad request' >&2; exit 1")
		review := a.reviewFrom(5, "wait", got.Review)
		assert.Contains(a, string(review.Detail), "was not reviewed", "`drover review`")
		assert.Equal(a, []any{promptCounts{}, "one\nBUG\n"}, []any{a.Asked(), a.read("app.txt")})
		a.LeftNothingBut()
	})
}

func TestReviewByATokenThatMayOnlySendRunsNothingOutsideTheGate(t *testing.T) {
	a := newAuthor(t, cast{})
	token := decode[drover.Token](a.exits(0, "token", "create", "ci", "--scope", "read,send", "--json"))
	a.env = append(a.env, "DROVER_TOKEN="+token.Secret)
	defer func() { a.env = a.env[:len(a.env)-1] }()
	assert.Contains(a, a.exits(2, "review", "-C", a.box.Work, "--verify", "true").stderr.String(), "scope approve")
	assert.Equal(a, drover.VerdictFindingsPresent, a.review(1, "-C", a.box.Work).Verdict)
}
