package codex

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
)

type hookEvent string

const (
	beforeTool  hookEvent = "PreToolUse"
	afterTool   hookEvent = "PostToolUse"
	beforeModel hookEvent = "PreModelRequest"
	afterModel  hookEvent = "PostModelRequest"
)

func hookEvents() []hookEvent { return []hookEvent{beforeTool, afterTool, beforeModel, afterModel} }

const (
	// hookTimeout is a year in seconds, since a hook may wait for a person.
	hookTimeout = 365 * 24 * 60 * 60
	// fromFlags is the source of the hooks that a command line gives.
	fromFlags = "sessionFlags"
)

// A hookCommand is the program and arguments of drover's hooks.
type hookCommand []string

func (h hookCommand) script() string {
	words := []string{"exec"}
	for _, word := range h {
		words = append(words, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
	}
	return strings.Join(words, " ")
}

// flags add drover's hooks to the user's. A thread's config could hold them too,
// but only Codex can compute the hashes that make them trusted.
func (h hookCommand) flags() (flags []string) {
	script, _ := json.Marshal(h.script()) // TOML reads a JSON string.
	for _, event := range hookEvents() {
		onFailure := "continue"
		if event == beforeTool {
			onFailure = "block"
		}
		handler := fmt.Sprintf(`{type="command",command=%s,timeout=%d,onFailure=%q}`, script, hookTimeout, onFailure)
		flags = append(flags, "-c", fmt.Sprintf("hooks.%s=[{hooks=[%s]}]", event, handler))
	}
	return flags
}

type hookState struct {
	Enabled bool   `json:"enabled"`
	Hash    string `json:"trusted_hash"`
}

type hookList struct {
	Data []struct {
		Hooks []struct{ Key, Command, CurrentHash string }
	}
}

// enableHooks adds drover's hooks to a thread's options, if they can run. It fails
// if drover's own sandbox may be what keeps them from it, since nobody chose to lose the gate.
func (c client) enableHooks(command hookCommand, options threadOptions, sandboxed bool) (hooked bool, _ error) {
	states, err := c.trustHooks(command)
	if err == nil {
		// Codex runs hooks outside its own sandbox. From a container they would not reach drover, and would block every call.
		if err = c.execute(command, noSandbox); err != nil && sandboxed {
			return false, agent.Refuse(drover.RejectedStartFailed, "Codex cannot reach drover's gate from inside the sandbox: "+err.Error())
		}
	}
	if err != nil {
		c.log.Warn("Codex cannot run drover's hooks", "error", err)
		return false, nil
	}
	// The feature is on already. A later edit of config.toml must not turn it off.
	options.Config["hooks.state"], options.Config["features.hooks"] = states, true
	return true, nil
}

// trustHooks returns the states that make a thread run drover's hooks. The
// user's own keep the trust that they have.
func (c client) trustHooks(command hookCommand) (map[string]hookState, error) {
	listed, err := await[hookList](c, "hooks/list", struct{}{})
	if err != nil {
		return nil, err
	}
	states := map[string]hookState{}
	for _, folder := range listed.Data {
		for _, hook := range folder.Hooks {
			if hook.Command == command.script() {
				states[hook.Key] = hookState{Enabled: true, Hash: hook.CurrentHash}
			}
		}
	}
	if len(states) != len(hookEvents()) {
		return nil, errors.New("it does not list them, as when hooks are turned off")
	}
	return states, nil
}

// execute has Codex run a command in a type of sandbox, or with "" in that of its settings.
func (c client) execute(command []string, sandbox string) error {
	var probe struct {
		Command []string `json:"command"`
		Sandbox struct {
			Type string `json:"type"`
		} `json:"sandboxPolicy,omitzero"`
	}
	probe.Command, probe.Sandbox.Type = command, sandbox
	result, err := await[struct {
		ExitCode int
		Stderr   string
	}](c, "command/exec", probe)
	if err == nil && result.ExitCode != 0 {
		return fmt.Errorf("it exits with %d: %s", result.ExitCode, result.Stderr)
	}
	return err
}

// ungated returns a sentence on the calls that will miss the gate, if any will.
func ungated(hooked, confined bool) string {
	switch {
	case !hooked && confined:
		return "Codex cannot run drover's hooks, so the calls inside your sandbox do not pass the gate."
	case !hooked:
		return "Codex cannot run drover's hooks, so only the calls that it asks about pass the gate."
	default:
		return ""
	}
}
