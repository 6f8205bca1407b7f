package web

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/identity"
)

// holder is the name on the token of each browser.
const holder = "page"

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

// Browsers share a host's cookies among its ports, so each daemon's has its own name.
func (a address) cookie() string { return fmt.Sprintf("drover-%d", a.port) }

// overTLS reports whether the browser speaks HTTPS to the proxy, which may have replaced the Host.
func (a address) overTLS(r *http.Request) bool {
	return a.remote == "https://"+strings.ToLower(r.Host) || r.Header.Get("X-Forwarded-Proto") == "https"
}

// requireOwnOrigin keeps other sites from using a person's browser against the page.
func (s *Service) requireOwnOrigin(at address, next http.Handler) http.Handler {
	origins := at.origins()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
			"Referrer-Policy": "same-origin", // With no-referrer, a form's Origin would be null.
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

func (s *Service) requireCookie(at address, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visitor, err := s.identify(r, at)
		if rejection, rejected := errors.AsType[identity.Rejection](err); rejected {
			s.refuse(w, r, string(rejection), notice{http.StatusUnauthorized, "Not signed in", "Run `drover ui` in a terminal, and open the link that it prints."})
		} else if err != nil {
			s.fail(w, r, noticeOf(err))
		} else {
			next.ServeHTTP(w, r.WithContext(identity.With(r.Context(), visitor)))
		}
	})
}

func (s *Service) identify(r *http.Request, at address) (identity.Principal, error) {
	cookie, err := r.Cookie(at.cookie())
	if err != nil {
		return identity.Principal{}, identity.Missing
	}
	visitor, err := s.Porter.Check(r.Context(), cookie.Value)
	if err == nil && !visitor.Reach(drover.ScopeAdmin).All {
		err = identity.Audience // The page shows and does everything.
	}
	return visitor, err
}

// signIn turns a link into a cookie. A browser that has one goes in with any link.
func (s *Service) signIn(w http.ResponseWriter, r *http.Request, at address) {
	if r.Method == http.MethodHead {
		return // What only checks a link must not use it up.
	}
	good := s.links.use(r.URL.Query().Get("code"), s.Engine.Now())
	if _, err := s.identify(r, at); err == nil {
		http.Redirect(w, r, "/", http.StatusSeeOther)
		return
	}
	if !good {
		s.refuse(w, r, ruleLink, notice{
			http.StatusUnauthorized, "This link is used up",
			"A link works once, for 10 minutes. Run `drover ui` for a new one. If someone else may have used it, run `drover ui --close` first.",
		})
		return
	}
	ctx := identity.With(r.Context(), identity.Principal{Actor: "token:" + holder})
	token, err := s.Porter.Issue(ctx, drover.TokenRequest{Holder: holder, Grants: []drover.Grant{{Scope: drover.ScopeAdmin}}})
	if err != nil {
		s.fail(w, r, noticeOf(err))
		return
	}
	http.SetCookie(w, &http.Cookie{
		Name: at.cookie(), Value: token.Secret, Path: "/", Expires: token.ExpiresAt, HttpOnly: true,
		// Strict would lose the cookie on a link from a notification. Nothing changes on a GET.
		SameSite: http.SameSiteLaxMode, Secure: at.overTLS(r),
	})
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (s *Service) refuse(w http.ResponseWriter, r *http.Request, rule string, why notice) {
	s.Porter.Refused(r, identity.ActorUnknown, rule, drover.Refusal{Status: why.Status, Operation: "page"}, nil)
	s.fail(w, r, why)
}
