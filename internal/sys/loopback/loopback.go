// Package loopback says where a token may travel in the clear.
package loopback

import (
	"net/netip"
	"strings"
)

// Host reports whether a name or an IP address stays on this machine.
func Host(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}
