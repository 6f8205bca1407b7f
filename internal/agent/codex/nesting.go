package codex

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// Codex limits files by making mounts, which Landlock forbids. Its limit on the
// network needs none. So under Landlock, drover's sandbox limits the files in place
// of the mode workspace-write, and Codex keeps the network closed with this profile.
const (
	offlineProfile = "drover-offline"
	offlineKey     = "permissions." + offlineProfile
	offlineJSON    = `{"filesystem": {":root": "write"}, "network": {"enabled": false}}`
	offlineTOML    = `{filesystem = {":root" = "write"}, network = {enabled = false}}`
)

// nestIn lets Codex's own sandbox work inside drover's. One that is stricter than
// workspace-write stays as it is, and fails its probe under Landlock.
func (o *threadOptions) nestIn(process proc.Spec, s settings) {
	switch {
	case process.Sandbox == nil || process.Sandbox.Mechanism.Kind != drover.SandboxLandlock:
	case o.Mode == workspaceWrite && s.Workspace.Network:
		o.Mode = fullAccess
	case o.Mode == workspaceWrite, o.Profile == ":workspace":
		o.confinement, o.Config[offlineKey] = confinement{Profile: offlineProfile}, json.RawMessage(offlineJSON)
		o.Config["default_permissions"] = offlineProfile
	}
}

// probeOwnSandbox fails if Codex's own sandbox cannot run inside drover's. No
// command would then run, and the turn would still look like a success.
func (c client) probeOwnSandbox(process proc.Spec, own confinement) error {
	command, sandbox := []string{"/bin/sh", "-c", ":"}, ""
	if own.Profile == offlineProfile { // Only the thread knows it, and a thread runs no probes.
		flags := []string{"sandbox", "-c", offlineKey + "=" + offlineTOML, "-c", fmt.Sprintf("default_permissions=%q", offlineProfile), "--"}
		command, sandbox = slices.Concat(process.Command, flags, command), noSandbox
	}
	if err := c.execute(command, sandbox); err != nil {
		return agent.Refuse(drover.RejectedStartFailed, fmt.Sprintf(
			`Codex's own sandbox does not run inside drover's %s, so choose a wider sandbox_mode for Codex, or use --sandbox none: %v`,
			process.Sandbox.Mechanism.Kind, err))
	}
	return nil
}
