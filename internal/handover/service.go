// Package handover passes conversations between a person and drover.
package handover

import (
	"context"
	"log/slog"

	"github.com/drover-sh/drover/internal/agent/proc"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/home"
	"github.com/drover-sh/drover/internal/store"
)

// Options are what the service works with.
type Options struct {
	Engine *engine.Engine
	Store  *store.Store
	Config *config.File
	Home   home.Home
	Herd   *proc.Herd
	Env    []string
	Log    *slog.Logger
}

// A Service is the daemon's part.
type Service struct{ Options }

// New returns a service that does nothing before [Service.Run].
func New(opts Options) *Service { return &Service{opts} }

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) { <-ctx.Done() }

// Warnings say what the service should be doing and cannot.
func (s *Service) Warnings() []string { return nil }
