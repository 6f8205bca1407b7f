package e2e_test

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/browser"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// A knock is a request to the page by something other than its own script.
type knock struct {
	path, host, origin, token string
	header                    http.Header
	form                      url.Values
}

func (u *user) knock(site string, k knock, status int) string {
	u.Helper()
	method := http.MethodGet
	if k.form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(u.Context(), method, site+k.path, strings.NewReader(k.form.Encode()))
	assert.NoError(u, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if request.Host, request.Close = k.host, true; k.origin != "" {
		request.Header.Set("Origin", k.origin)
	}
	request.Header.Set("Drover-Token", k.token)
	maps.Copy(request.Header, k.header)
	reply, err := new(http.Transport).RoundTrip(request)
	assert.NoError(u, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	assert.NoError(u, err)
	if reply.StatusCode != status {
		u.Fatalf("%+v got %d, want %d: %s", k, reply.StatusCode, status, body)
	}
	assert.Contains(u, reply.Header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
	assert.Equal(u, 0, len(reply.Cookies()))
	return string(body)
}

// signIn does with a link what the page's script does, and returns the token.
func (u *user) signIn(site string, link *url.URL, status int) string {
	u.Helper()
	return u.knock(site, knock{path: link.RequestURI(), host: link.Host, origin: link.Scheme + "://" + link.Host, form: url.Values{}}, status)
}

func TestThePageIsClosedToAllButItsOwnBrowser(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(0, "run", "-a", "scripted", "-s", "s", "a private prompt")
	link, err := url.Parse(decode[drover.PageLink](u.exits(0, "ui", "--json")).URL)
	assert.NoError(u, err)
	site := "http://" + link.Host
	assert.Equal(u, "127.0.0.1", link.Hostname())

	u.knock(site, knock{path: "/login?code=guess", origin: site, form: url.Values{}}, 401)
	u.knock(site, knock{path: link.RequestURI(), host: "rebound.example:" + link.Port()}, 403)
	u.knock(site, knock{path: link.RequestURI()}, 401) // A look at the link does not use it up.
	token := u.signIn(site, link, 200)
	assert.Contains(u, u.signIn(site, link, 401), "works once", "drover ui")

	reader := decode[drover.Token](u.exits(0, "token", "create", "ci", "--scope", "read", "--json")).Secret
	send := url.Values{"prompt": {"two\r\nlines"}, "message": {"once"}}
	for _, k := range []knock{{path: "/"}, {path: "/sessions/s"}, {path: "/nowhere"}, {path: "/sessions/s/send", origin: site, form: send}} {
		for _, k.token = range []string{"", reader, token + "A"} {
			u.knock(site, k, 401)
		}
		k.token = token
		for _, k.origin = range []string{"http://evil.example", "null", "http://127.0.0.1:1", "https://" + link.Host} {
			u.knock(site, k, 403)
		}
		k.origin, k.host = site, "rebound.example:"+link.Port()
		u.knock(site, k, 403)
	}
	u.knock(site, knock{path: "/sessions/s/send", token: token, form: send}, 403)
	u.knock(site, knock{path: "/sessions/s/stop", token: token}, 404)
	assert.Equal(u, []string{"a private prompt"}, u.received())
	assert.Contains(u, u.exits(0, "audit", "export", "--daemon").stdout.String(), "page_host", "page_origin", "page_link", "token_missing")

	for range 2 {
		u.knock(site, knock{path: "/sessions/s/send", origin: site, token: token, form: send}, 200)
	}
	assert.Equal(u, "echo: two\nlines", u.message(0, "wait", "once").Text)
	assert.Equal(u, 2, len(u.received()))
	u.knock(site, knock{path: "/sessions/new/send", origin: site, token: token, form: send}, 404)
	u.knock(site, knock{path: "/sessions/s?before=x", token: token}, 422)
	u.knock(site, knock{path: "/overview?since=soon", token: token}, 422)

	// Without a raise, halted work does not go on, and the page does not pretend that it does.
	u.exits(4, "run", "-a", "scripted", "-s", "dear", "--max-cost", "0.05", "!usage 1 0.10\n!hang")
	assert.Contains(u, u.knock(site, knock{path: "/", token: token}, 200), "Give it up", "Raise and go on")
	assert.Contains(u, u.knock(site, knock{path: "/sessions/dear/resume", origin: site, token: token, form: url.Values{}}, 200), "Gave up")

	// Behind a proxy, and with work that must outlive the signing out.
	u.useScripted(fmt.Sprintf("ui = { port = %s, url = 'https://Laptop.example:443/' }", link.Port()))
	remote, err := url.Parse(decode[drover.PageLink](u.exits(0, "ui", "--json")).RemoteURL)
	assert.NoError(u, err)
	u.signIn(site, remote, 200)
	send = url.Values{"prompt": {"!await go"}, "message": {"long"}}
	u.knock(site, knock{path: "/sessions/s/send", host: "laptop.example", origin: "https://laptop.example", token: token, form: send}, 200)
	assert.Equal(u, 2, len(decode[[]drover.Token](u.exits(0, "ui", "--close", "--json"))))
	u.write("go", "")
	u.exits(0, "wait", "long")

	u.exits(0, "daemon", "restart")
	taken, err := net.Listen("tcp", link.Host)
	assert.NoError(u, err)
	u.refuses(2, []string{"ui"}, "address already in use", "[ui]")
	taken.Close()
	u.exits(0, "ui")
	u.knock(site, knock{path: "/", token: token}, 401)
}

func TestAnotherPortLearnsNothingThatOpensThePage(t *testing.T) {
	u, b, site := newBrowsingUser(t)
	u.exits(0, "run", "-s", "s", "a private prompt")
	b.Open(site + "/overview")
	b.Await("#finished", "a private prompt")

	seen := make(chan http.Header, 100)
	devServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Header.Clone()
		fmt.Fprintf(w, `<!doctype html><main><a href="%s/sessions/s" target="_blank">drover</a></main>`, site)
	}))
	defer devServer.Close()
	browser.Eval[string](b, `document.cookie = "canary=1"`)
	b.Open(devServer.URL)
	header := <-seen
	assert.Equal(u, "canary=1", header.Get("Cookie")) // So a cookie of drover's would be here too.
	assert.Equal(u, []any{0.0, "refused"}, browser.Eval[[]any](b, fmt.Sprintf(
		`fetch(%q, { credentials: "include" }).then((reply) => reply.text(), () => "refused").then((text) => [localStorage.length, text])`, site)))

	// The server replays all that it saw, as the page itself would send it. Not even the token counts as a cookie.
	b.Open(site + "/sessions/s")
	token, port := browser.Eval[string](b, "localStorage.token"), site[strings.LastIndexByte(site, ':')+1:]
	header.Set("Cookie", header.Get("Cookie")+"; drover-"+port+"="+token)
	header.Set("Sec-Fetch-Site", "same-origin")
	for _, accept := range []string{"text/html", "text/event-stream"} {
		header.Set("Accept", accept)
		for _, k := range []knock{{path: "/"}, {path: "/sessions/s"}, {path: "/login", form: url.Values{}}, {path: "/sessions/s/send", form: url.Values{"prompt": {"stolen"}}}} {
			k.origin, k.header = site, header
			assert.Equal(u, false, strings.Contains(u.knock(site, k, 401), "private"))
		}
	}
	assert.Equal(u, []string{"a private prompt"}, u.received())

	// The person's own way back in: a link from elsewhere, a new tab, and a reload.
	b.Open(devServer.URL)
	b.Open(browser.Eval[string](b, `document.querySelector("a").href`))
	assert.Contains(u, b.Text(".said"), "a private prompt")
	tab := b.NewTab()
	for range 2 {
		tab.Open(site + "/sessions/s")
		assert.Contains(u, tab.Text(".said"), "a private prompt")
	}
	u.exits(0, "run", "-s", "s", "live")
	tab.Await(".said", "echo: live")
	tab.Open(site + "/login?code=used")
	assert.Contains(u, tab.Text("h1"), "Nothing needs you")
	assert.Equal(u, 1, len(decode[[]drover.Token](u.exits(0, "token", "list", "--json"))))
}

func TestATokenThatWasOnceACookieIsRevoked(t *testing.T) {
	u := newScriptedUser(t)
	link, err := url.Parse(decode[drover.PageLink](u.exits(0, "ui", "--json")).URL)
	assert.NoError(u, err)
	site := "http://" + link.Host
	token := u.signIn(site, link, 200)
	u.exits(0, "daemon", "restart")
	u.exits(0, "ui")
	u.knock(site, knock{path: "/", token: token}, 200)

	// This is how a release that used cookies left its record.
	u.exits(0, "daemon", "stop")
	assert.NoError(u, os.WriteFile(u.home+"/ui.port", []byte(link.Port()), 0o600))
	u.exits(0, "ui")
	u.knock(site, knock{path: "/", token: token}, 401)
}
