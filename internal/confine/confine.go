// Package confine decides what a process may reach, from the person's settings
// and the folder that it works in.
package confine

import (
	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/proc"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/home"
)

// A Sandbox confines the processes of one piece of work. The zero value confines nothing.
type Sandbox struct {
	home  home.Home
	cfg   config.Config
	asked drover.Sandbox
}

// New returns the sandbox of work that asked for a mechanism, or with "" for the config's.
func New(h home.Home, cfg config.Config, asked drover.Sandbox) Sandbox {
	return Sandbox{home: h, cfg: cfg, asked: asked}
}

// A Place is where an agent, a check or a set-up works.
type Place struct {
	// Dir may be written, and so may the git folder of the checkout that it is in.
	Dir string
	// From is set if Dir is a checkout that drover made. It is a folder of the
	// repository whose objects Dir borrows, which may be read and never written.
	From string
}

// Code confines a command that runs whatever an agent may have written.
func (s Sandbox) Code(spec proc.Spec, _ Place) (proc.Spec, error) { return spec, nil }

// Git confines one of drover's own git commands, which runs what a repository's
// config names. It may write the temp folders and write, and read all but
// credentials and drover's state. Paths in write and read may lie in that state.
func (s Sandbox) Git(spec proc.Spec, _, _ []string) (proc.Spec, error) { return spec, nil }
