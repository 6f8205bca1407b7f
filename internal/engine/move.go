package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	// A handoff is made from so many of a session's latest messages and events.
	handoffMessages = 200
	handoffEvents   = 500
)

func (b *batch) freeFallbacks(agent string) (free []string) {
	for _, name := range b.cfg.Agents[agent].Fallback {
		fresh := session.State{Agent: name}
		if !b.table.holds[accountOf(b.cfg, fresh)].On(fresh.NextModel()).Blocks(b.at) {
			free = append(free, name)
		}
	}
	return free
}

// Fallbacks returns the agents that should take a session's waiting work over, the best first.
func (tx *Tx) Fallbacks(state session.State) []string {
	if world := tx.b.world(state); state.Stalls(world) {
		return world.Fallbacks
	}
	return nil
}

// Move sends a waiting message again, to another agent, with its sender's rights and its session's environment.
// After an error the transaction must fail.
func (tx *Tx) Move(old *session.Message, agent string) error {
	e := tx.b.Engine
	sub, err := tx.draft(fmt.Sprint("move ", old.ID, agent), func(ctx context.Context) (*submission, error) {
		request, how, err := e.requestAgain(ctx, old, agent, &drover.Caller{Env: e.envs.Get(old.Session)})
		if err == nil {
			err = e.addContent(ctx, &request, old)
		}
		if err != nil {
			return nil, err
		}
		sub, err := e.prepare(ctx, request, how)
		if err == nil { // What the sender was allowed once is not asked again.
			sub.token, sub.approves, sub.counted = old.Token, identity.Reach{All: true}, true
		}
		return sub, err
	})
	if err == nil {
		err = tx.change().send(sub)
	}
	if err == nil && !sub.admitted {
		return problem.New(drover.ProblemConflict, "%s", sub.sent.Reason)
	}
	return err
}

// planMove adds to a retry what it needs to take its session to another agent.
func (e *Engine) planMove(ctx context.Context, how *sending, state session.State, agent string, caller *drover.Caller) error {
	if how.moveTo, how.Role = agent, state.Role; state.Role.Review != "" {
		how.Origin = drover.OriginReview
	}
	if how.earlier.Open() {
		how.Schedule = how.earlier.Schedule
	}
	if err := e.checkNewAgent(state, agent, caller); err != nil {
		return err
	}
	e.keyFiles.read(e.config(), state.Agent)
	handoff, err := e.handoff(ctx, state, how.earlier)
	how.handoff = handoff.Text(e.masker(state.Name, e.callerEnv(caller)).Replace)
	return problem.Store(err)
}

// checkNewAgent refuses a move that would only trade one wait for a failure.
func (e *Engine) checkNewAgent(state session.State, agent string, caller *drover.Caller) error {
	cfg, dir := e.config(), state.Dir
	if _, err := cfg.Agent(agent); err != nil {
		return problem.Invalid(err)
	}
	if state.Worktree != nil {
		dir = state.Worktree.From // The worktree may not exist yet.
	}
	if !e.table.owns(state) {
		return nil // Only the host that runs it can tell.
	} else if state.Worktree != nil && state.Worktree.Repo != "" {
		dir = e.opts.Home.Dir // The clone may not exist yet either.
	}
	if _, cause := e.opts.Adapters.Plan(cfg, agent, dir, e.callerEnv(caller)); cause.Kind != "" {
		return problem.AgentCannot(agent, "take the work over", cause)
	}
	return nil
}

func (e *Engine) handoff(ctx context.Context, state session.State, moving *session.Message) (h session.Handoff, err error) {
	messages, err := e.opts.Store.LatestMessages(ctx, state.Name, handoffMessages)
	if err != nil {
		return h, err
	}
	own, begun := "", false
	if content, err := e.opts.Store.Content(ctx, moving.Root); err == nil {
		own = content.Prompt
	}
	for _, m := range messages {
		if m.DispatchState != drover.DispatchAccepted && m.DispatchState != drover.DispatchUnknown || m.Origin == drover.OriginContinue || m.Origin == drover.OriginVerify {
			continue
		}
		content, err := e.opts.Store.Content(ctx, m.Root)
		if begun = true; err != nil {
			return h, err
		} else if content.Prompt != own && !slices.Contains(h.Prompts, content.Prompt) {
			h.Prompts = append(h.Prompts, content.Prompt)
		}
	}
	if !begun {
		return h, nil
	}
	events, err := e.opts.Store.EventsBefore(ctx, state.Name, "", handoffEvents)
	var said strings.Builder
	for _, event := range events {
		if event.Type == drover.EventText {
			said.WriteString(event.Text)
		} else if !strings.HasSuffix(said.String(), "\n") && (event.Type == drover.EventHandover || event.Tool != nil) {
			said.WriteString("\n")
		}
	}
	if h.LastWords, h.Plan = said.String(), state.Plan; e.table.owns(state) {
		h.Base, h.Files = e.changedFiles(git.Hurry(ctx), state)
	}
	return h, err
}

// changedFiles includes uncommitted work. It passes over a failure, since the agent can also look for itself.
func (e *Engine) changedFiles(ctx context.Context, state session.State) (base string, lines []string) {
	repo, err := git.Open(ctx, state.Dir, e.environment(state.Name), e.sandbox(state.Sandbox))
	if err != nil {
		return "", nil
	}
	if base, _ = repo.Resolve(ctx, "HEAD"); state.Worktree != nil {
		base = state.Worktree.Base
	}
	now, err := repo.Snapshot(ctx)
	if err != nil {
		return "", nil
	}
	sizes, _ := repo.FileSizes(ctx, git.Span{From: base, To: now})
	for _, file := range sizes {
		lines = append(lines, fmt.Sprintf("%s +%d -%d", text.OneLine(file.Path), file.Insertions, file.Deletions))
	}
	return base, lines
}
