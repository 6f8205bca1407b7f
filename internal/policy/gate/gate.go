// Package gate gives tool policy what it needs to know of the machine.
package gate

import (
	"fmt"
	"path/filepath"

	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/sys/home"
)

// A Gate judges the calls of one agent process. It is safe for concurrent use.
type Gate struct {
	site  *policy.Site
	world policy.World
}

// New returns the gate of an agent that works in dir, which is absolute, with
// the environment env. keyFiles are closed to it as drover's own state is.
func New(h home.Home, dir string, env []string, keyFiles ...string) *Gate {
	var closed []string
	for _, place := range append([]string{h.Dir, h.Config, h.ServiceEnv(), filepath.Dir(h.Socket())}, keyFiles...) {
		if filepath.IsAbs(place) {
			closed = append(closed, place)
		}
	}
	site := policy.NewSite(dir, closed, env, home.Resolve)
	return &Gate{site, &disk{near: home.Resolve(dir), gitConfigs: userGitConfigs(env)}}
}

// OpenWorktree opens the whole of the worktree that the agent's folder is in,
// though that lies in drover's state. It must come before the first call.
func (g *Gate) OpenWorktree(root string) { g.site.Open(home.Resolve(root)) }

// Allow adds the paths that the person has opened in the sandbox. It must come before the first call.
func (g *Gate) Allow(write, read []string) {
	both := func(paths []string) (spellings []string) {
		for _, path := range paths {
			spellings = append(spellings, filepath.Clean(path), home.Resolve(path))
		}
		return spellings
	}
	g.site.Allow(both(write), both(read))
}

// Decide judges a call by the files as they are now. Whatever goes wrong, it
// returns a denial that is marked Unsure.
func (g *Gate) Decide(p policy.Policy, call tool.Call) (verdict policy.Verdict) {
	defer func() {
		if fault := recover(); fault != nil {
			verdict = p.Unsure(fmt.Sprintf("it met a fault of its own (%v)", fault))
		}
	}()
	return p.Decide(call, g.site, g.world)
}
