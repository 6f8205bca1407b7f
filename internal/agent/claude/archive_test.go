package claude

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func transcriptOf(t *testing.T, rows ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "transcript.jsonl")
	agenttest.WriteFile(t, path, strings.Join(rows, "\n"))
	return path
}

func TestOpening(t *testing.T) {
	said := func(content string) string { return `{"type":"user","cwd":"/w","message":{"content":` + content + `}}` }
	cleared, answer := said(`"<command-name>/clear</command-name><command-args></command-args>"`), `{"type":"assistant"}`
	for name, c := range map[string]struct {
		rows []string
		want agent.Opening
	}{
		"after bookkeeping and damage": {[]string{`{"type":"mode"}`, `{"ty`, said(`"hi"`), said(`"later"`)}, agent.Opening{Dir: "/w", Prompt: "hi"}},
		"from an editor":               {[]string{said(`[{"text":"<ide_selection>"},{"text":"hi"},{"type":"image"}]`)}, agent.Opening{Dir: "/w", Prompt: "hi"}},
		"after /clear":                 {[]string{cleared, said(`"<local-command-stdout>"`), said(`"hi"`)}, agent.Opening{Dir: "/w", Prompt: "hi"}},
		"only /clear":                  {[]string{cleared}, agent.Opening{}},
		"a skill": {
			[]string{said(`"<command-name>/fix</command-name><command-args>it</command-args>"`), `{"type":"user","isMeta":true,"message":{"content":"x"}}`, answer},
			agent.Opening{Dir: "/w", Prompt: "/fix it"},
		},
		"drover's":       {[]string{`{"type":"user","cwd":"/w","uuid":"` + promptUUID("m") + `","message":{"content":"hi"}}`}, agent.Opening{Dir: "/w", Prompt: "hi", ByDrover: true}},
		"a subagent's":   {[]string{`{"type":"user","cwd":"/w","isSidechain":true,"message":{"content":"hi"}}`}, agent.Opening{}},
		"another folder": {[]string{`{"type":"user","cwd":"/x","message":{"content":"hi"}}`}, agent.Opening{}},
	} {
		t.Run(name, func(t *testing.T) {
			got, ok := archive("").Opening(transcriptOf(t, c.rows...), func(dir string) bool { return dir == "/w" })
			assert.Equal(t, c.want != agent.Opening{}, ok)
			assert.Equal(t, c.want, got)
		})
	}
}

func TestAnErrorIsNoAnswer(t *testing.T) {
	path := transcriptOf(t,
		`{"type":"assistant","timestamp":"2027-01-05T09:00:00Z","message":{"model":"m"}}`,
		`{"type":"user","timestamp":"2027-01-05T11:00:00Z"}`,
		`{"type":"assistant","timestamp":"2027-01-05T11:00:01Z","message":{"model":"<synthetic>"}}`)
	assert.Equal(t, true, archive("").AnsweredSince(path, time.Date(2027, 1, 5, 8, 0, 0, 0, time.UTC)))
	assert.Equal(t, false, archive("").AnsweredSince(path, time.Date(2027, 1, 5, 10, 0, 0, 0, time.UTC)))
}
