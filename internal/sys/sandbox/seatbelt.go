package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// seatbeltBase closes the services that would start a program outside the sandbox.
const seatbeltBase = `(version 1)
(allow default)
(deny file-write*)
(allow file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/ptmx" "/dev/dtracehelper") (regex #"^/dev/(ttys[0-9]+|fd/[0-9]+)$"))
(deny signal)
(allow signal (target same-sandbox))
(deny appleevent-send lsopen job-creation)
(deny mach-lookup (global-name "com.apple.coreservices.appleevents" "com.apple.coreservices.launchservicesd" "com.apple.pasteboard.1"))
`

// Seatbelt writes the profile for macOS's sandbox-exec, where the last rule that
// matches decides. With a list of hosts, only loopback is reached, which has the proxy.
func (p *Profile) Seatbelt() string {
	var out strings.Builder
	out.WriteString(seatbeltBase)
	line := func(format, name string) {
		fmt.Fprintf(&out, format+"\n", `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name)+`"`)
	}
	all := p.rules()
	for _, name := range slices.Sorted(maps.Keys(all))[1:] {
		switch all[name] {
		case Writable:
			line("(allow file-read-data file-write* (subpath %s))", name)
		case Readable:
			line("(allow file-read-data (subpath %[1]s))\n(deny file-write* (subpath %[1]s))", name)
		case Hidden:
			// Its metadata stays, since a path through it must still resolve.
			line("(deny file-read-data file-write* (subpath %s))", name)
		case Closed:
		}
	}
	for _, dir := range all.Guards() {
		line("(deny file-write-unlink (literal %s))", dir)
	}
	if p.Hosts != nil {
		out.WriteString("(deny network-outbound (remote ip))\n(allow network-outbound (remote ip \"localhost:*\"))\n")
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Closed, p.Hidden, p.Sockets)))) {
		if p.Reaches(name) {
			line("(allow network-outbound (remote unix-socket (subpath %s)))", name)
		} else {
			line("(deny network-outbound (remote unix-socket (subpath %s)))", name)
		}
	}
	return out.String()
}
