package daemon

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drover-sh/drover/internal/config"
)

// There is no limit on writing, since waits and streams have no end.
const (
	headerLimit  = 10 * time.Second
	requestLimit = 5 * time.Minute
	idleLimit    = 2 * time.Minute
	// maxHeaderBytes is well past the largest token, so that one too large is told so.
	maxHeaderBytes = 128 << 10
	// maxConnections keeps strangers from using up the files that agents need.
	maxConnections = 2048
)

// A tcpPort serves the API wherever the settings say at the moment.
type tcpPort struct {
	handler  http.Handler
	settings func() config.TCP
	log      *slog.Logger

	certificate atomic.Pointer[tls.Certificate]

	mu      sync.Mutex
	applied config.TCP
	server  *http.Server // nil unless it listens
	url     string
	fault   string
	closed  bool
}

// refresh applies the settings and reads the certificate again. Beside an error
// it still has a URL if the last good certificate is in use.
func (p *tcpPort) refresh() (url string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return "", nil
	}
	if wanted := p.settings(); wanted != p.applied {
		if p.server != nil {
			_ = p.server.Close() // Its connections were let in under the old settings.
			p.log.Info("stopped listening", "url", p.url)
		}
		p.applied, p.server, p.url, p.fault = wanted, nil, "", ""
	}
	if p.applied.Listen == "" {
		return "", nil
	}
	if err = p.apply(); err == nil {
		p.fault = ""
	} else if err.Error() != p.fault {
		p.fault = err.Error()
		p.log.Warn("the API on TCP is not as configured", "error", err)
	}
	return p.url, err
}

func (p *tcpPort) apply() error {
	if err := p.applied.Check(); err != nil {
		return err
	}
	secure := p.applied.TLSCert != ""
	if secure {
		certificate, err := loadCertificate(p.applied.TLSCert, p.applied.TLSKey)
		if err != nil {
			return fmt.Errorf("cannot load the TLS certificate (%w); check that %s and %s are a PEM pair", err, p.applied.TLSCert, p.applied.TLSKey)
		}
		p.certificate.Store(&certificate)
	}
	if p.server != nil {
		return nil
	}

	listener, err := net.Listen("tcp", p.applied.Listen)
	if err != nil {
		return fmt.Errorf("cannot serve the API on TCP (%w); free that address, or choose another", err)
	}
	p.url = "http://" + listener.Addr().String()
	if secure {
		p.url = "https://" + listener.Addr().String()
		listener = tls.NewListener(listener, &tls.Config{
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return p.certificate.Load(), nil },
		})
	}
	p.server = &http.Server{
		Handler: p.handler, ConnState: capConnections(),
		ReadHeaderTimeout: headerLimit, ReadTimeout: requestLimit, IdleTimeout: idleLimit, MaxHeaderBytes: maxHeaderBytes,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     log.New(withoutHandshakes{slog.NewLogLogger(p.log.Handler(), slog.LevelWarn).Writer()}, "", 0),
	}
	go p.server.Serve(listener) //nolint:errcheck // It returns only once the server is closed.
	p.log.Info("listening", "url", p.url)
	return nil
}

// loadCertificate looks before it opens, as opening a pipe could block for ever.
func loadCertificate(cert, key string) (tls.Certificate, error) {
	for _, path := range []string{cert, key} {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return tls.Certificate{}, fmt.Errorf("%s is not a regular file", path)
		}
	}
	return tls.LoadX509KeyPair(cert, key)
}

func (p *tcpPort) close(ctx context.Context) {
	p.mu.Lock()
	server := p.server
	p.server, p.closed = nil, true
	p.mu.Unlock()
	if server != nil {
		shutDown(ctx, server)
	}
}

func capConnections() func(net.Conn, http.ConnState) {
	var open atomic.Int32
	return func(conn net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			open.Add(-1)
		} else if state == http.StateNew && open.Add(1) > maxConnections {
			conn.Close()
		}
	}
}

// withoutHandshakes keeps a port scan from filling the log.
type withoutHandshakes struct{ log io.Writer }

func (w withoutHandshakes) Write(line []byte) (int, error) {
	if bytes.HasPrefix(line, []byte("http: TLS handshake error")) {
		return len(line), nil
	}
	return w.log.Write(line)
}
