package e2e_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

// An author is a user at work on the branch feature, whose app.txt has a BUG that main lacks.
type author struct {
	*user
	repo *gittest.Repo
	// stage holds the cast's scripts, their prompts and their signals. They know it as $stage,
	// and may write it, since it is in a temp folder.
	stage string
}

// A cast says in sh what each role answers. A role that is left out does its job
// well. See [playbook] for the words that a role may use.
type cast struct{ reviewer, judge, fixer string }

// playbook comes before a role's own lines. They run in the role's checkout, with
// $round, $DROVER_ANGLE, and $prompt, the file that has the prompt.
const playbook = `set -e
round=$(echo "$DROVER_SESSION" | cut -d. -f2)
prompt=$stage/prompts/$DROVER_SESSION-$$
cat > "$prompt"
echo "$DROVER_ROLE $DROVER_ANGLE" >> "$stage/asked"

clean() { echo '{"verdict": "clean", "findings": []}'; }
# finding FILE LINE [RECOMMENDATION [SEVERITY]] is one, and report FINDINGS a whole answer.
finding() { printf '{"severity": "%s", "summary": "A bug is here.", "file": "%s", "line": %s, "recommendation": "%s"}' "${4:-high}" "$1" "$2" "${3:-Remove it.}"; }
report() { printf '{"verdict": "findings_present", "findings": [%s]}' "$1"; }
review() { if grep -qs BUG app.txt; then report "$(finding app.txt 2)"; else clean; fi; }

# rule DISPOSITION... has one for each cluster.
rule() {
	list= index=0
	for disposition; do
		list="$list${list:+,}{\"index\": $index, \"disposition\": \"$disposition\", \"rationale\": \"I checked.\", \"followUpDraft\": {\"title\": \"Later\", \"body\": \"Do it later.\"}}"
		index=$((index + 1))
	done
	printf '{"dispositions": [%s]}' "$list"
}

mend() { sed s/BUG/fine/ app.txt > mended && mv mended app.txt && git commit -qam 'Remove the bug'; }
# tackled COMMIT THREAD... is a handoff.
tackled() {
	list= commit=$1; shift
	for thread; do list="$list${list:+,}{\"threadId\": \"$thread\", \"disposition\": \"tackled\", \"fixingCommitSha\": \"$commit\"}"; done
	printf '{"dispositions": [%s]}' "$list"
}
fix() { if grep -q BUG app.txt; then mend; fi; tackled "$(git rev-parse HEAD)" F1; }

# once NAME succeeds the first time. gate NAME tells the test that it is there, and waits to be let through.
once() { mkdir "$stage/once-$1" 2>/dev/null; }
gate() { touch "$stage/at-$1"; until test -e "$stage/open-$1"; do sleep 0.02; done; }
`

// newAuthor has the scripted agent in every role, with one angle. Each answer costs
// a cent and 1,000 tokens.
func newAuthor(t *testing.T, roles cast) *author {
	a := authorOf(newUser(t))
	a.program = plainBinary()
	a.recast(roles)
	a.useCast("[review]\nangles = ['correctness']\n")
	return a
}

// authorOf gives a user a repository in the work folder.
func authorOf(u *user) *author {
	a := &author{user: u, repo: gittest.New(u.T).At(u.box.Work), stage: filepath.Join(u.box.Tmp, "stage")}
	assert.NoError(a, os.MkdirAll(filepath.Join(a.stage, "prompts"), 0o700))
	a.write(filepath.Join(a.stage, "asked"), "")
	a.write(filepath.Join(a.box.Home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n")
	a.repo.Run("init", "--quiet")
	a.repo.CommitFile("app.txt", "one\n")
	a.repo.Branch("feature")
	a.repo.CommitFile("app.txt", "one\nBUG\n")
	return a
}

// useCast replaces the settings.
func (a *author) useCast(settings string) {
	script := filepath.Join(a.stage, "script")
	a.write(script, fmt.Sprintf("# *\nusage 1000 0.01\nanswer sh %s/play\n", a.stage))
	a.configure(fmt.Sprintf("default_agent = 'scripted'\n%s%s\n[agents.scripted]\nkind = 'acp'\n"+
		"command = [%q, 'scripted-agent', '--state', %q, '--script', %q, '--ignore-steps']\n",
		quickContinues, settings, plainBinary(), filepath.Join(a.box.Home, "scripted"), script))
}

// recast holds from each role's next prompt.
func (a *author) recast(roles cast) {
	play := []string{"stage=" + a.stage, playbook + "case $DROVER_ROLE in"}
	for _, role := range [][3]string{{"reviewer", roles.reviewer, "review"}, {"judge", roles.judge, "rule act"}, {"fixer", roles.fixer, "fix"}} {
		if role[1] == "" {
			role[1] = role[2]
		}
		play = append(play, role[0]+")", role[1], ";;")
	}
	// Any other prompt is a task, which is sh too.
	a.write(filepath.Join(a.stage, "play"), strings.Join(play, "\n")+"\n*) . \"$prompt\" ;;\nesac\n")
}

// promptCounts are by "judge", "fixer" or a reviewer's angle.
type promptCounts map[string]int

func (a *author) asked() promptCounts {
	counts := promptCounts{}
	for line := range strings.Lines(a.read(filepath.Join(a.stage, "asked"))) {
		if words := strings.Fields(line); len(words) > 0 {
			counts[words[len(words)-1]]++
		}
	}
	return counts
}

// prompts returns those of the sessions that match a pattern, such as "*.1.fixer".
func (a *author) prompts(sessions string) []string {
	paths, err := filepath.Glob(filepath.Join(a.stage, "prompts", sessions+"-[0-9]*"))
	assert.NoError(a, err)
	for i, path := range paths {
		paths[i] = a.read(path)
	}
	return paths
}

func (a *author) awaitGate(name string) { a.awaitFile(filepath.Join(a.stage, "at-"+name)) }

func (a *author) openGate(name string) { a.write(filepath.Join(a.stage, "open-"+name), "") }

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

// leftNothingBut checks that no checkout and no file of a review is left, and no
// branch of drover's but these.
func (a *author) leftNothingBut(branches ...string) {
	a.Helper()
	assert.Equal(a, strings.Join(branches, "\n"), a.repo.Run("for-each-ref", "--format=%(refname:short)", "refs/heads/drover", "refs/drover"))
	assert.Equal(a, 1, strings.Count(a.repo.Run("worktree", "list", "--porcelain"), "worktree "))
	left, err := fs.Glob(os.DirFS(a.home), "reviews/*")
	assert.NoError(a, err)
	assert.Equal(a, []string(nil), left)
}
