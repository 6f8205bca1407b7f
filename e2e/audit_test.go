package e2e_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// saveAudit saves what an audit subcommand prints, as a shell's > would.
func (u *user) saveAudit(file string, args ...string) string {
	u.Helper()
	printed := u.exits(0, append([]string{"audit"}, args...)...).stdout.String()
	u.write(file, printed)
	return printed
}

func (u *user) saveTrail(args ...string) (export string) {
	u.Helper()
	u.saveAudit("receipt", append([]string{"receipt"}, args...)...)
	u.saveAudit("key", "key")
	return u.saveAudit("events", append([]string{"export"}, args...)...)
}

func (u *user) verifyTrail(code int, flags ...string) *command {
	u.Helper()
	return u.exits(code, append(strings.Fields("audit verify --events events --receipt receipt --key key"), flags...)...)
}

// trailWords has the type and the status code of each event.
func (u *user) trailWords(export string) (words []string) {
	u.Helper()
	for line := range strings.Lines(export) {
		var event struct {
			Status   string `json:"status_code"`
			Metadata struct {
				Code string `json:"event_code"`
			}
		}
		assert.NoError(u, json.Unmarshal([]byte(line), &event))
		words = append(words, strings.TrimSpace(event.Metadata.Code+" "+event.Status))
	}
	return words
}

func TestATrailVerifiesWithoutADaemon(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(0, "run", "-s", "s", "!usage 1200 0.5\n!run echo hunter2\n!fail 529 Overloaded hunter2\n!say hunter2")
	export := u.saveTrail("s")
	assert.Equal(u, false, strings.Contains(export, "hunter2"))
	words := u.trailWords(export)
	for _, want := range []string{"admission run", "handover", "dispatch accepted", "tool_decision allow", "tool_result", "waiting", "outcome completed"} {
		assert.Contains(u, strings.Join(words, ","), want)
	}
	assert.Equal(u, export, u.exits(0, "audit", "export", "s", "--json").stdout.String())
	receipt := decode[drover.AuditReceipt](u.exits(0, "audit", "receipt", "s"))
	assert.Equal(u, decode[drover.Session](u.exits(0, "status", "s", "--json")).Usage, receipt.Totals)
	assert.Equal(u, []any{int64(len(words)), int64(1), new(drover.StopNormal)}, []any{receipt.Length, receipt.Totals.ToolCalls, receipt.StopReasonID})

	u.saveAudit("receipt.json", "receipt", "s", "--json")
	u.saveAudit("key.json", "key", "--json")
	u.exits(0, "daemon", "stop")
	assert.Contains(u, u.verifyTrail(0).stdout.String(), `session "s"`)
	assert.Contains(u, u.verifyTrail(0, "--receipt", "receipt.json", "--key", "key.json", "--json").stdout.String(), `"valid":true`)

	lines := slices.Collect(strings.Lines(export))
	u.write("changed", strings.Replace(export, `"accepted"`, `"rejected"`, 1))
	assert.Contains(u, u.verifyTrail(1, "--events", "changed", "--json").stdout.String(), `"valid":false`, `"fault":"bad_event"`, `"line":3`)
	u.write("dropped", lines[0]+strings.Join(lines[2:], ""))
	assert.Contains(u, u.verifyTrail(1, "--events", "dropped").stderr.String(), "line 2:")
	u.write("cheaper", strings.Replace(u.read("receipt"), `"toolCalls": 1`, `"toolCalls": 0`, 1))
	assert.Contains(u, u.verifyTrail(1, "--receipt", "cheaper").stderr.String(), "receipt was changed")

	assert.Contains(u, u.verifyTrail(2, "--events", "missing").stderr.String(), "--events missing: no such file")
	assert.Contains(u, u.verifyTrail(2, "--events", ".").stderr.String(), "is a directory")
	assert.Contains(u, u.verifyTrail(2, "--receipt", "key").stderr.String(), "not a receipt")
	assert.Contains(u, u.verifyTrail(2, "--key", "receipt").stderr.String(), "not an Ed25519 public key")
	u.exits(2, "audit", "verify", "--events", "events")

	for _, file := range []string{"events", "receipt", "key"} {
		asPowerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(u.read(file), "\n", "\r\n"))
		assert.NoError(u, err)
		u.write(file, asPowerShell)
	}
	u.verifyTrail(0)
	assert.Equal(u, false, u.daemon().Running)
}

func TestAReceiptTakenMidTurnOutlivesACrash(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(0, "send", "-s", "s", "--id", "m", "!say working\n!await go\n!say done")
	u.sees("s", `"type":"text"`)
	assert.Equal(u, (*drover.StopReason)(nil), decode[drover.AuditReceipt](u.exits(0, "audit", "receipt", "s")).StopReasonID)
	early := u.saveTrail("s")
	u.killDaemon()
	u.write("go", "")
	u.exits(0, "wait", "m")

	u.saveAudit("events", "export", "s")
	assert.Contains(u, u.verifyTrail(1).stderr.String(), "longer than its receipt")
	assert.Equal(u, early, u.saveAudit("events", "export", "--receipt", "receipt"))
	u.verifyTrail(0)
	assert.Contains(u, u.exits(2, "audit", "export", "other", "--receipt", "receipt").stderr.String(), `for session "s"`)

	u.saveAudit("first-key", "key")
	u.saveTrail("s")
	u.verifyTrail(0, "--key", "first-key")
	assert.NoError(u, os.Remove(filepath.Join(u.home, "keys", "audit.pem")))
	u.exits(0, "daemon", "restart")
	u.saveAudit("key", "key")
	assert.Contains(u, u.verifyTrail(1).stderr.String(), "names the key")
}

func TestTheDaemonsTrailHasItsTokens(t *testing.T) {
	u := newScriptedUser(t)
	token := decode[drover.Token](u.exits(0, "token", "create", "night", "--scope", "read", "--json"))
	u.exits(0, "token", "revoke", string(token.ID))
	refused := u.command("status")
	refused.Env = append(refused.Env, "DROVER_TOKEN="+token.Secret)
	refused.begin().ends(2)

	export := u.saveTrail("--daemon")
	assert.Equal(u, []string{"token created", "token revoked", "refused 401"}, u.trailWords(export))
	assert.Contains(u, export, `"name":"night","type":"token","uid":"`+string(token.ID), `"class_uid":3002`)
	assert.Equal(u, false, strings.Contains(export, token.Secret))
	assert.Contains(u, u.verifyTrail(0, "--json").stdout.String(), `"stopReasonId":94`)
}

func TestTrailsOfNoOpenSession(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(3, "send", "-s", "never", "--attach", "missing.png", "look")
	u.exits(2, "status", "never")
	assert.Equal(u, []string{"admission blocked", "outcome rejected"}, u.trailWords(u.saveTrail("never")))
	u.verifyTrail(0)

	u.saveAudit("receipt", "receipt", "--daemon")
	assert.Contains(u, u.verifyTrail(1).stderr.String(), "the receipt is for the daemon")
	assert.Equal(u, "", u.saveTrail("--daemon"))
	u.verifyTrail(0)

	for _, command := range []string{"export", "receipt"} {
		assert.Contains(u, u.exits(2, "audit", command, "other").stderr.String(), "no session")
		for _, args := range [][]string{{}, {""}, {"never", "--daemon"}} {
			assert.Contains(u, u.exits(2, append([]string{"audit", command}, args...)...).stderr.String(), "name one session")
		}
	}
}
