package codex

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

const archivedThread = "01a2ad1d-9f9a-7e93-abac-89cdfc5a6e36"

func rolloutOf(t *testing.T, records ...string) string {
	t.Helper()
	folder := t.TempDir()
	agenttest.WriteFile(t, filepath.Join(folder, "sessions/2027/01/05/rollout-2027-01-05T09-00-00-"+archivedThread+".jsonl"), strings.Join(records, "\n"))
	return archive(folder).Transcripts()[archivedThread]
}

func TestOpening(t *testing.T) {
	meta := func(fields string) string { return `{"type":"session_meta","payload":{` + fields + `}}` }
	const prompt = `{"type":"event_msg","payload":{"item":{"type":"UserMessage","content":[{"text":"hi"}]}}}`
	for name, c := range map[string]struct {
		records []string
		want    agent.Opening
	}{
		"by hand":        {[]string{meta(`"cwd":"/w","source":"cli"`), `{"ty`, prompt}, agent.Opening{Dir: "/w", Prompt: "hi"}},
		"an older one":   {[]string{meta(`"cwd":"/w"`), `{"payload":{"type":"user_message","message":"hi"}}`}, agent.Opening{Dir: "/w", Prompt: "hi"}},
		"drover's":       {[]string{meta(`"cwd":"/w","originator":"drover"`), prompt}, agent.Opening{Dir: "/w", Prompt: "hi", ByDrover: true}},
		"no prompt":      {[]string{meta(`"cwd":"/w"`)}, agent.Opening{}},
		"a subagent's":   {[]string{meta(`"cwd":"/w","source":{"subagent":"review"}`), prompt}, agent.Opening{}},
		"another folder": {[]string{meta(`"cwd":"/x"`), prompt}, agent.Opening{}},
	} {
		t.Run(name, func(t *testing.T) {
			got, ok := archive("").Opening(rolloutOf(t, c.records...), func(dir string) bool { return dir == "/w" })
			if assert.Equal(t, c.want != agent.Opening{}, ok); ok {
				assert.Equal(t, c.want, got)
			}
		})
	}
}

func TestAPromptAloneIsNoAnswer(t *testing.T) {
	path := rolloutOf(t,
		`{"type":"response_item","timestamp":"2027-01-05T09:00:00Z","payload":{"type":"function_call"}}`,
		`{"type":"response_item","timestamp":"2027-01-05T11:00:00Z","payload":{"type":"message","role":"user"}}`)
	assert.Equal(t, true, archive("").AnsweredSince(path, time.Date(2027, 1, 5, 8, 0, 0, 0, time.UTC)))
	assert.Equal(t, false, archive("").AnsweredSince(path, time.Date(2027, 1, 5, 10, 0, 0, 0, time.UTC)))
}

func TestOnlyALockThatIsHeldHasAHolder(t *testing.T) {
	a := archive(t.TempDir())
	path := filepath.Join(a.locks(), archivedThread+".lock")
	agenttest.WriteFile(t, path, "")
	_, held := a.Holder(archivedThread)
	assert.Equal(t, false, held)

	lock, err := os.Open(path)
	assert.NoError(t, err)
	defer lock.Close()
	assert.NoError(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	holder, _ := a.Holder(archivedThread)
	assert.Equal(t, os.Getpid(), holder.PID)
	assert.Equal(t, []string{archivedThread}, a.Claimed())
}
