// Package placement says which hosts a new session may go to.
package placement

import (
	"slices"

	"github.com/drover-sh/drover"
)

// A Need is what a session asks of a host, until its first prompt is handed over.
// Its JSON form is stored.
type Need struct {
	Agent  string        `json:"agent"`
	Labels drover.Labels `json:"labels,omitempty"`
	// Model is the one that its first message asks for, since a hold may cover no other.
	Model string `json:"model,omitempty"`
	// Only is the one host that has the work which it builds on, if there is such work.
	Only string `json:"only,omitempty"`
	// Finder has the agent by its caller's environment, though it may not list it.
	Finder string `json:"finder,omitempty"`
	// Declined has the hosts that looked, and could not start it.
	Declined []string `json:"declined,omitempty"`
}

// Suits reports whether a host could take the session, now or once it is up.
func (n Need) Suits(host drover.Host) bool {
	return host.State != drover.HostRetired && Matches(host.Labels, n.Labels) && !slices.Contains(n.Declined, host.Name) &&
		(n.Only == "" || n.Only == host.Name) && (host.Name == n.Finder || slices.Contains(host.Agents, n.Agent))
}

// SuitsAny reports whether one of the hosts suits.
func (n Need) SuitsAny(hosts []drover.Host) bool { return slices.ContainsFunc(hosts, n.Suits) }

// Suitable returns the hosts that suit.
func (n Need) Suitable(hosts []drover.Host) []drover.Host {
	return slices.DeleteFunc(slices.Clone(hosts), func(host drover.Host) bool { return !n.Suits(host) })
}

// Best returns the suitable host that is up and has the most free slots, which may be none.
func (n Need) Best(hosts []drover.Host) (best drover.Host, found bool) {
	for _, host := range hosts {
		if host.State == drover.HostUp && n.Suits(host) && (!found || Free(host) > Free(best)) {
			best, found = host, true
		}
	}
	return best, found
}

// Free counts a host's free slots.
func Free(host drover.Host) int { return host.Slots - host.Running }

// Without returns the need once a host has declined it.
func (n Need) Without(host string) Need {
	n.Declined = append(slices.Clip(n.Declined), host)
	return n
}

// Afresh returns the need as if no host had declined it.
func (n Need) Afresh() Need {
	n.Declined = nil
	return n
}

// On returns the need of a session that only one host will do for.
func (n Need) On(host string) Need {
	n.Only = host
	return n
}
