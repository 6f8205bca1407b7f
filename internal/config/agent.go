package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/agent/known"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// Kind is the protocol that an agent speaks.
type Kind string

// KindACP is the Agent Client Protocol. Every other kind is named after a built-in agent.
const KindACP Kind = "acp"

// Preset names an ACP agent whose particular ways drover knows.
type Preset string

// An Agent is a CLI that drover can drive.
type Agent struct {
	Name string
	Kind Kind
	// Preset is empty unless Kind is [KindACP].
	Preset Preset
	// AuthMethod is the login of an ACP agent that offers several.
	AuthMethod string
	// Command is the program and its first arguments. It is never empty.
	Command []string
	// Env is added to the agent's environment. Its values may be secrets.
	Env map[string]string
	// Write has the files and folders of its own state, beyond those that drover knows.
	Write []string
	// Account is the same for agents that share usage limits.
	Account string
	// Fallback has the agents that may take its work over, in order of preference.
	Fallback []string
	// Prices give a cost to an agent that reports only tokens.
	Prices budget.Prices
}

// builtIns are in order of preference.
func builtIns() map[string]Agent {
	agents := map[string]Agent{}
	for _, k := range known.Agents {
		agent := Agent{Name: k.Name, Kind: Kind(k.Name), Command: strings.Fields(k.Command), Account: k.Name}
		if k.ACP {
			agent.Kind, agent.Preset = KindACP, Preset(k.Name)
		}
		agents[k.Name] = agent
	}
	return agents
}

func builtInNames() []string { return known.All(func(a known.Agent) string { return a.Name }) }

// namesOf lists the built-in agents that speak ACP, or those that do not.
func namesOf[T ~string](acp bool) (names []T) {
	for _, k := range known.Agents {
		if k.ACP == acp {
			names = append(names, T(k.Name))
		}
	}
	return names
}

func (a *Agent) keys() table {
	return table{
		"kind":        oneOf(&a.Kind, append(namesOf[Kind](false), KindACP)...),
		"preset":      oneOf(&a.Preset, namesOf[Preset](true)...),
		"command":     command(&a.Command),
		"env":         environment(&a.Env),
		"write":       listOf(&a.Write, absolutePath),
		"account":     word(&a.Account),
		"fallback":    listOf(&a.Fallback, word),
		"auth_method": secretText(&a.AuthMethod, "the id of one of the agent's logins"),
		"prices":      group{(*prices)(&a.Prices)},
	}
}

func (a *Agent) settle(e entry) error {
	a.Name = e.key()
	a.Account = cmp.Or(a.Account, a.Name)
	if preset, set := e.child("preset"); set {
		if a.Kind = cmp.Or(a.Kind, KindACP); a.Kind != KindACP {
			return preset.errorf(`%s is only for kind = "acp"; remove it`, preset)
		}
	} else if a.Kind != KindACP {
		a.Preset = ""
	}
	if method, set := e.child("auth_method"); set && (a.Kind != KindACP || a.Preset != "") {
		return method.errorf(`%s is only for kind = "acp" without a preset; remove it`, method)
	}
	switch {
	case a.Kind == "":
		return e.errorf(`[%s] is not built in, so it needs kind = "%s" or "acp"%s`, e,
			strings.Join(namesOf[string](false), `", "`), DidYouMean(a.Name, builtInNames()))
	case a.Command != nil:
	case a.Preset != "":
		a.Command = builtIns()[string(a.Preset)].Command
	case a.Kind == KindACP:
		return e.errorf(`[%s] is of kind "acp", so it needs a command, such as command = ["my-agent", "--acp"]`, e)
	default:
		a.Command = builtIns()[string(a.Kind)].Command
	}
	return nil
}

// checkFallbacks runs once all agents are known.
func (c *Config) checkFallbacks(agents entry) error {
	for _, agent := range agents.children() {
		for _, name := range c.Agents[agent.key()].Fallback {
			if _, err := c.Agent(name); err != nil {
				return agent.blame("fallback", err)
			} else if name == agent.key() {
				return agent.blame("fallback", errors.New("an agent cannot stand in for itself; name another"))
			}
		}
	}
	return nil
}

// Agent returns a copy of the agent with this name, which the caller may change.
func (c Config) Agent(name string) (Agent, error) {
	agent, ok := c.Agents[name]
	if !ok {
		names := c.AgentNames()
		return Agent{}, fmt.Errorf("unknown agent %s (known: %s)%s", quote(name), strings.Join(names, ", "), DidYouMean(name, names))
	}
	return agent.clone(), nil
}

// PickAgent returns the agent for a message that names none: default_agent,
// else the first installed built-in, else the first other agent, else claude.
func (c Config) PickAgent(installed func(Agent) bool) Agent {
	if c.DefaultAgent != "" {
		return c.Agents[c.DefaultAgent].clone()
	}
	builtIn := builtInNames()
	for _, name := range c.AgentNames() {
		if agent := c.Agents[name].clone(); !slices.Contains(builtIn, name) || installed(agent) {
			return agent
		}
	}
	return c.Agents[builtIn[0]].clone()
}

// AgentNames lists the built-in agents in order of preference, then the rest
// by name.
func (c Config) AgentNames() []string {
	names := builtInNames()
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// AccountNames lists the accounts that agents use.
func (c Config) AccountNames() []string {
	var names []string
	for _, agent := range c.Agents {
		names = append(names, agent.Account)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (a Agent) clone() Agent {
	a.Command, a.Env = slices.Clone(a.Command), maps.Clone(a.Env)
	return a
}
