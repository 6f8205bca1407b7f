package e2e_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/browser"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

// nginxSettings keep all its files in one folder, and make it one process.
const nginxSettings = `daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
	access_log off;
	client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
	server {
		listen %s ssl http2; ssl_certificate tls.pem; ssl_certificate_key tls.pem;
		%s
	}
}`

// startNginx runs the block that the docs give in front of a port, and returns its address.
func (u *user) startNginx(port string) string {
	location := regexp.MustCompile("(?s)```nginx\n(.*?)```").FindSubmatch(assert.Must(os.ReadFile("../docs/page.md")))[1]
	// This server only lends its certificate, and finds a free port.
	lender := httptest.NewTLSServer(nil)
	certificate, address := lender.TLS.Certificates[0], lender.Listener.Addr().String()
	lender.Close()
	dir := u.box.Tmp + "/"
	u.write(dir+"tls.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}))+
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: assert.Must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey))})))
	u.write(dir+"nginx.conf", fmt.Sprintf(nginxSettings, address, strings.Replace(string(location), "7421", port, 1)))

	nginx := exec.CommandContext(u.Context(), testtool.Need(u.T, "nginx"), "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	nginx.Stderr = u.Output()
	assert.NoError(u, nginx.Start())
	u.Cleanup(func() { _ = nginx.Wait() })
	u.eventually(patience, "nginx listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "https://" + address
}

func TestThePageWorksThroughNginxWithTLS(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(0, "run", "-a", "scripted", "-s", "s", "hello")
	port := assert.Must(url.Parse(decode[drover.PageLink](u.exits(0, "ui", "--json")).URL)).Port()
	site := u.startNginx(port)
	u.useScripted(fmt.Sprintf("ui = { port = %s, url = %q }", port, site))

	b := browser.Start(t, u.env)
	b.Open(decode[drover.PageLink](u.exits(0, "ui", "--json")).RemoteURL)
	assert.Equal(u, "Nothing needs you", b.Text("h1"))
	b.Open(site + "/sessions/s")
	b.Type("#send textarea", "from afar")
	b.Press("#send", "Send")
	b.Await(".said", "echo: from afar")

	// The proxy answers for a daemon that is away, with a page of its own.
	u.exits(0, "daemon", "stop")
	b.Type("#send textarea", "once more")
	b.Press("#send", "Send")
	b.Await("#toast", "The daemon did not answer")
	u.exits(0, "status")
	b.Until(`document.getElementById("offline").hidden`)
	b.Press("#send", "Send")
	b.Await(".said", "echo: once more")

	u.exits(0, "token", "revoke", string(decode[[]drover.Token](u.exits(0, "token", "list", "--json"))[0].ID))
	b.Await("h1", "Signed out")
}
