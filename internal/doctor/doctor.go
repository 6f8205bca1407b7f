// Package doctor looks for what would keep work from running, before any is sent.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/claude"
	"github.com/drover-sh/drover/internal/agent/proc"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/daemon"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/home"
	"github.com/drover-sh/drover/internal/rules/rejection"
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

// CheckAgents starts every installed agent in an empty folder, and ends it as
// soon as it is ready.
func CheckAgents(ctx context.Context, cfg config.Config, env []string) ([]Agent, error) {
	dir, err := os.MkdirTemp("", "drover-doctor-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a folder to start agents in (%w); check TMPDIR", err)
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(ctx, cfg.StartTimeout)
	defer cancel()

	chosen := engine.DefaultAgent(cfg, dir, env)
	names := cfg.AgentNames()
	agents := make([]Agent, len(names))
	var checks sync.WaitGroup
	for i, name := range names {
		configured, err := cfg.Agent(name)
		if err != nil {
			return nil, err
		}
		asked := !reflect.DeepEqual(configured, config.Default().Agents[name])
		agents[i] = Agent{Name: name, Kind: configured.Kind, Account: configured.Account, Default: name == chosen.Name, Warnings: []string{}}
		checks.Go(func() { agents[i].check(ctx, engine.AgentSpec(configured, dir, env), asked || agents[i].Default) })
	}
	checks.Wait()
	return agents, nil
}

func (a *Agent) check(ctx context.Context, spec proc.Spec, wanted bool) {
	path, err := spec.Resolve()
	if err != nil {
		if wanted || !errors.Is(err, proc.ErrNotFound) {
			a.fail(rejection.Cause(*agent.SpawnError(err)))
		}
		return
	}
	a.Path = drover.OptionalText(path)

	conn, cause := engine.StartAgent(ctx, daemon.Adapters(), a.Kind, agent.Launch{Process: spec, Log: slog.New(slog.DiscardHandler)})
	if conn == nil {
		a.fail(cause)
		return
	}
	conn.Close()
	for range conn.Events() {
		// The channel closes when the process is gone.
	}

	greeting := conn.Greeting()
	a.Version, a.Payer = drover.OptionalText(greeting.Version), drover.OptionalText(greeting.Payer)
	if greeting.SignedOut {
		a.fail(rejection.Cause{Kind: drover.RejectedNotSignedIn})
	}
	if a.Kind == config.KindClaude && greeting.Version != (claude.Adapter{}).Traits().TestedVersion {
		a.Warnings = append(a.Warnings, "drover was tested with version "+(claude.Adapter{}).Traits().TestedVersion+", and not with this one.")
	}
	if !greeting.Resumes {
		a.Warnings = append(a.Warnings, "It cannot resume a conversation, so it forgets all whenever its process ends.")
	}
}

func (a *Agent) fail(cause rejection.Cause) {
	a.Problem = drover.OptionalText(rejection.Sentence(cause))
}
