package git

import (
	"net/netip"
	"net/url"
	"strings"
)

const (
	tokenVariable = "DROVER_GIT_TOKEN"
	// tokenHelper answers git's request for credentials, and stores none.
	tokenHelper = `!answer() { if [ "$1" = get ]; then ` +
		`printf 'username=x-access-token\npassword=%s\n' "$` + tokenVariable + `"; fi; }; answer`
)

// A login is a token and the URLs that it is for. The zero value is none.
type login struct{ base, token string }

// WithToken returns a copy whose Fetch and Push offer a token to the URLs under
// baseURL, such as https://github.com. Plain http gets it only on loopback.
func (r *Repo) WithToken(baseURL, token string) *Repo {
	with := *r
	with.login = login{}
	base, err := url.Parse(baseURL)
	if err == nil && isPrivate(base) && token != "" && !strings.ContainsAny(token, "\n\r\x00") {
		with.login = login{base.Scheme + "://" + base.Host + strings.TrimSuffix(base.EscapedPath(), "/"), token}
	}
	if r.source != nil { // It does a checkout's fetches and pushes.
		with.source = r.source.WithToken(baseURL, token)
	}
	return &with
}

// isPrivate reports whether only that one host can read what is sent to a URL.
func isPrivate(u *url.URL) bool {
	if u.Host == "" || strings.Contains(u.Host, "*") {
		return false
	}
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (address.IsLoopback() || u.Hostname() == "localhost")
}

// command is a command that may log in. Git matches the URL itself, after insteadOf and redirects.
func (l login) command(args ...string) command {
	if l == (login{}) {
		return command{args: args, access: reachesRemote}
	}
	helper := "credential." + l.base + ".helper="
	return command{
		args: args, access: reachesRemote,
		// The empty helper drops the user's own, which would write the token to a file.
		config: []string{helper, helper + tokenHelper},
		env:    []string{tokenVariable + "=" + l.token},
	}
}
