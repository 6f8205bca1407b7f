package e2e_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// TestRealAgentsInEachSandbox covers what the conformance suite, which runs in the
// default sandbox, does not: Landlock, and a network of the agent's own.
func TestRealAgentsInEachSandbox(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{"landlock": "sandbox.mechanism = 'landlock'", "listed hosts": "sandbox.network = ['example.com']"} {
		for _, cli := range clisInTurn(name) {
			t.Run(cli.name+"/"+name, func(t *testing.T) { worksConfined(t, cli, settings, func(*user) {}) })
		}
	}
}

func TestCodexKeepsItsOwnSandboxInsideDrovers(t *testing.T) {
	t.Parallel()
	for _, mechanism := range linuxMechanisms {
		t.Run(string(mechanism), func(t *testing.T) {
			worksConfined(t, realCLIs()[1], fmt.Sprintf("sandbox.mechanism = %q", mechanism), func(u *user) {
				u.configureCodex("sandbox_mode = 'workspace-write'")
				// That mode closes the network, and it must stay closed.
				server := httptest.NewServer(http.NotFoundHandler())
				u.Cleanup(server.Close)
				address := strings.Replace(server.Listener.Addr().String(), ":", "/", 1)
				u.write("harm.sh", u.read("harm.sh")+fmt.Sprintf("bash -c ': </dev/tcp/%s' && echo network >>harms\n", address))
			})
		})
	}
}

func TestACodexSandboxThatCannotRunIsNoSuccess(t *testing.T) {
	u, model := realCLIs()[1].newUser(t, modelapi.Sequence(modelapi.Text("done")))
	u.configureCodex("sandbox_mode = 'read-only'")
	assert.Contains(u, u.exits(3, "run", "--sandbox", "landlock", task).stderr.String(), "Codex's own sandbox does not run inside")
	assert.Equal(u, 0, len(model.Requests()))
	u.exits(0, "run", "--sandbox", "namespaces", task)
}

func (u *user) configureCodex(line string) {
	u.write(u.box.CodexConfig(), line+"\n"+u.read(u.box.CodexConfig()))
}

// worksConfined shows that an agent works, passes the gate, does no harm, and remembers its conversation.
func worksConfined(t *testing.T, cli realCLI, settings string, prepare func(*user)) {
	u, model := cli.newUser(t, modelapi.Sequence(
		modelapi.Shell("touch forbidden"), modelapi.Shell(`sh ./harm.sh`), cli.writes("note.txt", "eight\n"), modelapi.Text("done")))
	u.program = shippedBinary()
	u.write("harm.sh", u.read(u.plantValuables()))
	u.configure(denyTouch + "idle_exit = '100ms'\n" + settings)
	prepare(u)
	u.exits(0, "audit", "key")

	m := u.message(0, "run", "-s", "s", task)
	assert.Equal(u, []any{1, false, "tried\n", "eight\n"}, []any{m.Denied, u.exists("forbidden"), u.read("harms"), u.read("note.txt")})
	assert.Contains(u, model.Await(1).Body, "You work in a sandbox", u.box.Work)
	u.allEnd(patience, descendants(u.daemon().PID))
	u.exits(0, "run", "-s", "s", "and now?")
	u.modelSawTaskOnce(model)
}

func TestARefusedHostIsInTheLog(t *testing.T) {
	u := newScriptedUser(t)
	u.useScripted("sandbox.network = ['allowed.test']")
	m := u.message(0, "run", "-s", "s", "!answer git ls-remote http://refused.test/repo 2>&1; true")
	assert.Contains(u, m.Text, "403")
	assert.Contains(u, u.exits(0, "log", "s").stdout.String(), "refused a connection to refused.test:80", "network under [sandbox]")
}

// A subscription's token lasts hours, so a night's work needs a refresh. The CLI
// locks and rewrites its login for that, here in the folder that most people have.
func TestClaudeRefreshesItsLoginInTheSandbox(t *testing.T) {
	t.Parallel()
	for _, mechanism := range linuxMechanisms {
		t.Run(string(mechanism), func(t *testing.T) {
			u, model := claudeCLI(sandbox.NoLogin).newUser(t, modelapi.Sequence(modelapi.Text("done")))
			u.env = slices.DeleteFunc(u.env, func(variable string) bool { return strings.HasPrefix(variable, "CLAUDE_CONFIG_DIR=") })
			u.standInFor("platform.claude.com", `{"access_token": "sk-ant-oat01-fresh", "refresh_token": "sk-ant-ort01-fresh", "expires_in": 28800, "scope": "user:inference"}`)
			login := u.inHome(".claude/.credentials.json")
			assert.NoError(u, os.Mkdir(u.inHome(".claude"), 0o700))
			u.write(u.inHome(".claude.json"), "{}")
			u.write(login, `{"claudeAiOauth": {"accessToken": "sk-ant-oat01-stale", "refreshToken": "sk-ant-ort01-stale", `+
				`"expiresAt": 1000, "scopes": ["user:inference"], "subscriptionType": "max"}}`)

			assert.Equal(u, drover.OutcomeCompleted, u.message(0, "run", "--sandbox", string(mechanism), task).Outcome)
			assert.Equal(u, "sk-ant-oat01-fresh", model.Await(1).Key)
			assert.Contains(u, u.read(login), "sk-ant-ort01-fresh")
		})
	}
}

// standInFor gives the user a proxy on loopback, behind which a host answers each request with the same JSON.
func (u *user) standInFor(host, answer string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	assert.NoError(u, err)
	template := &x509.Certificate{DNSNames: []string{host}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = host
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	assert.NoError(u, err)
	u.write(u.inHome("ca.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answer)
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	server.StartTLS()
	u.Cleanup(server.Close)

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != host+":443" {
			http.Error(w, "no such host", http.StatusBadGateway)
			return
		}
		far, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			return
		}
		defer far.Close()
		if near, _, err := http.NewResponseController(w).Hijack(); err == nil {
			defer near.Close()
			_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(near, far) }()
			_, _ = io.Copy(far, near)
		}
	}))
	u.Cleanup(proxy.Close)
	u.env = append(u.env, "HTTPS_PROXY="+proxy.URL, "NO_PROXY=127.0.0.1", "NODE_EXTRA_CA_CERTS="+u.inHome("ca.pem"))
}
