package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/sys/loopback"
)

// withProxy points a program at drover's proxy. Its own servers it reaches directly,
// unless the list opens all of this machine's loopback too.
func (l *Launch) withProxy(env []string, address string) []string {
	direct := slices.DeleteFunc([]string{"localhost", "127.0.0.1", "::1"}, func(host string) bool { return slices.Contains(l.profile.Hosts, host) })
	env = slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToLower(variable), "=")
		return slices.Contains([]string{"http_proxy", "https_proxy", "all_proxy", "no_proxy", "node_use_env_proxy"}, name)
	})
	for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"} {
		env = append(env, name+"=http://"+address)
	}
	return append(env, "no_proxy="+strings.Join(direct, ","), "NO_PROXY="+strings.Join(direct, ","), "NODE_USE_ENV_PROXY=1")
}

// serveProxy is an HTTP proxy that lets the profile's hosts through.
func (l *Launch) serveProxy(listener net.Listener) {
	quiet := log.New(io.Discard, "", 0)
	transport := &http.Transport{
		Proxy:              func(r *http.Request) (*url.URL, error) { return l.upstream(r.URL) },
		DialContext:        func(ctx context.Context, _, address string) (net.Conn, error) { return l.dialOut(ctx, address) },
		DisableCompression: true,
	}
	relay := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport: transport, FlushInterval: -1, ErrorLog: quiet,
	}
	server := &http.Server{ErrorLog: quiet, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch address := addressOf(r.URL); {
		case !l.profile.Hosts.Allows(address):
			if l.profile.Refused != nil {
				l.profile.Refused(address)
			}
			http.Error(w, "drover's sandbox does not let you reach "+address+". Say so in your answer if the work needs it.", http.StatusForbidden)
		case r.Method == http.MethodConnect:
			l.tunnel(w, address)
		default:
			relay.ServeHTTP(w, r)
		}
	})}
	l.closeLater(server)
	_ = server.Serve(listener) // It ends with the launch.
	transport.CloseIdleConnections()
}

func addressOf(u *url.URL) string {
	usual := "80"
	if u.Scheme == "https" {
		usual = "443"
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), usual))
}

func (l *Launch) upstream(target *url.URL) (*url.URL, error) {
	if l.profile.Upstream == nil {
		return nil, nil
	}
	return l.profile.Upstream(target)
}

// dialOut prefers the process's own server on loopback to one of this machine's.
func (l *Launch) dialOut(ctx context.Context, address string) (net.Conn, error) {
	if host, _, _ := net.SplitHostPort(address); loopback.Host(host) {
		if conn, err := l.Dial(ctx, address); err == nil {
			return conn, nil
		}
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

func (l *Launch) tunnel(w http.ResponseWriter, address string) {
	far, err := l.dialTunnel(address)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = far.Close()
		return
	}
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	_, _ = far.Write(early) // The copying meets the same error.
	_, _ = io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n")
	l.join(near, far)
}

// dialTunnel goes through the person's own proxy, if they have one.
func (l *Launch) dialTunnel(address string) (net.Conn, error) {
	proxy, err := l.upstream(&url.URL{Scheme: "https", Host: address})
	if err != nil {
		return nil, err
	} else if proxy == nil {
		return l.dialOut(l.ctx, address)
	}
	conn, err := new(net.Dialer).DialContext(l.ctx, "tcp", addressOf(proxy))
	if err != nil {
		return nil, err
	}
	if proxy.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: proxy.Hostname()})
	}
	defer context.AfterFunc(l.ctx, func() { _ = conn.Close() })()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if password, _ := proxy.User.Password(); proxy.User != nil {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password)))
	}
	_ = request.Write(conn)                                            // The read fails too.
	response, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // Its body is the tunnel.
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("your own proxy answered %s", response.Status)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// forward joins each connection to the same address on this machine, for clients
// that take no proxy to loopback.
func (l *Launch) forward(listener net.Listener) {
	l.closeLater(listener)
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			if far, err := new(net.Dialer).DialContext(l.ctx, "tcp", listener.Addr().String()); err == nil {
				l.join(near, far)
			}
			_ = near.Close()
		}()
	}
}

// join copies both ways until both have ended, and closes both.
func (l *Launch) join(a, b net.Conn) {
	closeBoth := func() { _, _ = a.Close(), b.Close() }
	defer closeBoth()
	defer context.AfterFunc(l.ctx, closeBoth)()
	pour := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); !ok || err != nil || half.CloseWrite() != nil {
			closeBoth()
		}
	}
	done := make(chan struct{})
	go func() {
		pour(a, b)
		close(done)
	}()
	pour(b, a)
	<-done
}
