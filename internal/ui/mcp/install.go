package mcp

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/known"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/sys/text"
)

const commandLimit = time.Minute

// A Registry is the list of an agent's MCP servers, which only the agent's own command changes.
type Registry struct {
	plan  launch.Plan
	known known.Agent
}

// RegistryOf fails for an agent that cannot both add and remove a server.
func RegistryOf(plan launch.Plan) (Registry, error) {
	for _, k := range known.Agents {
		if k.Name == cmp.Or(string(plan.Agent.Preset), string(plan.Agent.Kind)) && k.AddServer != "" {
			return Registry{plan, k}, nil
		}
	}
	return Registry{}, fmt.Errorf("drover cannot change the MCP servers of %s; in its settings, add or remove a local server that runs `drover mcp`", plan.Agent.Name)
}

// Add registers a program as the server, in place of an earlier one. Some agents give a server few of their
// variables, so those that say where the daemon and the logins are go into the entry. None is a secret.
func (r Registry) Add(ctx context.Context, program string, getenv func(string) string) error {
	var env []string
	for _, name := range append(known.DirVariables(), "DROVER_HOME", "DROVER_URL", "XDG_STATE_HOME", "XDG_CONFIG_HOME") {
		if value := getenv(name); value != "" {
			env = append(env, "--env", name+"="+value)
		}
	}
	_ = r.Remove(ctx) // There may be none.
	return r.run(ctx, r.known.AddServer, map[string][]string{"ENV": env, "COMMAND": {program, "mcp"}})
}

// Remove takes the server out.
func (r Registry) Remove(ctx context.Context) error {
	return r.run(ctx, r.known.RemoveServer, map[string][]string{})
}

func (r Registry) run(ctx context.Context, pattern string, parts map[string][]string) error {
	process := r.plan.Process
	args := slices.DeleteFunc(slices.Clone(process.Command[1:]), func(arg string) bool { return slices.Contains(strings.Fields(r.known.Command)[1:], arg) })
	parts["NAME"] = []string{agent.ServerName}
	for word := range strings.FieldsSeq(pattern) {
		if part, stands := parts[word]; stands {
			args = append(args, part...)
		} else {
			args = append(args, word)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, r.plan.Path, args...)
	cmd.Dir, cmd.Env = process.Dir, process.Env
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s did not change its MCP servers (%s); see `%s mcp list`", r.plan.Agent.Name, cmp.Or(text.Line(string(output), 300), err.Error()), process.Command[0])
	}
	return nil
}
