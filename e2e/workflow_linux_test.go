package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/forgetest"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

func TestTheGuidesWorkflowPassesActionlintAndMergesAnIssue(t *testing.T) {
	path := assert.Must(filepath.Abs("../docs/workflows/drover.yml"))
	m := newTeam(authorOf(newUser(t)), forgetest.Kind{Start: forgetest.StartGitHub})
	lint := exec.Command(testtool.Path("actionlint-1.7.12/bin/actionlint"), path)
	if out, err := lint.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	assert.NoError(t, yaml.Unmarshal(assert.Must(os.ReadFile(path)), &workflow))
	script := []string{"set -eo pipefail"}
	for _, step := range workflow.Jobs["work"].Steps {
		if strings.HasPrefix(step.Run, "drover ") {
			script = append(script, step.Run)
		}
	}
	m.useTeamAgent()
	m.box.Link(t, "drover", m.program)
	job := m.command("-c", strings.Join(script, "\n"))
	job.Path = filepath.Join(m.box.Bin, "bash")
	job.begin()
	m.ci(m.pushed("the pull request", forgetest.Pull{}).Head, drover.ChecksPassed, "")
	assert.Contains(t, job.ends(0).stdout.String(), "issue-1  landed")
	assert.Equal(t, false, m.forge.IsOpen(m.issue))
}
