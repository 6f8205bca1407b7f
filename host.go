package drover

import "time"

// A Host is one of several daemons that share a PostgreSQL database.
type Host struct {
	Name  string    `json:"name"`
	State HostState `json:"state" enum:"up,draining,away,retired"`
	// Labels always include "host", whose value is the host's name.
	Labels Labels `json:"labels"`
	// Agents are those that it can start.
	Agents []string `json:"agents"`
	// Running counts its live turns, of at most Slots.
	Running int `json:"running"`
	Slots   int `json:"slots"`
	// Waiting counts its sessions that have open work and no live turn.
	Waiting int    `json:"waiting"`
	Version string `json:"version"`
	// SeenAt is when it last renewed its lease.
	SeenAt time.Time `json:"seenAt"`
}

// Labels say what a host has, or what a session needs of one.
type Labels map[string]string

// HostState is a host at a glance.
type HostState string

const (
	// HostUp takes new sessions.
	HostUp HostState = "up"
	// HostDraining goes on with its sessions, and takes no new ones.
	HostDraining HostState = "draining"
	// HostAway was stopped, or has lost its lease. Its sessions wait for it.
	HostAway HostState = "away"
	// HostRetired was given up, and its sessions have moved or are closed.
	HostRetired HostState = "retired"
)
