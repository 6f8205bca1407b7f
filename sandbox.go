package drover

// Sandbox is the mechanism by which the operating system confines an agent.
type Sandbox string

const (
	// SandboxAuto is the strongest mechanism that works on the machine. It is never [SandboxNone].
	SandboxAuto Sandbox = "auto"
	// SandboxNamespaces is Linux's user and mount namespaces.
	SandboxNamespaces Sandbox = "namespaces"
	// SandboxLandlock is Linux's Landlock, for systems that forbid namespaces.
	SandboxLandlock Sandbox = "landlock"
	// SandboxSeatbelt is the sandbox of macOS.
	SandboxSeatbelt Sandbox = "seatbelt"
	// SandboxNone confines nothing.
	SandboxNone Sandbox = "none"
)
