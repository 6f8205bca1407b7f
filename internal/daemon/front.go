package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/version"
	"github.com/drover-sh/drover/internal/ui/api"
)

// A front is the API on the socket and on TCP.
type front struct {
	opts   Options
	stop   func()
	api    atomic.Pointer[http.Handler]
	socket *http.Server
	tcp    *tcpPort
}

// show has a term's services answer from now on.
func (f *front) show(parts *services) {
	opts := parts.Options
	opts.Daemon, opts.Stop = f.describe, f.stop
	f.api.Store(new(api.New(opts)))
}

func newFront(d *daemon, stop func()) *front {
	opts, tracker, file := d.Options, d.tracker, d.config
	f := &front{opts: opts, stop: stop}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*f.api.Load()).ServeHTTP(w, r) })
	f.socket = &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(opts.Log.Handler(), slog.LevelWarn),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return identity.WithPeer(ctx, peerOf(tracker.Trace(conn.(*net.UnixConn))))
		},
	}
	f.tcp = &tcpPort{handler: handler, log: opts.Log, settings: func() config.TCP {
		if opts.ephemeral {
			return config.TCP{}
		}
		cfg, _ := file.Load() // These are the last good settings.
		return overlay(cfg.API.TCP, opts.TCP)
	}}
	return f
}

func peerOf(process proc.Peer, err error) identity.Peer {
	switch {
	case err != nil:
		return identity.Peer{Kind: identity.PeerUntraceable}
	case process.Agent:
		return identity.Peer{Kind: identity.PeerAgent, Session: process.Session}
	case process.UID == os.Geteuid():
		return identity.Peer{Kind: identity.PeerOwner}
	}
	return identity.Peer{Kind: identity.PeerStranger}
}

// overlay lets each flag that was given outrank its key in the file.
func overlay(file, flags config.TCP) config.TCP {
	return config.TCP{
		Listen: cmp.Or(flags.Listen, file.Listen), AllowPlainHTTP: flags.AllowPlainHTTP || file.AllowPlainHTTP,
		TLSCert: cmp.Or(flags.TLSCert, file.TLSCert), TLSKey: cmp.Or(flags.TLSKey, file.TLSKey),
	}
}

// CheckFlags refuses [Options.TCP] if it makes no sense with a home's settings.
func CheckFlags(h home.Home, flags config.TCP) error {
	if flags == (config.TCP{}) {
		return nil
	}
	cfg, _ := config.NewFile(h.Config).Load() // The daemon reports a bad file.
	settings := overlay(cfg.API.TCP, flags)
	if settings.Listen == "" {
		return errors.New("these flags need an address to listen on; add --listen, such as --listen 127.0.0.1:7420")
	}
	return settings.Check()
}

func (f *front) listenOnSocket() error {
	listener, err := f.opts.Home.Listen()
	if err == nil {
		go f.socket.Serve(listener) //nolint:errcheck // It returns only once the server is closed.
	}
	return err
}

// describe applies the settings first, so that what it says is never stale.
func (f *front) describe() drover.Daemon {
	info := drover.Daemon{Running: true, PID: os.Getpid(), Socket: f.opts.Home.Socket(), Version: version.String(), Host: f.opts.Fleet.Name}
	var err error
	if info.URL, err = f.tcp.refresh(); err != nil {
		info.ListenError = err.Error()
	}
	return info
}

// close gives clients a moment to read their last answers.
func (f *front) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainLimit)
	defer cancel()
	shutDown(ctx, f.socket)
	f.tcp.close(ctx)
}

func shutDown(ctx context.Context, server *http.Server) {
	if server.Shutdown(ctx) != nil {
		_ = server.Close()
	}
}
