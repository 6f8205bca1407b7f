package launch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// ArchiveFolder is where the agent keeps its conversations, or "" if drover
// cannot read them.
func (p Plan) ArchiveFolder() string {
	if archivist, ok := p.Adapter.(agent.Archivist); ok {
		return archivist.ArchiveFolder(p.Process)
	}
	return ""
}

// Archive opens a [Plan.ArchiveFolder] of a kind of agent. It is nil if there is none.
func (adapters Adapters) Archive(kind config.Kind, folder string) agent.Archive {
	if archivist, ok := adapters(config.Agent{Kind: kind}).(agent.Archivist); ok && folder != "" {
		return archivist.Archive(folder)
	}
	return nil
}

// Interface plans the agent's own interface on a session's conversation. The
// session's login folder outranks the one that env names, but not the config's.
func (adapters Adapters) Interface(cfg config.Config, visit drover.Visit, env []string) (Plan, error) {
	session := visit.Session
	variable := adapters(cfg.Agents[session.Agent]).Traits().Login.DirVariable
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == variable || name == "DROVER_SESSION"
	})
	if variable != "" && visit.LoginDir != "" {
		env = append(env, variable+"="+visit.LoginDir)
	}
	plan, cause := adapters.Plan(cfg, session.Agent, session.Dir, env)
	if cause.Kind == "" && session.Conversation != "" && plan.LoginDir() != visit.LoginDir {
		cause = rejection.Cause{Kind: drover.RejectedHistoryInOtherAccount, Detail: "it is in " + cmp.Or(visit.LoginDir, "the agent's default folder")}
	}
	if cause.Kind != "" {
		return plan, errors.New(rejection.Diagnosis(cause))
	}
	var err error
	plan.Process, err = openIn(plan.Adapter, plan.Process, session)
	return plan, err
}

// CheckInterface says why no environment would give a session an interface.
func (adapters Adapters) CheckInterface(cfg config.Config, session drover.Session) error {
	configured, err := cfg.Agent(session.Agent)
	if err == nil {
		_, err = openIn(adapters(configured), proc.Spec{Command: configured.Command}, session)
	}
	return err
}

func openIn(adapter agent.Adapter, process proc.Spec, session drover.Session) (proc.Spec, error) {
	if interactive, ok := adapter.(agent.Interactive); ok {
		if process, known := interactive.Interface(process, string(session.Conversation), string(session.Model)); known {
			return process, nil
		}
	}
	return process, fmt.Errorf("agent %s has no interface that drover knows how to open; "+
		"watch with `drover log %s -f`, and steer with `drover run -s %[2]s`", session.Agent, session.Name)
}
