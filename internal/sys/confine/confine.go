// Package confine decides what a process may reach, from the person's settings
// and the folder that it works in.
package confine

import (
	"cmp"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/sandbox"
)

// A Sandbox confines the processes of one piece of work. The zero value confines nothing.
type Sandbox struct {
	home home.Home
	cfg  config.Config
	kind drover.Sandbox
	// choose finds the mechanism of a kind.
	choose func(drover.Sandbox) (sandbox.Mechanism, error)
}

// New returns the sandbox of work that asked for a mechanism, or with "" for the config's.
func New(h home.Home, cfg config.Config, asked drover.Sandbox) Sandbox {
	return Sandbox{home: h, cfg: cfg, kind: cmp.Or(asked, cfg.Sandbox.Mechanism, drover.SandboxAuto), choose: sandbox.Choose}
}

// Untried returns the sandbox with the likeliest mechanism, for a caller who starts only one command, and can
// try again with the sandbox itself.
func (s Sandbox) Untried() Sandbox {
	s.choose = sandbox.Guess
	return s
}

// Home is drover's state. What is kept there, confined code cannot forge.
func (s Sandbox) Home() home.Home { return s.home }

// Config has the person's settings.
func (s Sandbox) Config() config.Config { return s.cfg }

// A Place is where an agent, a check or a set-up works.
type Place struct {
	// Dir may be written, and so may the git folder of the checkout that it is in. It may be empty.
	Dir string
	// From is set if Dir is a checkout that drover made. It is a folder of the
	// repository whose objects Dir borrows, which may be read and never written.
	From string
}

// Mechanism returns what would be in force, or says why nothing can be.
func (s Sandbox) Mechanism() (sandbox.Mechanism, error) {
	if s.choose == nil {
		return sandbox.Mechanism{Kind: drover.SandboxNone}, nil
	}
	m, err := s.choose(s.kind)
	switch {
	case err != nil:
		return m, fmt.Errorf("no sandbox works here (%w); to run agents with all your rights, "+
			`use --sandbox none, or set mechanism = "none" under [sandbox] in %s`, err, s.home.Config)
	case !s.cfg.Sandbox.Network.Open() && !m.LimitsHosts():
		return m, fmt.Errorf("the sandbox %s cannot hold agents to the hosts in sandbox.network; "+
			`use a machine that allows namespaces, or set network = ["*"] in %s`, m.Kind, s.home.Config)
	}
	return m, nil
}

// Code confines a command that runs whatever an agent may have written.
func (s Sandbox) Code(spec proc.Spec, place Place) (Confined, error) {
	return s.Agent(spec, place, agent.Footprint{}, config.Agent{})
}

// Agent confines an agent. It makes the folders and the blank settings that the sandbox needs.
func (s Sandbox) Agent(spec proc.Spec, place Place, footprint agent.Footprint, configured config.Agent) (Confined, error) {
	c, err := s.Describe(spec, place, footprint, configured)
	if err == nil {
		err = c.furnish()
	}
	return c, err
}

// Describe is [Sandbox.Agent] for those who only want to know. It changes nothing on disk.
func (s Sandbox) Describe(spec proc.Spec, place Place, footprint agent.Footprint, configured config.Agent) (Confined, error) {
	m, err := s.Mechanism()
	if err != nil || m.Kind == drover.SandboxNone {
		return Confined{Spec: spec}, err
	}
	d := s.newDraft(spec, m)
	if err := d.openPlace(place); err != nil {
		return Confined{Spec: spec}, err
	}
	d.openAgent(footprint, configured)
	d.openCaches()
	d.limitNetwork()
	d.quietGit()
	return d.finish()
}

// Git confines one of drover's own git commands, which runs what a repository's
// config names. It may write the temp folders and write, and read all but
// credentials and drover's state. Paths in write and read may lie in that state.
func (s Sandbox) Git(spec proc.Spec, write, read []string) (proc.Spec, error) {
	m, err := s.Mechanism()
	if err != nil || m.Kind == drover.SandboxNone {
		return spec, err
	}
	d := s.newDraft(spec, m)
	d.profile.Write = append(d.profile.Write, resolveAll(write)...)
	for _, path := range resolveAll(read) {
		d.borrow(path)
	}
	d.limitNetwork()
	c, err := d.finish()
	if err == nil {
		err = c.furnish()
	}
	return c.Spec, err
}
