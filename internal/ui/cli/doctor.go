package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/ops/doctor"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/version"
)

type doctorReport struct {
	OK          bool                `json:"ok"`
	Version     string              `json:"version"`
	Home        string              `json:"home"`
	HomeError   drover.OptionalText `json:"homeError"`
	Config      string              `json:"config"`
	ConfigError drover.OptionalText `json:"configError"`
	Daemon      drover.Daemon       `json:"daemon"`
	// Fleet is left out on one machine.
	Fleet *doctor.Fleet `json:"fleet,omitempty"`
	// Repo is left out outside a git repository.
	Repo    *doctor.Repo   `json:"repo,omitempty"`
	Sandbox doctor.Sandbox `json:"sandbox"`
	Agents  []doctor.Agent `json:"agents"`
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the configuration, the store, the sandbox and each agent",
		Long: `Check the configuration and the store's disk or a fleet's database, and start each
installed agent in this folder for a moment, to learn its version and who pays. It
also says what drover can prove about each. No model is called, and the daemon is
not started. In a git repository, it checks that repository's .drover.toml too.

Exits 0 if the default agent is ready, 2 if the configuration is bad, else 1.`,
		Example: "  drover doctor",
		Args:    cobra.NoArgs,
		RunE: withPassiveClient(func(ctx context.Context, client *drover.Client, h home.Home) error {
			report, err := examine(ctx, client, h)
			switch err = a.printResult(report, err, func(out *stream) { printDoctor(out, report) }); {
			case err != nil || report.OK:
				return err
			case report.ConfigError != "", report.Repo != nil && report.Repo.Error != "":
				return exitWith(exitUsage)
			}
			return exitWith(exitFailed)
		}),
	}
}

func examine(ctx context.Context, client *drover.Client, h home.Home) (doctorReport, error) {
	report := doctorReport{Version: version.String(), Home: h.Dir, Config: h.Config}
	cfg, configErr := config.NewFile(h.Config).Load()
	var err error
	report.Daemon, err = describeDaemon(ctx, client, h)
	report.ConfigError, report.HomeError = errorText(configErr), errorText(cmp.Or(err, doctor.CheckHome(h)))
	report.Fleet = doctor.CheckFleet(ctx, h, cfg.Fleet, client, report.Daemon)
	// An agent's login and trust may depend on the folder, so it is this one.
	dir, err := os.Getwd()
	if err != nil {
		return report, usageError("the current folder is gone (%v); change to another", err)
	}
	box := confine.New(h, cfg, "")
	report.Sandbox, report.Agents = doctor.CheckSandbox(box), doctor.CheckAgents(ctx, cfg, box, home.Resolve(dir), os.Environ())
	for _, agent := range report.Agents {
		report.OK = report.OK || agent.Default && agent.Problem == ""
	}
	report.OK = report.OK && report.ConfigError == "" && report.HomeError == "" && report.Sandbox.Problem == "" && (report.Fleet == nil || report.Fleet.Problem == "")
	// A broken config.toml would make the repository's agents and policies look unknown.
	if configErr == nil {
		report.Repo = doctor.CheckRepo(ctx, cfg, box, dir, os.Environ())
	}
	report.OK = report.OK && (report.Repo == nil || report.Repo.Error == "" && report.Repo.Problem == "")
	return report, nil
}

func errorText(err error) drover.OptionalText {
	if err == nil {
		return ""
	}
	return drover.OptionalText(err.Error())
}

func printDoctor(out *stream, report doctorReport) {
	check := func(name, facts string, problem drover.OptionalText) row {
		if problem != "" {
			return row{[]string{out.paint(bad, "fix"), clean(name), clean(facts)}, []string{clean(string(problem))}}
		}
		return row{cells: []string{out.paint(good, "ok"), clean(name), clean(facts)}}
	}
	configFacts := shortPath(report.Config)
	if _, err := os.Stat(report.Config); errors.Is(err, fs.ErrNotExist) {
		configFacts += " (absent, and none is needed)"
	}
	daemonRow := check("daemon", daemonWords(report.Daemon), "")
	if report.Daemon.Running && report.Daemon.Version != report.Version && version.Compare(report.Daemon.Version, report.Version) != version.Newer {
		daemonRow.notes = []string{clean(fmt.Sprintf("This binary is %s; use `drover daemon restart` to upgrade.", report.Version))}
	}
	rows := []row{check("config", configFacts, report.ConfigError), check("home", shortPath(report.Home), report.HomeError), daemonRow}
	if repo := report.Repo; repo != nil {
		facts := shortPath(repo.File)
		if !repo.Exists {
			facts += " (absent; `drover init` writes one)"
		}
		r := check("repository", facts, cmp.Or(repo.Error, repo.Problem))
		for _, caution := range repo.Warnings {
			r.notes = append(r.notes, out.paint(warning, clean(caution)))
		}
		rows = append(rows, r)
	}
	if fleet := report.Fleet; fleet != nil {
		rows = append(rows, check("fleet", "host "+fleet.Host, fleet.Problem))
	}

	confinement := check("sandbox", string(report.Sandbox.Mechanism), report.Sandbox.Problem)
	for _, gap := range report.Sandbox.Gaps {
		confinement.notes = append(confinement.notes, out.paint(quiet, "an agent can still "+gap))
	}
	rows = append(rows, confinement)
	for _, agent := range report.Agents {
		name := agent.Name
		if agent.Default {
			name += " (default)"
		}
		if agent.Path == "" && agent.Problem == "" {
			rows = append(rows, row{cells: []string{"-", clean(name), out.paint(quiet, "not installed")}})
			continue
		}
		r := check(name, strings.TrimSpace(string(agent.Version)+" "+shortPath(string(agent.Path))), agent.Problem)
		if agent.Payer != "" {
			r.notes = append(r.notes, clean("paid by "+string(agent.Payer)))
		}
		if agent.Problem == "" {
			for _, fact := range describeTraits(agent) {
				r.notes = append(r.notes, out.paint(quiet, fact))
			}
		}
		for _, caution := range agent.Warnings {
			r.notes = append(r.notes, out.paint(warning, caution))
		}
		rows = append(rows, r)
	}
	out.table(rows)
}

func describeTraits(agent doctor.Agent) []string {
	crash := "after a crash, a message without a receipt may stay unknown"
	if agent.Traits.ProvesAbsence {
		crash = "after a crash, its history proves whether a message arrived"
	}
	spend := "tokens after a turn"
	if agent.Traits.LiveTokens {
		spend = "tokens during a turn"
	}
	if agent.Traits.Cost {
		spend += ", and cost"
	}
	return []string{crash, "reports " + spend, "drover's gate does not see " + agent.Traits.Ungated}
}
