// Package doctor looks for what would keep work from running, before any is sent.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/home"
)

// An Agent is what a check found out about one configured agent.
type Agent struct {
	Name    string      `json:"name"`
	Kind    config.Kind `json:"kind"`
	Account string      `json:"account"`
	Default bool        `json:"default"`
	// Path is null if the agent is not installed.
	Path    drover.OptionalText `json:"path"`
	Version drover.OptionalText `json:"version"`
	Payer   drover.OptionalText `json:"payer"`
	Traits  agent.Traits        `json:"traits"`
	// Problem is set if a message to this agent could not run. It is no problem
	// to lack a built-in agent that nothing asks for.
	Problem  drover.OptionalText `json:"problem"`
	Warnings []string            `json:"warnings"`
}

// CheckHome makes sure that the store's disk takes a durable write.
func CheckHome(h home.Home) error {
	if err := h.Create(); err != nil {
		return err
	}
	file, err := os.CreateTemp(h.Dir, "doctor-")
	if err == nil {
		_, err = file.Write(make([]byte, 64<<10))
		err = cmp.Or(err, file.Sync(), file.Close(), os.Remove(file.Name()))
	}
	if err != nil {
		return fmt.Errorf("cannot write there (%w); free some space, or set DROVER_HOME to another folder", err)
	}
	return nil
}

// A Sandbox is the mechanism that would confine agents.
type Sandbox struct {
	// Mechanism is null if none works, and Problem then says why.
	Mechanism drover.OptionalText `json:"mechanism"`
	Problem   drover.OptionalText `json:"problem"`
	// Gaps are what it still lets an agent do.
	Gaps []string `json:"gaps"`
}

// CheckSandbox confines a process for real.
func CheckSandbox(box confine.Sandbox) Sandbox {
	m, err := box.Mechanism()
	if err != nil {
		return Sandbox{Problem: drover.OptionalText(err.Error()), Gaps: []string{}}
	}
	return Sandbox{Mechanism: drover.OptionalText(m.Kind), Gaps: m.Gaps()}
}

// CheckAgents starts every installed agent in dir, and ends it as soon as it is
// ready. Where no sandbox works, it starts none.
func CheckAgents(ctx context.Context, cfg config.Config, box confine.Sandbox, dir string, env []string) []Agent {
	// People run doctor in their home too, which no sandbox opens.
	place := confine.Place{Dir: dir}
	if box.CheckFolder(dir, env) != nil {
		place = confine.Place{}
	}
	_, unconfined := box.Mechanism()
	ctx, cancel := context.WithTimeout(ctx, cfg.StartTimeout)
	defer cancel()

	chosen, names := launch.DefaultAgent(cfg, dir, env), cfg.AgentNames()
	agents := make([]Agent, len(names))
	var checks sync.WaitGroup
	for i, name := range names {
		configured := cfg.Agents[name]
		plan, cause := launch.Adapters(launch.RealAdapter).Plan(cfg, name, dir, env)
		agents[i] = Agent{
			Name: name, Kind: configured.Kind, Account: configured.Account, Default: name == chosen,
			Path: drover.OptionalText(plan.Path), Traits: plan.Adapter.Traits(), Warnings: []string{},
		}
		wanted := name == chosen || !reflect.DeepEqual(configured, config.Default().Agents[name])
		switch {
		case cause.Kind == "" && unconfined != nil:
			agents[i].Warnings = append(agents[i].Warnings, "It was not started, for want of a sandbox.")
		case cause.Kind == "":
			checks.Go(func() { agents[i].meet(ctx, plan, box, place) })
		case cause.Kind != drover.RejectedCLIMissing || wanted:
			agents[i].fail(cause)
		}
	}
	checks.Wait()
	return agents
}

func (a *Agent) meet(ctx context.Context, plan launch.Plan, box confine.Sandbox, place confine.Place) {
	confined, cause := plan.Confine(box, place)
	if cause.Kind != "" {
		a.fail(cause)
		return
	}
	conn, cause := plan.Start(ctx, agent.Launch{Log: slog.New(slog.DiscardHandler)})
	if conn == nil {
		cause.Detail = cmp.Or(confined.StartHint(cause.Detail), cause.Detail)
		a.fail(cause)
		return
	}
	launch.Dismiss(conn)

	greeting := conn.Greeting()
	a.Version, a.Payer = drover.OptionalText(greeting.Version), drover.OptionalText(plan.Payer(greeting.Payer))
	if greeting.SignedOut {
		a.fail(rejection.Cause{Kind: drover.RejectedNotSignedIn})
	}
	switch tested := a.Traits.TestedVersion; {
	case tested == "":
		a.Warnings = append(a.Warnings, "drover was never tested with this agent, only with its protocol.")
	case tested != greeting.Version:
		a.Warnings = append(a.Warnings, "drover was tested with version "+tested+", and never with this one.")
	}
	if !greeting.Resumes {
		a.Warnings = append(a.Warnings, "It cannot resume a conversation, so it forgets all whenever its process ends.")
	}
}

func (a *Agent) fail(cause rejection.Cause) {
	a.Problem = drover.OptionalText(rejection.Diagnosis(cause))
}
