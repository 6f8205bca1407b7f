package codex

import (
	"encoding/json"
	"slices"
	"strings"
)

const (
	// fullAccess is the mode whose type of sandbox is noSandbox.
	fullAccess = "danger-full-access"
	noSandbox  = "dangerFullAccess"

	workspaceWrite = "workspace-write"
)

// confines judges the type of sandbox that Codex reports for this choice. It calls
// a profile that limits only the network external too.
func (c confinement) confines(sandbox string) bool {
	return sandbox != noSandbox && (sandbox != "externalSandbox" || c.Profile != "")
}

// An approvalPolicy is JSON: a name, or an object.
type approvalPolicy string

const (
	askAlways   approvalPolicy = `"untrusted"`
	askNever    approvalPolicy = `"never"`
	askAboutMCP approvalPolicy = `{"granular":{"mcp_elicitations":true,"rules":false,"sandbox_approval":false}}`
)

func (p approvalPolicy) MarshalJSON() ([]byte, error) { return []byte(p), nil }

// approvalFor returns a thread's policy. Codex takes the approval of a command
// or patch as leave to run outside the sandbox, and does not say whether it will
// need that. So a sandbox holds only if neither is asked about.
func approvalFor(confined bool, required requirements) approvalPolicy {
	switch {
	case !confined:
		return askAlways
	case required.AllowedApprovalPolicies != nil:
		return askNever
	default:
		return askAboutMCP
	}
}

// settings is the part of the user's configuration that drover must work with.
type settings struct {
	SandboxMode  string              `json:"sandbox_mode"`
	Permissions  string              `json:"default_permissions"`
	Instructions string              `json:"developer_instructions"`
	Provider     string              `json:"model_provider"`
	Providers    map[string]provider `json:"model_providers"`
	Workspace    struct {
		Network bool `json:"network_access"`
	} `json:"sandbox_workspace_write"`
}

type provider struct {
	// Name is set for the user's own providers. The built-in ones take no settings.
	Name           string
	KeyVariable    string `json:"env_key"`
	RequestRetries *int   `json:"request_max_retries"`
	StreamRetries  *int   `json:"stream_max_retries"`
}

// requirements are what an administrator allows. A nil list allows everything.
type requirements struct {
	AllowedSandboxModes     []string
	AllowedApprovalPolicies []json.RawMessage
}

// threadOptions are given on resuming too, since a thread forgets some of them.
type threadOptions struct {
	Model    string         `json:"model,omitempty"`
	Approval approvalPolicy `json:"approvalPolicy"`
	Reviewer string         `json:"approvalsReviewer"`
	// Instructions replace those of config.toml.
	Instructions string `json:"developerInstructions,omitempty"`
	confinement
	// Config overrides keys of config.toml.
	Config map[string]any `json:"config"`
}

func (s settings) options(model string, required requirements) threadOptions {
	options := threadOptions{
		Model:       model,
		Approval:    askAlways,
		Reviewer:    "user",
		confinement: s.confinement(required),
		Config: map[string]any{
			// What is typed into a terminal would not pass the gate.
			"features.unified_exec_tty":             false,
			"features.unbounded_connection_retries": false,
			// A goal begins turns by itself.
			"features.goals": false,
		},
	}
	if p := s.Providers[s.Provider]; p.Name != "" && !strings.Contains(s.Provider, ".") {
		// The two counts multiply, and only the stream's retries are announced.
		prefix := "model_providers." + s.Provider
		if p.RequestRetries == nil {
			options.Config[prefix+".request_max_retries"] = 0
		}
		if p.StreamRetries == nil {
			options.Config[prefix+".stream_max_retries"] = 2
		}
	}
	return options
}

// A confinement is a sandbox mode or a permission profile. Codex takes only one.
type confinement struct {
	Mode    string `json:"sandbox,omitempty"`
	Profile string `json:"permissions,omitempty"`
}

// confinement repeats the user's choice, or a resumed thread would keep its old
// one. Without a choice it is as wide as allowed, since nobody is there to let
// a command out of a sandbox.
func (s settings) confinement(required requirements) confinement {
	switch {
	// Of two choices, the stricter one stands.
	case s.SandboxMode != "" && (s.SandboxMode == "read-only" || s.Permissions == "" || s.Permissions == ":"+fullAccess):
		return confinement{Mode: s.SandboxMode}
	case s.Permissions != "":
		return confinement{Profile: s.Permissions}
	}
	for _, mode := range []string{fullAccess, workspaceWrite} {
		if required.AllowedSandboxModes == nil || slices.Contains(required.AllowedSandboxModes, mode) {
			return confinement{Mode: mode}
		}
	}
	return confinement{}
}
