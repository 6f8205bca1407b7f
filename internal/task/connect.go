package task

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/forges"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// A connection is a task's way to the repository on its forge.
type connection struct {
	server forge.Repository
	// repo is the person's, and offers the token to that forge.
	repo *git.Repo
	// hide masks all the secrets that drover knows of.
	hide func(string) string
}

// connections keeps each task's connection, since finding a token may run a program. Tasks
// with the same token share a client, and with it what that has read.
type connections struct {
	mu      sync.Mutex
	byTask  map[string]*connection
	servers map[login]forge.Repository
}

type login struct {
	place forge.Place
	token string
}

// forget has a task's next connection start afresh, with the token that is current then.
func (c *connections) forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if delete(c.byTask, name); len(c.byTask) == 0 {
		c.servers = nil
	}
}

// forgeEnv is the environment in which a task's forge and token are looked for. It must reach no agent.
func (s *Service) forgeEnv(name string) []string {
	if kept, _ := s.envs.Read(name); kept != nil {
		return kept
	}
	return s.Env
}

func (s *Service) openRepo(ctx context.Context, task taskrules.State) (*git.Repo, error) {
	env, sandbox := s.tools(session.State{Name: task.Name})
	return git.Open(ctx, task.Repo, env, sandbox)
}

// locate finds the forge of a task's repository.
func (s *Service) locate(ctx context.Context, repo *git.Repo, env []string) (place forge.Place, remote string, err error) {
	routes, err := repo.Routes(ctx)
	if err != nil {
		return place, "", err
	}
	return forges.Locate(ctx, routes, s.Settings(), env)
}

func (s *Service) connect(ctx context.Context, task taskrules.State) (*connection, error) {
	c, place := &s.connections, task.Proposal.Place
	c.mu.Lock()
	known := c.byTask[task.Name]
	c.mu.Unlock()
	if known != nil {
		return known, nil
	}
	cfg, env := s.Settings(), s.forgeEnv(task.Name)
	server, err := forges.Open(ctx, place, cfg, env, forge.Options{FirstDelay: cmp.Or(cfg.Continue.FirstDelay/5, time.Second)})
	if err != nil {
		return nil, err
	}
	repo, err := s.openRepo(ctx, task)
	if err != nil {
		return nil, err
	}
	masker := text.Masker(append(s.Secrets(env), "FORGE_TOKEN="+server.Token()))
	rule := repo.HoldBack()

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.servers == nil {
		c.byTask, c.servers = map[string]*connection{}, map[login]forge.Repository{}
	}
	key := login{place, server.Token()}
	c.servers[key] = cmp.Or(c.servers[key], server)
	c.byTask[task.Name] = &connection{
		server: c.servers[key], repo: repo.WithToken(place.Site(), server.Token()),
		hide: func(s string) string { return rule.Mask(masker.Replace(s)) },
	}
	return c.byTask[task.Name], nil
}

// launch keeps the forges' tokens from an agent whose work drover may take to a forge, whatever its sandbox lets through.
// It also gives an agent that may delegate its tools.
func (s *Service) launch(state session.State, launch *agent.Launch) {
	if front := state.Front(); state.Parent != "" || front != nil && (front.SentWith().Land.ByPull() || front.SentWith().Issue != 0 || front.Origin == drover.OriginLanding) {
		launch.Process.Env = forges.WithoutTokens(launch.Process.Env)
	}
	if state.Delegation.Limit > 0 {
		launch.Server = s.serverFor(state.Name)
	}
}
