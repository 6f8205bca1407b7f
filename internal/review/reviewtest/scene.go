// Package reviewtest sets up a branch to review, and plays a review's roles in sh.
package reviewtest

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

// patience only turns a hang into a failure.
const patience = 2 * time.Minute

// A Scene is a repository on the branch feature, whose app.txt has a BUG that main lacks.
type Scene struct {
	Repo *gittest.Repo
	// Stage holds the cast's scripts, their prompts and their signals. They know it as $stage,
	// and may write it, since it is in a temp folder.
	Stage string

	t    *testing.T
	box  sandbox.Box
	home string
}

// A Cast says in sh what each role answers. A role that is left out does its job
// well. See [playbook] for the words that a role may use.
type Cast struct{ Reviewer, Judge, Fixer string }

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

// NewScene puts the repository in a box's work folder. The home is drover's.
func NewScene(t *testing.T, box sandbox.Box, home string) *Scene {
	s := &Scene{Repo: gittest.New(t).At(box.Work), Stage: filepath.Join(box.Tmp, "stage"), t: t, box: box, home: home}
	assert.NoError(t, os.MkdirAll(filepath.Join(s.Stage, "prompts"), 0o700))
	s.write("asked", "")
	s.Repo.At(box.Home).Write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n")
	s.Repo.Run("init", "--quiet")
	s.Repo.CommitFile("app.txt", "one\n")
	s.Repo.Branch("feature")
	s.Repo.CommitFile("app.txt", "one\nBUG\n")
	return s
}

func (s *Scene) write(name, content string) { s.Repo.At(s.Stage).Write(name, content) }

// Script returns the file that has the scripted agent play the cast. Each answer
// costs a cent and 1,000 tokens.
func (s *Scene) Script() string {
	s.write("script", fmt.Sprintf("# *\nusage 1000 0.01\nanswer sh %s/play\n", s.Stage))
	return filepath.Join(s.Stage, "script")
}

// Recast holds from each role's next prompt.
func (s *Scene) Recast(roles Cast) {
	s.write("play", strings.Join([]string{
		"stage=" + s.Stage, playbook + "case $DROVER_ROLE in",
		"reviewer)", cmp.Or(roles.Reviewer, "review"), ";;",
		"judge)", cmp.Or(roles.Judge, "rule act"), ";;",
		"fixer)", cmp.Or(roles.Fixer, "fix"), ";;",
		`*) . "$prompt" ;;`, // Any other prompt is a task, which is sh too.
		"esac\n",
	}, "\n"))
}

// PromptCounts are by "judge", "fixer" or a reviewer's angle.
type PromptCounts map[string]int

// Asked counts the prompts so far.
func (s *Scene) Asked() PromptCounts {
	counts := PromptCounts{}
	for line := range strings.Lines(s.Repo.At(s.Stage).Read("asked")) {
		if words := strings.Fields(line); len(words) > 0 {
			counts[words[len(words)-1]]++
		}
	}
	return counts
}

// Prompts returns those of the sessions that match a pattern, such as "*.1.fixer".
func (s *Scene) Prompts(sessions string) (prompts []string) {
	for _, path := range assert.Must(filepath.Glob(filepath.Join(s.Stage, "prompts", sessions+"-[0-9]*"))) {
		prompts = append(prompts, string(assert.Must(os.ReadFile(path))))
	}
	return prompts
}

// AwaitGate waits until a role is at a gate.
func (s *Scene) AwaitGate(name string) {
	s.t.Helper()
	for deadline, look := time.Now().Add(patience), time.Tick(5*time.Millisecond); (<-look).Before(deadline); {
		if _, err := os.Stat(filepath.Join(s.Stage, "at-"+name)); err == nil {
			return
		}
	}
	s.t.Fatal("nobody came to the gate", name)
}

// OpenGate lets a role through.
func (s *Scene) OpenGate(name string) { s.write("open-"+name, "") }

// Paste runs a command as a person would paste it.
func (s *Scene) Paste(command string) {
	s.t.Helper()
	cmd := exec.Command("/bin/sh", "-ec", command)
	cmd.Dir, cmd.Env = s.box.Work, s.box.Env()
	if out, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", command, err, out)
	}
}

// LeftNothingBut checks that no checkout and no file of a review is left, and no
// branch of drover's but these.
func (s *Scene) LeftNothingBut(branches ...string) {
	s.t.Helper()
	s.leftInGit(branches)
	assert.Equal(s.t, nil, s.glob("reviews/*"))
}

// LeftToResume is [Scene.LeftNothingBut] for a review that can be resumed, which keeps its environment.
func (s *Scene) LeftToResume(id drover.ReviewID, branches ...string) {
	s.t.Helper()
	s.leftInGit(branches)
	folder := "reviews/" + string(id)
	assert.Equal(s.t, []string{folder, folder + "/env"}, append(s.glob("reviews/*"), s.glob("reviews/*/*")...))
}

func (s *Scene) leftInGit(branches []string) {
	s.t.Helper()
	assert.Equal(s.t, strings.Join(branches, "\n"), s.Repo.Run("for-each-ref", "--format=%(refname:short)", "refs/heads/drover", "refs/drover"))
	assert.Equal(s.t, 1, strings.Count(s.Repo.Run("worktree", "list", "--porcelain"), "worktree "))
}

func (s *Scene) glob(pattern string) []string { return assert.Must(fs.Glob(os.DirFS(s.home), pattern)) }
