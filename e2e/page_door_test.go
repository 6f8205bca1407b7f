package e2e_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
)

// A knock is a request to the page by something other than its own script.
type knock struct {
	path, host, origin string
	cookie             *http.Cookie
	form               url.Values
}

func (u *user) knock(site string, k knock, status int) (*http.Response, string) {
	u.Helper()
	method := http.MethodGet
	if k.form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(u.Context(), method, site+k.path, strings.NewReader(k.form.Encode()))
	u.must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if request.Host, request.Close = k.host, true; k.origin != "" {
		request.Header.Set("Origin", k.origin)
	}
	if k.cookie != nil {
		request.AddCookie(k.cookie)
	}
	reply, err := new(http.Transport).RoundTrip(request)
	u.must(err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	u.must(err)
	if reply.StatusCode != status {
		u.Fatalf("%+v got %d, want %d: %s", k, reply.StatusCode, status, body)
	}
	u.contains(reply.Header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
	return reply, string(body)
}

//nolint:bodyclose // knock has closed each.
func TestThePageIsClosedToAllButItsOwnBrowser(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(0, "run", "-a", "scripted", "-s", "s", "a private prompt")
	link, err := url.Parse(decode[drover.PageLink](u.exits(0, "ui", "--json")).URL)
	u.must(err)
	site := "http://" + link.Host
	u.equal("127.0.0.1", link.Hostname())

	u.knock(site, knock{path: "/login?code=guess"}, 401)
	u.knock(site, knock{path: link.RequestURI(), host: "rebound.example:" + link.Port()}, 403)
	probe, err := new(http.Transport).RoundTrip(&http.Request{Method: http.MethodHead, URL: link, Header: http.Header{}, Close: true})
	u.must(err)
	u.must(probe.Body.Close())
	u.equal(0, len(probe.Cookies()))
	signedIn, _ := u.knock(site, knock{path: link.RequestURI()}, 303)
	cookie := signedIn.Cookies()[0]
	u.equal([]any{true, http.SameSiteLaxMode}, []any{cookie.HttpOnly, cookie.SameSite})
	_, why := u.knock(site, knock{path: link.RequestURI()}, 401)
	u.contains(why, "works once", "drover ui")

	reader := &http.Cookie{Name: cookie.Name, Value: decode[drover.Token](u.exits(0, "token", "create", "ci", "--scope", "read", "--json")).Secret}
	send := url.Values{"prompt": {"two\r\nlines"}, "message": {"once"}}
	for _, k := range []knock{{path: "/"}, {path: "/sessions/s"}, {path: "/nowhere"}, {path: "/sessions/s/send", origin: site, form: send}} {
		for _, k.cookie = range []*http.Cookie{nil, reader, {Name: cookie.Name, Value: cookie.Value + "A"}} {
			u.knock(site, k, 401)
		}
		k.cookie = cookie
		for _, k.origin = range []string{"http://evil.example", "null", "http://127.0.0.1:1", "https://" + link.Host} {
			u.knock(site, k, 403)
		}
		k.origin, k.host = site, "rebound.example:"+link.Port()
		u.knock(site, k, 403)
	}
	u.knock(site, knock{path: "/sessions/s/send", cookie: cookie, form: send}, 403)
	u.knock(site, knock{path: "/sessions/s/stop", cookie: cookie}, 404)
	u.equal([]string{"a private prompt"}, u.received())
	u.contains(u.exits(0, "audit", "export", "--daemon").stdout.String(), "page_host", "page_origin", "page_link", "token_missing")

	for range 2 {
		u.knock(site, knock{path: "/sessions/s/send", origin: site, cookie: cookie, form: send}, 200)
	}
	u.equal("echo: two\nlines", u.message(0, "wait", "once").Text)
	u.equal(2, len(u.received()))
	u.knock(site, knock{path: "/sessions/new/send", origin: site, cookie: cookie, form: send}, 404)
	u.knock(site, knock{path: "/sessions/s?before=x", cookie: cookie}, 422)
	u.knock(site, knock{path: "/?since=soon", cookie: cookie}, 422)

	// The page cannot raise a budget, and does not pretend to.
	u.exits(4, "run", "-a", "scripted", "-s", "dear", "--max-cost", "0.05", "!usage 1 0.10\n!hang")
	_, overview := u.knock(site, knock{path: "/", cookie: cookie}, 200)
	u.contains(overview, "<button>Give it up</button>", "<code>drover resume dear --max-cost 0.20</code></span>")
	_, done := u.knock(site, knock{path: "/sessions/dear/resume", origin: site, cookie: cookie, form: url.Values{}}, 200)
	u.contains(done, "does not go on")

	// Behind a proxy, and with work that must outlive the signing out.
	u.useScripted(fmt.Sprintf("ui = { port = %s, url = 'https://Laptop.example:443/' }", link.Port()))
	remote, err := url.Parse(decode[drover.PageLink](u.exits(0, "ui", "--json")).RemoteURL)
	u.must(err)
	signedIn, _ = u.knock(site, knock{path: remote.RequestURI(), host: remote.Host}, 303)
	u.equal(true, signedIn.Cookies()[0].Secure)
	send = url.Values{"prompt": {"!await go"}, "message": {"long"}}
	u.knock(site, knock{path: "/sessions/s/send", host: "laptop.example", origin: "https://laptop.example", cookie: cookie, form: send}, 200)
	u.equal(2, len(decode[[]drover.Token](u.exits(0, "ui", "--close", "--json"))))
	u.write("go", "")
	u.exits(0, "wait", "long")

	u.exits(0, "daemon", "restart")
	taken, err := net.Listen("tcp", link.Host)
	u.must(err)
	u.refuses(2, []string{"ui"}, "address already in use", "[ui]")
	taken.Close()
	u.exits(0, "ui")
	u.knock(site, knock{path: "/", cookie: cookie}, 401)
}
