package daemon

import (
	"context"
	"sync"

	"github.com/drover-sh/drover/internal/audit/trail"
	"github.com/drover-sh/drover/internal/auth/keys"
	"github.com/drover-sh/drover/internal/auth/tokens"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/failover"
	"github.com/drover-sh/drover/internal/notify"
	"github.com/drover-sh/drover/internal/ops/awake"
	"github.com/drover-sh/drover/internal/ops/prune"
	"github.com/drover-sh/drover/internal/report"
	"github.com/drover-sh/drover/internal/review"
	"github.com/drover-sh/drover/internal/schedule"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/task"
	"github.com/drover-sh/drover/internal/task/issue"
	"github.com/drover-sh/drover/internal/ui/api"
	"github.com/drover-sh/drover/internal/ui/discord"
	"github.com/drover-sh/drover/internal/ui/handover"
	"github.com/drover-sh/drover/internal/ui/web"
	"github.com/drover-sh/drover/internal/undo"
)

// A service runs beside the engine for as long as the daemon does.
type service interface{ Run(ctx context.Context) }

// A warner is a service that can say what it should be doing and cannot.
type warner interface{ Warnings() []string }

// services are the engine with everything that is built on it.
type services struct {
	api.Options
	// all are those that run.
	all []service
}

// signers are the keys that sign tokens and audit receipts.
type signers struct{ token, audit *keys.Key }

func openServices(ctx context.Context, db *store.Store, opts engine.Options, signers signers) (*services, error) {
	eng, err := engine.New(ctx, opts)
	if err != nil {
		return nil, err
	}
	deps := engine.Deps{
		Engine: eng, Store: db, Checkpoints: opts.Checkpoints, Config: opts.Config, Home: opts.Home, Tracker: opts.Tracker, Env: opts.Env, Log: opts.Log,
	}
	s := &services{}
	s.Engine, s.Log, s.Warnings, s.Handovers = eng, opts.Log, s.warnings, handover.New(deps)
	s.Reviews, err = review.Open(ctx, deps)
	s.Tasks = task.New(deps, s.Reviews)
	// The notifier comes after the features whose events it tells of.
	s.Notifier = notify.New(deps)
	s.Issues = issue.New(deps, s.Reviews)
	s.Schedules = schedule.New(deps, s.Issues)
	s.Recaps = &report.Service{Deps: deps, Reviews: s.Reviews, Schedules: s.Schedules, Tasks: s.Tasks, Warnings: s.warnings}
	s.Undo = undo.New(deps)
	s.Tokens = &tokens.Service{Deps: deps, Key: signers.token}
	s.Trails = &trail.Service{Store: db, Signer: signers.audit, Now: eng.Now}
	page := &web.Service{Deps: deps, Tasks: s.Tasks, Reviews: s.Reviews, Schedules: s.Schedules, Recaps: s.Recaps, Undo: s.Undo, Tokens: s.Tokens}
	s.Page, s.Pruner = page, prune.New(deps, s.Tasks.CatchUp)
	s.all = []service{s.Pruner, page, s.Tasks, s.Issues, s.Undo, failover.New(deps), awake.New(deps)}
	// A private daemon shares the person's config, and must not answer for their own.
	if !opts.Unattended {
		s.all = append(s.all, s.Schedules, s.Notifier, s.Handovers, discord.New(deps))
	}
	return s, err
}

// start runs them all. The engine stops last, since the others use it.
func (s *services) start(ctx context.Context) (stop func()) {
	engineCtx, stopEngine := context.WithCancel(context.WithoutCancel(ctx))
	restCtx, stopRest := context.WithCancel(engineCtx)
	var engineDone, restDone sync.WaitGroup
	engineDone.Go(func() { s.Engine.Run(engineCtx) })
	for _, service := range s.all {
		restDone.Go(func() { service.Run(restCtx) })
	}
	return func() {
		stopRest()
		s.Reviews.Close()
		restDone.Wait()
		stopEngine()
		engineDone.Wait()
	}
}

func (s *services) warnings() (all []string) {
	all = s.Engine.Warnings()
	for _, service := range s.all {
		if w, ok := service.(warner); ok {
			all = append(all, w.Warnings()...)
		}
	}
	return all
}
