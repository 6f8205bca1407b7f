package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/ops/manager"
	"github.com/drover-sh/drover/internal/sys/home"
)

// serviceStatus is what the service commands print.
type serviceStatus struct {
	Installed bool         `json:"installed"`
	Manager   manager.Kind `json:"manager,omitempty"`
	Name      string       `json:"name,omitempty"`
	File      string       `json:"file,omitempty"`
	Program   string       `json:"program,omitempty"`
	Enabled   bool         `json:"enabled"`
	// Running is set if the daemon that answers is the service's.
	Running        bool          `json:"running"`
	SurvivesLogout bool          `json:"survivesLogout"`
	Daemon         drover.Daemon `json:"daemon"`
	Warnings       []string      `json:"warnings"`
}

func (s *serviceStatus) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

func (a *app) showService(ctx context.Context, client *drover.Client, h home.Home) error {
	info, err := describeDaemon(ctx, client, h)
	if err != nil {
		return err
	}
	status := serviceStatus{Daemon: info, Warnings: []string{}}
	if installed, found := manager.Installed(h); found {
		status.describe(ctx, installed)
		status.checkSecrets(h)
	} else if stray, found := findService(h); found {
		status.warn("%s is left from an earlier home here; use `drover service install` or `drover service uninstall`.", stray.File)
	}
	return a.print(status, func(out *stream) {
		switch {
		case !status.Installed:
			out.say("No service is installed.")
		case status.SurvivesLogout && status.Enabled:
			out.say("The service is in %s. It starts at boot, and goes on after you log out.", shortPath(status.File))
		default:
			out.say("The service is in %s.", shortPath(status.File))
		}
		out.say("The daemon is %s.", daemonWords(info))
		for _, sentence := range status.Warnings {
			out.line(out.paint(warning, clean(sentence)))
		}
	})
}

func (s *serviceStatus) describe(ctx context.Context, installed manager.Service) {
	s.Installed, s.Manager, s.Name, s.File, s.Program = true, installed.Kind, installed.Name, installed.File, installed.Program
	state, err := installed.State(ctx)
	s.Enabled, s.Running = state.Enabled, s.Daemon.Running && state.PID == s.Daemon.PID
	switch {
	case err != nil:
		s.warn("%s does not answer (%v), so no command can start the daemon; mend that, or use `drover service uninstall`.", s.Manager, err)
	case !s.Enabled:
		s.warn("The service is disabled, so it does not start by itself; use `drover service install` again.")
	case s.Daemon.Running && !s.Running:
		s.warn("This daemon is not the service's, so nothing restarts it; `drover daemon restart` hands its work over.")
	}
	if _, err := os.Stat(s.Program); err != nil {
		s.warn("The service runs %s, which is gone; use `drover service install` again.", s.Program)
	}
	if s.Manager == manager.Launchd {
		s.warn("launchd runs it only while you are logged in; a locked screen is fine.")
	} else if s.SurvivesLogout = manager.Lingers(ctx); !s.SurvivesLogout {
		s.warn("The daemon will stop when you log out, since lingering is off; turn it on with `%s`.", manager.LingerCommand())
	}
}

func (s *serviceStatus) checkSecrets(h home.Home) {
	env, err := manager.ReadEnv(h)
	if err != nil {
		s.warn("The service cannot start: %v.", err)
		return
	}
	cfg, _ := config.NewFile(h.Config).Load() // The daemon reports a bad file.
	if names := manager.Lacking(cfg, env); len(names) > 0 {
		s.warn("The service gets no secret from your shell; put %s in %s as NAME=value, mode 600, then use `drover daemon restart`.",
			strings.Join(names, ", "), h.ServiceEnv())
	}
}
