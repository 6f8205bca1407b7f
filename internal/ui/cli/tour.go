package cli

import (
	"context"
	"fmt"
	"time"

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
	for _, scene := range []func(context.Context) error{t.errorsAreRiddenOut, t.aLoopIsHalted, t.aBranchIsReviewed, t.theMorningAfter} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	if showPage {
		return t.thePage(ctx, func() error { return a.openPage(ctx, client, true) })
	}
	t.stage.line("\n`drover demo --ui` shows this on the web page.")
	t.stage.line("Now with a real agent: `drover doctor`, then `drover run \"fix the flaky test\"`.")
	if t.strayed {
		return a.endWith(t.ended, exitFailed)
	}
	return a.endWith(t.ended, exitOK)
}

func (t *tour) errorsAreRiddenOut(ctx context.Context) error {
	var queue []drover.Message
	for _, prompt := range []string{"fix the flaky test", "add a changelog entry"} {
		t.typed("drover send -s flaky %q", prompt)
		message, err := t.client.Send(ctx, drover.Request{Session: "flaky", Agent: "scripted", Prompt: prompt})
		if err != nil {
			return err
		}
		t.stage.line(clean(string(message.ID)) + " " + standing(t.stage.stream, message))
		queue = append(queue, message)
	}
	for _, message := range queue {
		t.stage.line("\n" + t.stage.paint(strong, "> "+message.Title))
		if err := t.watch(ctx, message, drover.OutcomeCompleted); err != nil {
			return err
		}
	}
	return nil
}

func (t *tour) aLoopIsHalted(ctx context.Context) error {
	const prompt = "get the build green"
	t.typed("drover run -s build %q", prompt)
	message, err := t.client.Send(ctx, drover.Request{Session: "build", Agent: "scripted", Prompt: prompt})
	if err != nil {
		return err
	}
	return t.watch(ctx, message, drover.OutcomeHalted)
}

func (t *tour) theMorningAfter(ctx context.Context) error {
	t.typed("drover report")
	recap, err := t.client.Report(ctx, time.Time{})
	if err == nil {
		printRecap(t.stage.stream, recap)
	}
	return err
}

func (t *tour) typed(format string, args ...any) {
	t.stage.line("\n" + t.stage.paint(strong, "$ "+fmt.Sprintf(format, args...)))
}

func (t *tour) watch(ctx context.Context, sent drover.Message, scripted drover.Outcome) error {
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
