package cli

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/daemon"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/sandbox"
)

//go:embed demo.script
var demoScript []byte

const demoConfig = `keep_awake = false
sandbox.mechanism = %[2]q
continue = { first_delay = "1s", reset_margin = "0s" }
policies.careful.rules = [{ action = "ask", command = "psql" }]
[agents.scripted]
kind = "acp"
%[1]s
[agents.spare]
kind = "acp"
%[1]s`

func (a *app) demoCommand() *cobra.Command {
	var showPage bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See drover at work, with a scripted agent",
		Long: `Run the real daemon in a temporary home, against a built-in agent that follows a
script. It needs no account and no network, and leaves nothing behind.`,
		Example: "  drover demo\n  drover demo --ui",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			dir, err := os.MkdirTemp("", "drover-demo-")
			if err != nil {
				return fmt.Errorf("cannot make the demo's folder (%w); check TMPDIR", err)
			}
			defer os.RemoveAll(dir)
			h, err := furnishDemo(filepath.Join(dir, "home"))
			if err == nil {
				project := filepath.Join(dir, "shop")
				err = withOwnDaemon(ctx, h, project, func(client *drover.Client) error { return a.playDemo(ctx, client, project, showPage) })
			}
			if ctx.Err() != nil && err != nil {
				return exitWith(exitStopped)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&showPage, "ui", false, "then open the web page on it, until Ctrl-C")
	return cmd
}

func furnishDemo(dir string) (home.Home, error) {
	h, err := home.At(dir)
	if err != nil {
		return h, err
	}
	self, err := os.Executable()
	if err != nil {
		return h, err
	}
	script := filepath.Join(h.Dir, "demo.script")
	command, err := toml.Marshal(map[string][]string{"command": {self, "scripted-agent", "--script", script}})
	// The script is drover's own, so it may run where no sandbox does.
	mechanism := drover.SandboxAuto
	if _, err := sandbox.Choose(mechanism); err != nil {
		mechanism = drover.SandboxNone
	}
	config := fmt.Appendf(nil, demoConfig, command, mechanism)
	return h, errors.Join(err, h.Create(), os.WriteFile(script, demoScript, 0o600), os.WriteFile(h.Config, config, 0o600))
}

// withOwnDaemon serves a home from this process, so that nothing can outlive it.
func withOwnDaemon(ctx context.Context, h home.Home, project string, use func(*drover.Client) error) error {
	if err := os.MkdirAll(project, 0o700); err != nil {
		return err
	}
	client, err := drover.NewClient(drover.Options{Home: h.Dir, Caller: &drover.Caller{Dir: project}})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ready, served := make(chan struct{}), make(chan error, 1)
	go func() {
		served <- daemon.Serve(ctx, daemon.Options{Home: h, Log: slog.New(slog.DiscardHandler), Ready: func(drover.Daemon) { close(ready) }})
	}()
	select {
	case err := <-served:
		return err
	case <-ready:
	}
	err = use(client)
	client.Close()
	stop()
	return errors.Join(err, <-served)
}
