package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// tutorialStep matches a block of commands, and the sample of their output if one follows at once.
var tutorialStep = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")

// tutorialModel does each of the tutorial's jobs with one shell command.
func tutorialModel(r modelapi.Request) modelapi.Reply {
	for prompt, command := range map[string]string{
		"Write a short README.md": `echo "# Greetings" > README.md`,
		"Add farewell.sh":         `echo 'echo "Goodbye, $1"' > farewell.sh && echo 'sh farewell.sh Ada | grep Goodbye' >> test.sh`,
		"When greet.sh gets no":   `echo 'echo "Hello, ${1:-world}"' > greet.sh`,
	} {
		if r.Count(prompt) > 0 && !r.AfterTool() {
			return modelapi.Shell(command)
		}
	}
	return modelapi.Text("Done.")
}

// The page's sh blocks run in one shell, as a reader runs them. Each must succeed, and
// print every line of its sample, in which "…" stands for any text.
func TestTheTutorialWorksAsWritten(t *testing.T) {
	u, _ := claudeCLI(sandbox.Subscription).newUser(t, tutorialModel)
	assert.NoError(u, os.Remove(filepath.Join(u.home, "config.toml")))
	u.write(filepath.Join(u.box.Home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n")
	u.box.Link(t, "drover", plainBinary())
	page, err := os.ReadFile("../docs/tutorial.md")
	assert.NoError(u, err)

	const endOfStep = "--- end of step ---"
	steps := tutorialStep.FindAllStringSubmatch(string(page), -1)
	script := []string{"exec 2>&1\n"}
	for _, step := range steps {
		// The shell's -e overlooks a failure before "&&", so the block's status is checked too.
		script = append(script, step[1], "test $? = 0\necho '"+endOfStep+"'\n")
	}
	reader := *u
	reader.program = filepath.Join(u.box.Bin, "bash")
	shell := reader.start("-e", "-c", strings.Join(script, ""))
	if err := shell.Wait(); err != nil {
		t.Fatalf("the tutorial stopped (%v) after:\n%s", err, shell.stdout)
	}

	printed := strings.Split(shell.stdout.String(), endOfStep)
	for i, step := range steps {
		for line := range strings.Lines(step[2]) {
			pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(line)), "…", ".*")
			if !regexp.MustCompile(pattern).MatchString(printed[i]) {
				t.Errorf("%sdid not print %q, but:%s", step[1], line, printed[i])
			}
		}
	}
	project := filepath.Join(u.box.Home, "practice")
	assert.Equal(u, true, u.exists(filepath.Join(project, "farewell.sh")))
	assert.Equal(u, false, u.exists(filepath.Join(project, "README.md")))
}
