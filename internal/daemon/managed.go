package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/ops/manager"
	"github.com/drover-sh/drover/internal/sys/durable"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

// startFault is where a daemon that has no pipe to a command says why it failed.
func startFault(h home.Home) string { return filepath.Join(h.Dir, "start.error") }

// ServeManaged is [Serve] for a service manager, which starts it again after any error.
func ServeManaged(ctx context.Context, opts Options) error {
	env, err := manager.ReadEnv(opts.Home)
	for name, value := range env {
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err == nil {
		opts.Fleet.Database = env[config.DatabaseVariable]
		err = Serve(ctx, opts)
	}
	switch {
	case errors.Is(err, ErrAlreadyRunning):
		opts.Log.Warn("the service leaves the home to the daemon that has it")
		return nil
	case err != nil && ctx.Err() != nil:
		return nil // It was stopped while it started.
	case err != nil:
		_ = durable.WriteFile(startFault(opts.Home), []byte(err.Error())) // The log has it too.
	}
	return err
}

// bringUp starts a daemon in the one way that a home has: through its service, if
// there is one. The caller holds the start lock.
func bringUp(ctx context.Context, h home.Home) error {
	installed, managed := manager.Installed(h)
	if !managed {
		_, err := spawn(ctx, h, nil)
		return err
	}
	if _, err := os.Stat(installed.Program); err != nil {
		return fmt.Errorf("the service runs %s, which is gone; use `drover service install` again", installed.Program)
	}
	_ = os.Remove(startFault(h)) // There may be none.
	if err := installed.Start(ctx); err != nil {
		return fmt.Errorf("%s did not start the daemon (%w); mend that, or go without it after `drover service uninstall`", installed.Kind, err)
	}
	for deadline := time.Now().Add(startLimit); !answers(ctx, h); {
		if fault, err := os.ReadFile(startFault(h)); err == nil {
			return errors.New(string(fault))
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the daemon did not answer within %s; see `drover service status` and %s", startLimit, h.Log())
		}
		if err := sleep.For(ctx, pollEvery); err != nil {
			return err
		}
	}
	return nil
}

// stayDown calls off the restart that a manager owes a daemon which has crashed.
func stayDown(ctx context.Context, h home.Home) {
	if installed, managed := manager.Installed(h); managed {
		_ = installed.Stop(ctx) // A manager that is not there restarts nothing.
	}
}
