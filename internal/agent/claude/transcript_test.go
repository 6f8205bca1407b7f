package claude

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc"
)

func TestPromptUUIDNeverChanges(t *testing.T) {
	assert.Equal(t, "fecde7ab-2992-514a-8383-996977cc929c", promptUUID("m"))
}

func TestEvidence(t *testing.T) {
	const (
		conversation = "11111111-2222-4333-8444-555555555555"
		transcript   = ".claude/projects/-elsewhere/" + conversation + ".jsonl"
		earlier      = `{"type":"user","uuid":"other","message":{"content":"OURS"}}` + "\n"
		ours         = `{"type":"user","uuid":"OURS"}` + "\n"
		queued       = `{"type":"queue-operation","uuid":"OURS"}` + "\n"
	)
	huge := `{"type":"user","message":{"content":"` + strings.Repeat("x", 9<<20) + `"},"uuid":"OURS"}`
	for name, c := range map[string]struct {
		path, rows, env string
		notResumed      bool
		want            recovery.Evidence
	}{
		"a message":                   {path: transcript, rows: ours + earlier, want: recovery.Found},
		"a huge message":              {path: transcript, rows: huge, want: recovery.Found},
		"a folded message":            {path: transcript, rows: `{"type":"attachment","attachment":{"type":"queued_command","source_uuid":"OURS"}}`, want: recovery.Found},
		"a message after damage":      {path: transcript, rows: "{\n" + ours, want: recovery.Found},
		"only in the queue":           {path: transcript, rows: earlier + queued, want: recovery.Absent},
		"a torn row":                  {path: transcript, rows: earlier + `{"type":"user","mess`, want: recovery.Unclear},
		"no transcript":               {path: ".claude/projects/stray-file", notResumed: true, want: recovery.Absent},
		"resumed from somewhere else": {path: ".claude/projects/stray-file", want: recovery.Unclear},
		"not a file":                  {path: transcript + "/inside", notResumed: true, want: recovery.Unclear},
		"another config folder":       {path: "config/projects/p/" + conversation + ".jsonl", rows: ours, env: "CLAUDE_CONFIG_DIR=config", want: recovery.Found},
		"no home":                     {path: transcript, rows: ours, env: "HOME=", notResumed: true, want: recovery.Unclear},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			assert.NoError(t, os.MkdirAll(filepath.Join(home, ".claude/projects/-another"), 0o700))
			agenttest.WriteFile(t, filepath.Join(home, c.path), strings.ReplaceAll(c.rows, "OURS", promptUUID("m")))
			past := readHistory(agent.Launch{
				Process:      proc.Spec{Dir: home, Env: []string{"HOME=" + home, c.env}},
				Conversation: conversation, Find: "m",
			})
			assert.Equal(t, c.want, past.evidence(!c.notResumed))
		})
	}
}
