package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestAnotherAgentIsToldNoSecretThatTheFirstOneSaid(t *testing.T) {
	file := filepath.Join(t.TempDir(), "key")
	assert.NoError(t, os.WriteFile(file, []byte("from-the-key-file\n"), 0o600))
	withRig(t, fmt.Sprintf(`accounts.paid.key_file = %q
		agents.c = { kind = "claude", command = ["/bin/sh"], account = "paid", env = { MCP_TOKEN = "from-the-config" } }`, file), func(r *rig) {
		r.send("s", "m", onAgent("c"))
		const said = "I used from-the-key-file from-the-config from-the-caller"
		r.emit("s", agent.Receipt{}, agent.Text{Text: said}, agent.TurnEnded{Kind: recovery.Answered, Answer: said})
		r.send("s", "next")
		r.emit("s", agent.Receipt{})
		r.fail("s", "prompt is too long")
		_, err := r.Stop(r.Context(), "s")
		r.settle(err)
		_, err = r.Retry(r.Context(), "next", "b", &drover.Caller{Env: []string{"DB_PASS=from-the-caller"}})
		r.settle(err)
		if told := r.agent("s").lastPrompt.Load().Text; !strings.Contains(told, "I used [$ACCOUNT_KEY] [$MCP_TOKEN] [$DB_PASS]") {
			r.Errorf("the new agent was told:\n%s", told)
		}
	})
}
