package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
)

// holder is the name on the token of each browser.
const holder = "page"

const pageActor drover.Actor = "token:" + holder

// tokenHeader carries a browser's token. It is never a cookie, since browsers send
// those to every port of a host, and so to an agent's dev server. The script keeps it
// in local storage, which is for one port alone. Authorization is left to a proxy.
const tokenHeader = "Drover-Token"

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// The rules of the page's own refusals.
const (
	ruleHost   = "page_host"
	ruleOrigin = "page_origin"
	ruleLink   = "page_link"
)

// An address is where browsers find the page.
type address struct {
	port int
	// remote is the origin of a proxy, if there is one.
	remote string
}

func (a address) local() string { return fmt.Sprintf("http://127.0.0.1:%d", a.port) }

func (a address) origins() []string {
	origins := []string{a.local(), fmt.Sprintf("http://localhost:%d", a.port)}
	if a.remote != "" {
		origins = append(origins, a.remote)
	}
	return origins
}

// requireOwnOrigin keeps other sites from using a person's browser against the page.
func (s *Service) requireOwnOrigin(at address, next http.Handler) http.Handler {
	origins := at.origins()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
			"Referrer-Policy": "same-origin", // With no-referrer, the Origin of a change would be null.
		} {
			w.Header().Set(name, value)
		}
		origin, reads := r.Header.Get("Origin"), r.Method == http.MethodGet || r.Method == http.MethodHead
		switch {
		case !slices.ContainsFunc(origins, func(own string) bool { return strings.HasSuffix(own, "://"+strings.ToLower(r.Host)) }):
			s.refuse(w, r, ruleHost, notice{
				http.StatusForbidden, "Wrong address",
				"The page answers only at the address that `drover ui` prints. For a proxy or a tunnel, set url under [ui] in config.toml.",
			})
		case !slices.Contains(origins, origin) && (origin != "" || !reads):
			s.refuse(w, r, ruleOrigin, notice{http.StatusForbidden, "Refused", "This request did not come from drover's own page. Use the page itself, or the API with a token."})
		default:
			next.ServeHTTP(w, r)
		}
	})
}

var notSignedIn = notice{http.StatusUnauthorized, "Not signed in", "Run `drover ui` in a terminal, and open the link that it prints."}

func (s *Service) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visitor, err := s.identify(r)
		switch rejection, rejected := errors.AsType[identity.Rejection](err); {
		case rejection == identity.Missing && r.Method == http.MethodGet && wantsHTML(r):
			s.locked(w, r) // Every navigation begins so, which makes it no refusal.
		case rejected:
			s.refuse(w, r, string(rejection), notSignedIn)
		case err != nil:
			s.fail(w, r, noticeOf(err))
		default:
			next.ServeHTTP(w, r.WithContext(identity.With(r.Context(), visitor)))
		}
	})
}

// locked answers with a page that holds nothing but the script that asks again.
func (s *Service) locked(w http.ResponseWriter, _ *http.Request) {
	s.write(w, notSignedIn.Status, frame{Template: "notice", Content: notSignedIn, Locked: true})
}

func (s *Service) identify(r *http.Request) (identity.Principal, error) {
	secret := r.Header.Get(tokenHeader)
	if secret == "" {
		return identity.Principal{}, identity.Missing
	}
	visitor, err := s.Tokens.Check(r.Context(), secret)
	if err == nil && !visitor.Reach(drover.ScopeAdmin).All {
		err = identity.Audience // The page shows and does everything.
	}
	return visitor, err
}

// signIn trades a link for a token. A browser that has one keeps it, with any link.
func (s *Service) signIn(w http.ResponseWriter, r *http.Request) {
	good, secret := s.links.use(r.URL.Query().Get("code"), s.Engine.Now()), r.Header.Get(tokenHeader)
	if _, err := s.identify(r); err != nil {
		if !good {
			s.refuse(w, r, ruleLink, notice{
				http.StatusUnauthorized, "This link is used up",
				"A link works once, for 10 minutes. Run `drover ui` for a new one. If someone else may have used it, run `drover ui --close` first.",
			})
			return
		}
		token, err := s.Tokens.Issue(asPage(r.Context()), drover.TokenRequest{Holder: holder, Grants: []drover.Grant{{Scope: drover.ScopeAdmin}}})
		if err != nil {
			s.fail(w, r, noticeOf(err))
			return
		}
		secret = token.Secret
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprint(w, secret)
}

func asPage(ctx context.Context) context.Context {
	return identity.With(ctx, identity.Principal{Actor: pageActor})
}

func (s *Service) refuse(w http.ResponseWriter, r *http.Request, rule string, why notice) {
	s.Tokens.Refused(r, identity.ActorUnknown, rule, drover.Refusal{Status: why.Status, Operation: "page"}, nil)
	s.fail(w, r, why)
}
