package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/sys/durable"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

const (
	requestLimit = time.Minute
	idleLimit    = 2 * time.Minute
	// retryEvery is how soon a port that was taken is tried again.
	retryEvery = 5 * time.Second
	// partingLimit is how long browsers have to hear that they are signed out.
	partingLimit = time.Second
)

type listening struct {
	server   *http.Server
	settings config.UI
	address
	// close has the streams say their last word.
	close context.CancelFunc
}

type closingKey struct{}

// closingOf returns a context that ends when the server of a request is about to close.
func closingOf(request context.Context) context.Context {
	return request.Value(closingKey{}).(context.Context)
}

// Run serves the page again if the last daemon did, so that open tabs carry on.
func (s *Service) Run(ctx context.Context) {
	for s.reopen(ctx) != nil && ctx.Err() == nil {
		_ = sleep.For(ctx, retryEvery)
	}
	<-ctx.Done()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopListening()
}

func (s *Service) reopen(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	port := s.lastPort()
	if port == 0 || s.open != nil {
		return nil
	}
	cfg := s.Settings()
	port = cmp.Or(cfg.UI.Port, port)
	if err := s.moveTo(ctx, address{port: port}); err != nil {
		return err
	}
	if visitors, err := s.visitors(ctx); err != nil || len(visitors) == 0 {
		return err
	}
	err := s.listen(cfg.UI, port)
	if err != nil {
		s.fault.Store(new(fmt.Sprintf("The web page is not served (%v); use `drover ui`.", err)))
	}
	return err
}

// Warnings says if the page should be served and is not. It takes no lock, since the streams
// call it while [Service.Close] waits for them.
func (s *Service) Warnings() []string {
	if fault := s.fault.Load(); fault != nil {
		return []string{*fault}
	}
	return nil
}

// Open serves the page as the settings say now, and returns a way in.
func (s *Service) Open(ctx context.Context) (drover.PageLink, error) {
	cfg, err := s.Config.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.Log.Warn("the page keeps the last good settings", "error", err)
	}
	if s.open == nil || s.open.settings != cfg.UI {
		s.stopListening()
		if err = s.listen(cfg.UI, cmp.Or(cfg.UI.Port, s.lastPort())); err != nil && cfg.UI.Port == 0 {
			err = s.listen(cfg.UI, 0)
		}
		if err != nil {
			return drover.PageLink{}, problem.New(drover.ProblemConflict, "The page cannot be served (%v); free that port, or change port under [ui] in config.toml.", err)
		}
	}
	if err := s.moveTo(ctx, s.open.address); err != nil {
		return drover.PageLink{}, err
	}
	code, expires := s.links.add(s.Engine.Now())
	link := drover.PageLink{URL: s.open.local() + "/login?code=" + code, ExpiresAt: expires}
	if s.open.remote != "" {
		link.RemoteURL = s.open.remote + "/login?code=" + code
	}
	return link, nil
}

// Close stops serving, and revokes the token of every browser.
func (s *Service) Close(ctx context.Context) ([]drover.Token, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.links.clear()
	s.fault.Store(nil)
	revoked, err := s.signOut(ctx)
	if s.open != nil {
		parting, cancel := context.WithTimeout(ctx, partingLimit)
		defer cancel()
		s.open.close()
		_ = s.open.server.Shutdown(parting) // What is still open then is cut off.
		s.stopListening()
		// A browser may have traded a link for a token meanwhile.
		late, lateErr := s.signOut(ctx)
		revoked, err = append(revoked, late...), cmp.Or(err, lateErr)
	}
	if err != nil {
		return revoked, err
	}
	if err := os.Remove(s.Home.PagePort()); !errors.Is(err, fs.ErrNotExist) {
		return revoked, err
	}
	return revoked, nil
}

// moveTo records where the page is. If the record named anything else, it signs every
// browser out: whatever serves an old address next can read the tokens kept for it.
// A record of only a port is from when tokens were cookies, which every port has seen.
func (s *Service) moveTo(ctx context.Context, at address) error {
	switch last, _ := os.ReadFile(s.Home.PagePort()); string(last) {
	case at.local():
		return nil
	case "":
	default:
		if _, err := s.signOut(asPage(ctx)); err != nil {
			return err
		}
	}
	if err := durable.WriteFile(s.Home.PagePort(), []byte(at.local())); err != nil {
		s.Log.Warn("the page will not outlive this daemon", "error", err)
	}
	return nil
}

func (s *Service) signOut(ctx context.Context) ([]drover.Token, error) {
	revoked := []drover.Token{}
	visitors, err := s.visitors(ctx)
	for _, token := range visitors {
		if token, err = s.Tokens.Revoke(ctx, string(token.ID)); err != nil {
			break
		}
		revoked = append(revoked, token)
	}
	return revoked, err
}

// visitors returns the tokens of the browsers that are signed in.
func (s *Service) visitors(ctx context.Context) (visitors []drover.Token, err error) {
	tokens, err := s.Tokens.List(ctx)
	for _, token := range tokens {
		if token.Holder == holder && token.RevokedAt == nil && token.ExpiresAt.After(time.Now()) {
			visitors = append(visitors, token)
		}
	}
	return visitors, err
}

// lastPort is 0 if the page is closed.
func (s *Service) lastPort() int {
	data, _ := os.ReadFile(s.Home.PagePort())
	port, _ := strconv.Atoi(string(data[bytes.LastIndexByte(data, ':')+1:]))
	return port
}

func (s *Service) listen(settings config.UI, port int) error {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return err
	}
	at := address{port: listener.Addr().(*net.TCPAddr).Port, remote: settings.URL}
	closing, beginClosing := context.WithCancel(context.Background())
	server := &http.Server{
		BaseContext: func(net.Listener) context.Context {
			return context.WithValue(context.Background(), closingKey{}, closing)
		},
		Handler: s.routes(at), ReadTimeout: requestLimit, IdleTimeout: idleLimit, DisableGeneralOptionsHandler: true,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	go server.Serve(listener) //nolint:errcheck // It returns only once the server is closed.
	s.open = &listening{server, settings, at, beginClosing}
	s.fault.Store(nil)
	s.Log.Info("serving the page", "url", at.local())
	return nil
}

func (s *Service) stopListening() {
	if s.open != nil {
		s.open.close()
		_ = s.open.server.Close() // Browsers connect again by themselves.
		s.open = nil
	}
}
