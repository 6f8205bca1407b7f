package problem

import (
	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/placement"
)

// NoFleet is for a request about hosts on one machine.
func NoFleet() error {
	return conflict("This daemon is in no fleet; hosts join one with `drover serve --database URL`.")
}

// LabelsWithoutFleet is for --label on one machine.
func LabelsWithoutFleet(labels drover.Labels) error {
	return invalid("No host has %s, since this daemon is in no fleet; leave out --label.", placement.Words(labels))
}

// NoHost is for a name that is no host's.
func NoHost(name string) error {
	return New(drover.ProblemNotFound, "There is no host %.60q; `drover host list` shows them.", name)
}

// OnHost is for a request that cannot be taken to the host which could serve it.
func OnHost(host string) error { return conflict("That is on host %s; use the command there.", host) }

// HostAway is for a request that only a host which is away could serve.
func HostAway(host string) error {
	return conflict("That is on host %s, which is away or retired; see `drover host list`.", host)
}

// TwoHosts is for a request that hosts keep passing to each other.
func TwoHosts(host string) error {
	return conflict("This needs both host %s and another; leave out --label or --after.", host)
}

// HostFailed is for an error on the host that a request was taken to.
func HostFailed(host string, err error) *drover.Problem {
	return New(drover.ProblemInternal, "Host %s failed (%v); see its log.", host, err)
}

// HostRetired is for a change to a host that has been retired.
func HostRetired(host string) error {
	return conflict("Host %s is retired; it joins afresh when its daemon starts.", host)
}

// HostUp is for the retirement of a host that is alive.
func HostUp(host string) error {
	return conflict("Host %s is up, and its agents may be at work; use `drover daemon stop` there, or wait for its lease to run out.", host)
}

// HostDraining is for new work on the repository of a host that takes none.
func HostDraining(host string) error {
	return conflict("Host %s is draining, and this would work on its repository; use --repo, or `drover host resume %[1]s`.", host)
}

// CannotWaitForHost is for work on a host's own repository while no host with its labels is up.
func CannotWaitForHost(wait *drover.Wait) error {
	return conflict("Work on a host's own repository cannot wait for one, and %s; see `drover host list`.", wait.Label)
}

// PredecessorLacksLabels is for work that must be on one host, and asks for another's labels.
func PredecessorLacksLabels(host string) error {
	return conflict("The work before it is on host %s, which lacks those labels; leave out --label or --after.", host)
}

// SessionLacksLabels is for labels that the host of an existing session does not have.
func SessionLacksLabels(name string, labels drover.Labels) error {
	return conflict("Session %s is not on a host with %s, and only a new one can choose; leave out --label or -s.", name, placement.Words(labels))
}
