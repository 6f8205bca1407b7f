package handover_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/daemon/daemontest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestMain(m *testing.M) { os.Exit(daemontest.Main(m)) }

const (
	olderID = "aaaa1111-0000-4000-8000-000000000000"
	newerID = "aaaa2222-0000-4000-8000-000000000000"
)

// newMachine has two conversations that a person began in Claude Code, which never runs.
func newMachine(t *testing.T) *daemontest.Machine {
	t.Parallel()
	m := daemontest.New(t)
	m.Env = append(m.Env, "CLAUDE_CONFIG_DIR="+m.Box.ClaudeConfig())
	m.Box.Link(t, "claude", filepath.Join(m.Box.Bin, "false"))
	project := filepath.Join(m.Box.ClaudeConfig(), "projects", "p")
	assert.NoError(t, os.MkdirAll(project, 0o700))
	for _, id := range []string{olderID, newerID} {
		m.Write(filepath.Join(project, id+".jsonl"),
			fmt.Sprintf(`{"type":"user","uuid":"00000000-0000-4000-8000-000000000000","cwd":%q,"message":{"content":"hello"}}`, m.Box.Work))
	}
	return m.Start()
}

func TestARefusedAdoptionOpensNoSession(t *testing.T) {
	m := newMachine(t)
	for want, request := range map[string]drover.AdoptRequest{
		"Several conversations start with":         {Conversation: "aaaa"},
		"No conversation with a prompt has the id": {Conversation: "ffff"},
		"codex":                 {Conversation: "aaaa1", Agent: "codex"},
		"give an absolute path": {Conversation: "aaaa1", Dir: "near"},
		"name another with -C":  {Conversation: "aaaa1", Dir: m.Path("gone")},
	} {
		_, err := m.Client.Adopt(m.Context(), "s", request)
		m.Refuses(err, want)
	}
	_, err := m.Client.Adopt(m.Context(), "../x", drover.AdoptRequest{Conversation: "aaaa1"})
	m.Refuses(err, "is not valid")
	assert.Equal(t, 0, len(assert.Must(m.Client.Status(m.Context(), true)).Sessions))
}

func TestAConversationAndASessionBelongToEachOtherUntilItCloses(t *testing.T) {
	m := newMachine(t)
	adopt := func(session, prefix string) error {
		adopted, err := m.Client.Adopt(m.Context(), session, drover.AdoptRequest{Conversation: prefix})
		if err == nil {
			assert.Equal(t, []string{newerID, m.Box.Work}, []string{string(adopted.Conversation), adopted.Dir})
		}
		return err
	}
	assert.NoError(t, adopt("s", "aaaa2"))
	assert.NoError(t, adopt("s", "AAAA2"))
	m.Refuses(adopt("other", "aaaa2"), "Session s has conversation "+newerID)
	m.Refuses(adopt("s", "aaaa1"), "There is a session s already")
	assert.Must(m.Client.CloseSession(m.Context(), "s"))
	assert.NoError(t, adopt("other", "aaaa2"))
}
