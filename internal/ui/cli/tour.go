package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/drover-sh/drover"
)

// A tour is the demo as it plays.
type tour struct {
	client  *drover.Client
	stage   *screen
	project string
	// ended has each scene's messages, with their outcomes.
	ended []drover.Message
	// strayed is set if a scene did not end as its script says.
	strayed bool
}

func (a *app) playDemo(ctx context.Context, client *drover.Client, project string, showPage bool) error {
	// The tour is the demo's output, unless that is to be JSON.
	t := &tour{client: client, stage: a.screen, project: project}
	if !a.json {
		t.stage = newScreen(a.stdout)
	}
	t.stage.line("This is the real drover daemon, in a temporary home. The agent is scripted: it calls no model,")
	t.stage.line("its findings and errors are staged, with waits cut to seconds.")
	for _, scene := range []func(context.Context) error{t.errorsAreRiddenOut, t.aLoopIsHalted, t.aBranchIsReviewed, t.aBacklogLands} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	if showPage {
		return t.thePage(ctx, func() error { return a.openPage(ctx, client, true) })
	}
	t.stage.line("\n`drover demo --ui` shows this on the web page.")
	t.stage.line("Now with a real agent: `drover doctor`, then `drover run \"fix the flaky test\"`, or `drover init` for tasks.")
	if t.strayed {
		return a.endWith(t.ended, exitFailed)
	}
	return a.endWith(t.ended, exitOK)
}

func (t *tour) errorsAreRiddenOut(ctx context.Context) error {
	return t.run(ctx, "flaky", "fix the flaky test", drover.OutcomeCompleted)
}

func (t *tour) aLoopIsHalted(ctx context.Context) error {
	return t.run(ctx, "build", "get the build green", drover.OutcomeHalted)
}

func (t *tour) typed(format string, args ...any) {
	t.stage.line("\n" + t.stage.paint(strong, "$ "+fmt.Sprintf(format, args...)))
}

func (t *tour) run(ctx context.Context, session, prompt string, scripted drover.Outcome) error {
	t.typed("drover run -s %s %q", session, prompt)
	sent, err := t.client.Send(ctx, drover.Request{Session: session, Agent: "scripted", Prompt: prompt})
	if err != nil {
		return err
	}
	sent.Wait = nil
	newProgress(t.stage, sent).follow(ctx, t.client)
	ended, err := t.client.Wait(ctx, sent.ID)
	if err != nil {
		return err
	}
	t.stage.line(describeEnd(t.stage.stream, ended))
	t.ended, t.strayed = append(t.ended, ended), t.strayed || ended.Outcome != scripted
	return nil
}

// hasGit says so if a scene must be left out.
func (t *tour) hasGit() bool {
	_, err := exec.LookPath("git")
	if err != nil {
		t.stage.line("This scene needs git, which is not on PATH.")
	}
	return err == nil
}

// shell runs a script in the project, and returns what it printed.
func (t *tour) shell(ctx context.Context, script string) (string, error) {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-ec", script)
	cmd.Dir, cmd.Env = t.project, t.caller().Env
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("a command failed in the demo's repository (%w): %s", err, output)
	}
	return string(output), nil
}

// caller leaves out the person's own git settings, which could sign, or run hooks.
func (t *tour) caller() *drover.Caller {
	return &drover.Caller{Dir: t.project, Env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(filepath.Dir(t.project), "home"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=demo", "GIT_AUTHOR_EMAIL=demo@example.com", "GIT_COMMITTER_NAME=demo", "GIT_COMMITTER_EMAIL=demo@example.com",
	}}
}
