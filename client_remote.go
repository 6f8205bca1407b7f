package drover

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/sys/loopback"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

const (
	connectLimit = 10 * time.Second
	outagePause  = 250 * time.Millisecond
)

// ErrPlainHTTP is wrapped by the error of [NewClient] when a token would cross
// the network in the clear. See [Options.AllowPlainHTTP].
var ErrPlainHTTP = errors.New("plain HTTP would show the token to the network")

// ErrInDoubt is wrapped by an error from a daemon on TCP if the request was sent
// but its answer was lost, so that it may have taken effect.
var ErrInDoubt = errors.New("the request may have taken effect")

// A connectError means that no request was made.
type connectError struct {
	error
	// lasting is set if trying again would not help.
	lasting bool
}

func (e *connectError) Unwrap() error { return e.error }

func newRemoteTransport(opts Options) (*transport, error) {
	base, err := url.Parse(opts.URL)
	switch {
	// The URL is never shown, as it may hold a secret by mistake.
	case err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" ||
		base.User != nil || strings.ContainsAny(opts.URL, "?#"):
		return nil, errors.New("the daemon's URL is not valid; write it like https://host:7420")
	case base.Scheme == "http" && !loopback.Host(base.Hostname()) && !opts.AllowPlainHTTP:
		return nil, fmt.Errorf("%w on its way to %s; use https", ErrPlainHTTP, base.Host)
	}
	dialer := &net.Dialer{Timeout: connectLimit}
	secure := &tls.Dialer{NetDialer: dialer, Config: &tls.Config{RootCAs: opts.RootCAs}}
	return &transport{
		base: strings.TrimRight(base.String(), "/"), remote: true, outage: opts.Outage,
		http: &http.Client{Transport: &http.Transport{
			DialContext: connectWith(dialer.DialContext), DialTLSContext: connectWith(secure.DialContext),
			// Close idle connections before the daemon does. The standard library does not retry a POST on
			// a connection that has just been closed, which would put the request in doubt.
			IdleConnTimeout: 30 * time.Second,
		}},
	}, nil
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

func connectWith(dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err == nil {
			return conn, nil
		}
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return nil, &connectError{fmt.Errorf("cannot trust the daemon at %s (%w); name its CA in DROVER_CA_FILE", address, err), true}
		}
		if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
			return nil, &connectError{fmt.Errorf("%s does not speak TLS; check the URL against `drover daemon status` on its machine", address), true}
		}
		return nil, &connectError{error: err}
	}
}

// rideOut repeats an exchange until an outage is over. It gives up at once on a daemon that has never
// answered, since its address may be a typo.
func (t *transport) rideOut(ctx context.Context, exchange func() error) error {
	var since time.Time
	for inDoubt := false; ; {
		began, answers := time.Now(), t.answers.Load()
		err := exchange()
		connectErr, unsent := errors.AsType[*connectError](err)
		lost := errors.Is(err, errLost)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !lost && (!unsent || connectErr.lasting):
			return doubted(err, inDoubt)
		}
		inDoubt = inDoubt || lost
		switch {
		case t.answers.Load() == 0 && !inDoubt:
			return t.unreachable(err)
		// If the exchange got an answer or lasted long, the last outage had ended, and this is a new one.
		case since.IsZero(), t.answers.Load() != answers, lost && time.Since(began) > connectLimit:
			since = time.Now()
		case time.Since(since) >= t.outage:
			return doubted(t.unreachable(err), inDoubt)
		}
		if err := sleep.For(ctx, outagePause); err != nil {
			return err
		}
	}
}

func (t *transport) unreachable(err error) error {
	return &alsoError{fmt.Errorf("cannot reach the daemon at %s (%w); check the URL against `drover daemon status` on its machine", t.base, err), ErrNoDaemon}
}

func doubted(err error, inDoubt bool) error {
	if !inDoubt {
		return err
	}
	return &alsoError{err, ErrInDoubt}
}

// An alsoError adds a sentinel to an error, and leaves its sentence alone.
type alsoError struct {
	error
	sentinel error
}

func (e *alsoError) Unwrap() []error { return []error{e.error, e.sentinel} }
