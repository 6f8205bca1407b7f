package config

import (
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/drover-sh/drover/internal/sys/loopback"
)

// API is how the daemon serves callers other than its owner.
type API struct {
	TCP TCP
	// SendsPerMinute is how many messages one token may send.
	SendsPerMinute int
}

// TCP is where the API is served besides the socket. Without Listen, it is not.
type TCP struct {
	Listen          string
	TLSCert, TLSKey string
	AllowPlainHTTP  bool
}

func (a *API) keys() table {
	return table{
		"listen":           word(&a.TCP.Listen),
		"tls_cert":         absolutePath(&a.TCP.TLSCert),
		"tls_key":          absolutePath(&a.TCP.TLSKey),
		"allow_plain_http": boolean(&a.TCP.AllowPlainHTTP),
		"sends_per_minute": integer(&a.SendsPerMinute, 1, 1_000_000),
	}
}

func (a *API) settle(e entry) error { return e.blame("listen", a.TCP.Check()) }

// Check refuses settings that cannot work, or that would expose tokens unasked.
func (t TCP) Check() error {
	host, port, err := net.SplitHostPort(t.Listen)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s is not a host and a port; write it like 127.0.0.1:7420", quote(t.Listen))
	case (t.TLSCert == "") != (t.TLSKey == ""):
		return errors.New("TLS needs both a certificate and its key; set tls_cert and tls_key (--tls-cert and --tls-key)")
	case t.TLSCert == "" && !t.AllowPlainHTTP && !loopback.Host(host):
		return fmt.Errorf("plain HTTP on %s would show tokens to the network; set tls_cert and tls_key (--tls-cert and --tls-key), "+
			"or allow_plain_http (--allow-plain-http) behind a proxy that adds TLS", quote(t.Listen))
	}
	return nil
}
