// Package cli is the drover command. It reaches the daemon only through the Go
// client, and has one file for each subcommand or family of them.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/daemon"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/version"
)

// An app is one run of the command.
type app struct {
	stdin  io.Reader
	stdout *stream
	// screen owns stderr.
	screen *screen
	json   bool
	// ephemeral gives the command a daemon of its own.
	ephemeral bool
	// hurried is set once the person wants out, and must not wait for a daemon.
	hurried atomic.Bool
}

// Main runs a command line and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: newStream(stdout), screen: newScreen(newStream(stderr))}
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	began := false
	root.PersistentPreRun = func(*cobra.Command, []string) { began = true }
	cmd, err := root.ExecuteC()
	if err != nil && !began {
		a.json = slices.Contains(args, "--json")
		cause := strings.Join(strings.Fields(err.Error()), " ")
		err = usageError("%s; see `%s --help`", cause, cmd.CommandPath())
	}
	a.screen.finish()
	return a.exitCode(err)
}

// Commands returns the whole tree of commands, to be described and not run.
func Commands() *cobra.Command {
	nowhere := newStream(io.Discard)
	root := (&app{stdout: nowhere, screen: newScreen(nowhere)}).rootCommand()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	return root
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "drover",
		Short: "Hand a coding agent work, and leave",
		Long: `drover supervises coding agents while nobody watches. It delivers each message
once, continues turns that API errors or usage limits cut off, and records one
true outcome. The first command starts its daemon, and no set-up is needed.`,
		Example: `  drover demo
  drover run "fix the flaky test"
  drover send -s docs "update the README" && drover status`,
		Version:       version.This().String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print one JSON value instead of text")

	asJSON, _ := json.Marshal(version.This()) // It holds only strings.
	root.SetVersionTemplate(fmt.Sprintf(`{{if eq (.Flag "json").Value.String "true"}}{{%q}}{{else}}drover {{.Version}}{{end}}`+"\n", asJSON))

	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Give work", a.initCommand(), a.runCommand(), a.sendCommand(), a.retryCommand(), a.scheduleCommand(), a.mcpCommand())
	group("Land it", a.tasksCommand(), a.landCommand(), a.prCommand())
	group("Review", a.reviewCommand(), a.findingsCommand())
	group("See what happened", a.reportCommand(), a.dismissCommand(), a.uiCommand(), a.statusCommand(), a.waitCommand(), a.showCommand(), a.diffCommand(), a.logCommand())
	group("Steer", a.stopCommand(), a.cancelCommand(), a.resumeCommand(), a.undoCommand(), a.closeCommand(), a.continueCommand())
	group("Answer an agent", a.approveCommand(), a.denyCommand())
	group("Work by hand", a.adoptCommand(), a.attachCommand(), a.pluginCommand())
	group("Learn and check", a.demoCommand(), a.doctorCommand(), a.sandboxCommand(), a.explainCommand(), a.auditCommand())
	group("Run the daemon", a.daemonCommand(), a.serveCommand(), a.hostCommand(), a.tokenCommand(), a.notifyCommand())
	group("Keep it running", a.serviceCommand(), a.pruneCommand(), a.backupCommand(), a.restoreCommand())
	root.AddCommand(a.scriptedAgentCommand())
	return root
}

// parentCommand only holds others. Left to itself, cobra would answer an unknown
// one with the help and exit 0.
func parentCommand(use, short string, children ...*cobra.Command) *cobra.Command {
	var names []string
	for _, child := range children {
		names = append(names, child.Name())
	}
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return usageError("`%s` needs one of: %s", cmd.CommandPath(), strings.Join(names, ", "))
		},
	}
	cmd.AddCommand(children...)
	return cmd
}

// A clientRun is a subcommand that needs a daemon.
type clientRun func(ctx context.Context, client *drover.Client, args []string) error

// withClient gives a subcommand a client that starts the daemon when needed. If
// the daemon cannot do its part, the command exits with code unable.
func (a *app) withClient(unable int, run clientRun) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		dir, _ := os.Getwd() // Only a new session without -C needs it, and says so.
		caller := &drover.Caller{Dir: dir, Env: os.Environ()}
		if a.ephemeral {
			use := func(client *drover.Client) error { return run(cmd.Context(), client, args) }
			return withExitCode(a.withEphemeral(cmd.Context(), caller, use), unable)
		}
		h, err := clientHome()
		if err != nil {
			return err
		}
		watch := &skewWatch{screen: a.screen}
		client, err := connect(h, drover.Options{Caller: caller, Start: a.starter(h), Outage: outage, OnVersion: watch.hear})
		if err != nil {
			return err
		}
		defer client.Close()
		return watch.explain(withExitCode(run(cmd.Context(), client, args), unable))
	}
}

// starter starts the daemon for a new command and after a crash. A command that
// was already waiting when a person stopped it waits on until it is back.
func (a *app) starter(h home.Home) func(context.Context, bool) error {
	var oneAtATime sync.Mutex
	return func(ctx context.Context, lost bool) error {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		if err := ctx.Err(); err != nil {
			return err
		}
		err := daemon.Start(ctx, h, lost)
		if errors.Is(err, daemon.ErrStopped) && !a.hurried.Load() {
			a.screen.note("The daemon was stopped; the work is kept, and goes on after `drover daemon start`.")
			return daemon.AwaitStart(ctx, h)
		}
		return err
	}
}

func findHome() (home.Home, error) {
	h, err := home.Find()
	if err != nil {
		return h, usageError("%v", err)
	}
	return h, nil
}

// print writes a value as JSON, or calls asText.
func (a *app) print(value any, asText func(out *stream)) error {
	if a.json {
		return a.stdout.json(value)
	}
	asText(a.stdout)
	if a.stdout.err != nil {
		return fmt.Errorf("cannot write the output: %w", a.stdout.err)
	}
	return nil
}

// printResult is [app.print] for the result of a call, unless that failed.
func (a *app) printResult(value any, err error, asText func(out *stream)) error {
	if err != nil {
		return err
	}
	return a.print(value, asText)
}
