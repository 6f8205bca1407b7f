// Package hosts decides which hosts a confined process may reach.
package hosts

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Any stands for every host.
const Any = "*"

// A List holds patterns in the form that [Parse] gives them.
type List []string

// Parse reads a name or an address, with or without a port. A name that begins
// with "*." stands for all names below it.
func Parse(written string) (pattern string, ok bool) {
	written = strings.TrimSpace(written)
	if written == Any {
		return Any, true
	}
	host, port := split(written)
	if number, err := strconv.ParseUint(port, 10, 16); port != "" && (err != nil || number == 0) {
		return "", false
	}
	if _, err := netip.ParseAddr(host); err != nil && !isName(strings.TrimPrefix(host, "*.")) {
		return "", false
	}
	if port == "" {
		return host, true
	}
	return net.JoinHostPort(host, port), true
}

// Open reports whether the list lets every host through.
func (l List) Open() bool { return slices.Contains(l, Any) }

// Allows reports whether an address, written HOST:PORT, is on the list.
func (l List) Allows(address string) bool {
	host, port := split(address)
	return l.Open() || slices.ContainsFunc(l, func(pattern string) bool {
		name, only := split(pattern)
		suffix, below := strings.CutPrefix(name, "*")
		return (only == "" || only == port) && (name == host || below && isName(host) && strings.HasSuffix(host, suffix))
	})
}

// split gives each host one spelling.
func split(address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().String(), port
	}
	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		return host, port // In lower case it could pass for a name that it is not dialled as.
	}
	return strings.TrimSuffix(strings.ToLower(host), "."), port
}

func isName(host string) bool {
	return !slices.ContainsFunc(strings.Split(host, "."), func(label string) bool {
		return label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != ""
	})
}
