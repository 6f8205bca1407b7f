package sandbox

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/sandbox/helper"
)

// LowestABI is the version of Landlock that came with Linux 6.2. Before it, any file could be truncated.
const LowestABI = 3

// A Mechanism is one that was seen to work on this machine.
type Mechanism struct {
	Kind drover.Sandbox
	// ABI is the version of Landlock to use, or 0. Namespaces use it too, for signals.
	ABI int
	// Filter is set if drover itself judges each connect, since Landlock is too old to.
	Filter bool
}

func (m Mechanism) String() string {
	if m.Kind == drover.SandboxLandlock {
		return fmt.Sprintf("%s (ABI %d)", m.Kind, m.ABI)
	}
	return string(m.Kind)
}

// LimitsHosts reports whether it can hold a process to a list of hosts.
func (m Mechanism) LimitsHosts() bool {
	return m.Kind == drover.SandboxNamespaces || m.Kind == drover.SandboxSeatbelt
}

// needsFilter reports whether some sockets would be open without one.
func (m Mechanism) needsFilter() bool {
	return m.Kind == drover.SandboxLandlock && m.ABI < helper.SocketsABI || m.Kind == drover.SandboxNamespaces && m.ABI < helper.ScopesABI
}

// Gaps lists what a confined process can still do under this mechanism, and could not under a better one.
func (m Mechanism) Gaps() []string {
	gaps := []string{}
	add := func(open bool, gap string) {
		if open {
			gaps = append(gaps, gap)
		}
	}
	landlock, namespaces := m.Kind == drover.SandboxLandlock, m.Kind == drover.SandboxNamespaces
	add(m.Kind == drover.SandboxNone, "do all that you can")
	add(landlock, "change git's hooks and config in its folder, and its own settings and hooks, which later run outside the sandbox")
	add(namespaces, "add settings that its folder did not have, such as .mcp.json or .git/commondir, which later run outside the sandbox")
	add(landlock, "read from and write to your open terminals")
	add(landlock, "change the mode and times of any of your files, and list the names in hidden folders")
	add(landlock || namespaces, "read a credential that is first saved while it runs")
	add(namespaces || landlock && m.Filter, "reach a socket that a program outside opens while it runs, such as a new ssh-agent's in /tmp")
	add(namespaces, "read a hidden file, or write a read-only one, that a program outside replaces while it runs")
	add((landlock || namespaces) && m.ABI < helper.ScopesABI, "signal your other processes")
	add(m.Filter, "reach a closed socket, with a program that is written to evade drover's check")
	add(landlock && m.needsFilter() && !m.Filter, "reach sockets such as those of Docker, ssh-agent, D-Bus and tmux")
	add(namespaces && m.needsFilter() && !m.Filter, "reach abstract sockets, such as that of X11")
	add(m.Kind == drover.SandboxSeatbelt, "perhaps more than it should, since this profile has never been run")
	return gaps
}

// working has the answer for each kind that has had a good one.
var working sync.Map

// Choose returns the mechanism of a kind, once a real confinement by it has worked.
// It gives [drover.SandboxNone] only to those who ask for that.
func Choose(kind drover.Sandbox) (Mechanism, error) {
	if kind == drover.SandboxNone {
		return Mechanism{Kind: kind}, nil
	}
	if known, ok := working.Load(kind); ok {
		return known.(Mechanism), nil
	}
	candidates := available()
	if kind != drover.SandboxAuto {
		if !slices.Contains(candidates, kind) {
			return Mechanism{}, fmt.Errorf("there is no %s on %s", kind, runtime.GOOS)
		}
		candidates = []drover.Sandbox{kind}
	}
	var causes []string
	for _, candidate := range candidates {
		m, err := Try(candidate, helper.LandlockABI())
		if err == nil {
			working.Store(kind, m)
			return m, nil
		}
		causes = append(causes, fmt.Sprintf("%s: %v", candidate, err))
	}
	return Mechanism{}, errors.New(strings.Join(causes, "; "))
}

// Guess returns the mechanism that [Choose] would try first, without trying it. If that does not work, the
// start of a command fails with [ErrFailed].
func Guess(kind drover.Sandbox) (Mechanism, error) {
	m := Mechanism{Kind: available()[0], ABI: helper.LandlockABI()}
	if kind != drover.SandboxAuto && kind != m.Kind {
		return Choose(kind)
	}
	m.Filter = m.needsFilter()
	return m, nil
}

// Try confines a process for real, with no more than a version of Landlock. Some
// systems grant a namespace, and then refuse every mount in it.
func Try(kind drover.Sandbox, abi int) (Mechanism, error) {
	m := Mechanism{Kind: kind, ABI: min(abi, helper.LandlockABI())}
	if kind == drover.SandboxLandlock && m.ABI < LowestABI {
		return m, errors.New("it needs Linux 6.2 or newer, with Landlock turned on")
	}
	// A process has room for one filter of this kind, and a container may have taken that.
	if m.Filter = m.needsFilter(); m.Filter && probe(m) == nil {
		return m, nil
	}
	m.Filter = false
	return m, probe(m)
}
