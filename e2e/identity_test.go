package e2e_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func (u *user) token(args ...string) string {
	u.Helper()
	secret, found := strings.CutSuffix(u.exits(0, append([]string{"token", "create"}, args...)...).stdout.String(), "\n")
	assert.Equal(u, true, found && strings.Count(secret, ".") == 2 && !strings.ContainsAny(secret, " \n"))
	return secret
}

// with returns the same person with more variables.
func (u *user) with(variables ...string) *user {
	other := *u
	other.env = slices.Concat(u.env, variables)
	return &other
}

// elsewhere returns someone with no home, who reaches the daemon over TCP.
func (u *user) elsewhere(url, token string, variables ...string) *user {
	other := u.with(append(variables, "DROVER_URL="+url, "DROVER_TOKEN="+token)...)
	other.home = filepath.Join(u.box.Home, "elsewhere")
	return other
}

// writeCertificate writes one for loopback that is its own CA, as cert.pem and key.pem.
func (u *user) writeCertificate() {
	public, private, err := ed25519.GenerateKey(nil)
	assert.NoError(u, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	assert.NoError(u, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	assert.NoError(u, err)
	u.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	u.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

func (u *user) listenOn(address, more string) {
	u.useScripted(fmt.Sprintf("%sapi = { listen = %q%s }\n", quickContinues, address, more))
}

func TestSendAndWaitOverTLS(t *testing.T) {
	u := newScriptedUser(t)
	u.writeCertificate()
	serve := func(address string) *command {
		daemon := u.with("WHO=daemon", "DROVER_TOKEN=stray").start("serve", "--json", "--listen", address, "--tls-cert", "cert.pem", "--tls-key", "key.pem")
		daemon.await(daemon.stdout, "}")
		return daemon
	}
	daemon := serve("127.0.0.1:0")
	url, token := u.daemon().URL, u.token("ci", "--scope", "read,send", "--session", "api")
	ci := u.elsewhere(url, token, "DROVER_CA_FILE=cert.pem", "WHO=ci")

	assert.Contains(u, u.elsewhere(url, token).exits(3, "run", "hello").stderr.String(), "DROVER_CA_FILE")
	assert.Equal(u, "echo: hello\n", ci.exits(0, "run", "-s", "api", "hello").stdout.String())
	ci.exits(0, "run", "-s", "api", "!run echo $WHO$DROVER_TOKEN > who")
	assert.Equal(u, "daemon\n", u.read("who"))
	assert.Contains(u, ci.exits(3, "send", "-s", "other", "hello").stderr.String(), "only in these sessions: api")
	assert.Contains(u, ci.exits(2, "token", "list").stderr.String(), "needs the scope admin")
	u.write("large.txt", strings.Repeat("x", drover.MaxAttachmentBytes))
	assert.Contains(u, ci.with("DROVER_TOKEN=").exits(3, "send", "--attach", "large.txt", "hello").stderr.String(), "needs a token")

	// A wait rides out a restart.
	ci.exits(0, "send", "-s", "api", "--id", "long", "!say waiting\n!await go\n!say done")
	u.sees("api", `"type":"text","session":"api","message":"long"`)
	wait := ci.start("run", "-s", "api", "--if-busy", "queue", "after")
	wait.await(wait.stderr, "session api")
	assert.NoError(u, daemon.Process.Signal(syscall.SIGTERM))
	assert.Equal(u, false, strings.Contains(daemon.ends(0).stderr.String(), token))
	daemon = serve(strings.TrimPrefix(url, "https://"))
	assert.Equal(u, "echo: after\n", wait.ends(0).stdout.String())

	// A revocation ends a stream.
	log := ci.start("log", "api", "-f")
	log.await(log.stdout, "echo: after")
	u.exits(0, "token", "revoke", string(decode[[]drover.Token](u.exits(0, "token", "list", "--json"))[0].ID)[:4])
	assert.Contains(u, log.ends(2).stderr.String(), "revoked")
	ci.exits(3, "retry", "long")
	ci.exits(2, "wait", "long")
	assert.Contains(u, u.exits(0, "token", "list").stdout.String(), "ci", "revoked", "read (api), send (api)")

	u.elsewhere(url, u.token("root", "--scope", "admin"), "DROVER_CA_FILE=cert.pem").exits(0, "daemon", "stop")
	daemon.ends(0)
	assert.Contains(u, ci.exits(3, "send", "hello").stderr.String(), "cannot reach the daemon")
	ci.exits(2, "daemon", "start")
	_, err := os.Stat(ci.home)
	assert.Equal(u, true, os.IsNotExist(err))
}

func TestTCPFollowsTheConfiguration(t *testing.T) {
	u := newUser(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NoError(u, err)
	defer taken.Close()
	address := taken.Addr().String()
	assert.Contains(u, u.exits(1, "serve", "--listen", address).stderr.String(), "address already in use")

	u.listenOn(address, "")
	token := u.token("ci", "--scope", "read")
	assert.Contains(u, u.exits(0, "daemon", "status").stdout.String(), "running", "address already in use")
	assert.NoError(u, taken.Close())
	// Nobody asks for the status here: the daemon tries again by itself.
	u.eventually(patience, "the daemon listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	u.elsewhere("http://"+address, token).exits(0, "status")

	secure := u.elsewhere("https://"+address, token, "DROVER_CA_FILE=cert.pem")
	u.listenOn(address, fmt.Sprintf(", tls_cert = %q, tls_key = %q", u.path("cert.pem"), u.path("key.pem")))
	for range 2 {
		u.writeCertificate()
		assert.Contains(u, u.exits(0, "daemon", "status").stdout.String(), "https://"+address)
		secure.exits(0, "status")
	}
	u.write("key.pem", "half written")
	assert.Contains(u, u.daemon().ListenError, "cannot load the TLS certificate")
	secure.exits(0, "status")

	u.useScripted(quickContinues)
	assert.Equal(u, "", u.daemon().URL+u.daemon().ListenError)
	secure.exits(1, "status")
}

func TestBadUsageOfTokensAndTCP(t *testing.T) {
	u := newScriptedUser(t)
	for args, want := range map[string]string{
		"token create ci":                      "needs --scope",
		"token create ci --scope write":        "not a scope",
		"token create ci --scope read --ttl 0": "every token expires",
		"token create ci --scope read -s a/b":  "session name",
		"token revoke a.b.c":                   "not a token's id",
		"serve --listen 7420":                  "not a host and a port",
		"serve --tls-cert c --tls-key k":       "add --listen",
	} {
		assert.Contains(u, u.exits(2, strings.Fields(args)...).stderr.String(), want)
	}
	assert.Equal(u, false, u.daemon().Running)
}
