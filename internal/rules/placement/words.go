package placement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
)

// CheckOffered refuses labels that no host has, even among those that are away.
func CheckOffered(hosts []drover.Host, labels drover.Labels) error {
	if slices.ContainsFunc(hosts, func(h drover.Host) bool { return h.State != drover.HostRetired && Matches(h.Labels, labels) }) {
		return nil
	}
	return fmt.Errorf("no host has %s; `drover host list` shows their labels", Words(labels))
}

// Lack says that no host suits.
func (n Need) Lack() error {
	with := ""
	if len(n.Labels) > 0 {
		with = " with " + Words(n.Labels)
	}
	if n.Only != "" {
		return fmt.Errorf("the work before it is on host %s, which is no host%s that has agent %.60q", n.Only, with, n.Agent)
	}
	return fmt.Errorf("no host%s has agent %.60q; `drover host list` shows their agents", with, n.Agent)
}

// Wait says why no host has taken the session.
func (n Need) Wait(hosts []drover.Host) *drover.Wait {
	if best, found := n.Best(hosts); found && Free(best) > 0 {
		return &drover.Wait{Cause: drover.WaitNoFreeSlot, Label: "on its way to a host"}
	} else if found {
		return &drover.Wait{Cause: drover.WaitNoFreeSlot, Label: "no host that suits has a free slot (max_parallel)"}
	}
	var states []string
	var remedy string
	for _, host := range n.Suitable(hosts) {
		if host.State == drover.HostDraining {
			remedy = "drover host resume " + host.Name
		}
		states = append(states, fmt.Sprintf("%s is %s", host.Name, host.State))
	}
	label := "no host that suits is up"
	if len(states) > 0 {
		label += ": " + strings.Join(states, ", ")
	}
	return &drover.Wait{Cause: drover.WaitHostAway, Label: label, Remedy: remedy}
}

// AwayWait is that of a session whose host is away. Retiring is no remedy, since it ends the work.
func AwayWait(host string) *drover.Wait {
	return &drover.Wait{Cause: drover.WaitHostAway, Label: fmt.Sprintf("host %s is away; start its daemon, or give it up with `drover host retire %[1]s`", host)}
}
