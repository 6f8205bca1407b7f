package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/daemon"
	"github.com/drover-sh/drover/internal/ui/handover"
)

func (a *app) attachCommand() *cobra.Command {
	var interrupt bool
	cmd := &cobra.Command{
		Use:   "attach SESSION",
		Short: "Open a session in its agent's own interface",
		Long: `Suspend a session's queue and its continues, and open its conversation in the
agent's own interface. A live turn ends first. When you leave, the session goes
on, with your turns in its history.

Turns of your own take the place of a waiting continue or approval. drover's
policy and budgets do not apply to them.`,
		Example:           "  drover attach api\n  drover attach api --interrupt",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSessions,
		PreRunE: func(*cobra.Command, []string) error {
			if remoteURL() != "" {
				return usageError("attach opens the agent on the daemon's own machine, so it cannot work over DROVER_URL; log in there")
			}
			return nil
		},
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) error {
			return a.attach(ctx, client, args[0], interrupt)
		}),
	}
	cmd.Flags().BoolVar(&interrupt, "interrupt", false, "stop a live turn instead of waiting for its end")
	return cmd
}

func (a *app) attach(ctx context.Context, client *drover.Client, name string, interrupt bool) error {
	// The interface draws on stderr, which leaves stdout to --json.
	keyboard, _ := a.stdin.(*os.File)
	if keyboard == nil || !term.IsTerminal(int(keyboard.Fd())) || a.screen.terminal == nil {
		return usageError("attach needs a terminal; from a script, use `drover send -s %s`", name)
	}
	h, cfg, err := loadConfig()
	if err != nil {
		return err
	}
	seat, err := handover.TakeSeat(h)
	if err != nil {
		return err
	}
	before, opened, err := a.awaitFree(ctx, client, cfg, name, drover.AttachRequest{Visit: seat.Visit, Interrupt: interrupt, Wait: true})
	var trouble error
	if err == nil {
		trouble = seat.Open(opened, keyboard, a.screen.terminal)
	}
	seat.Leave()
	if before.Name == "" {
		return err
	}

	a.hurried.Store(true)
	after, detachErr := client.Detach(ctx, name)
	switch {
	case err != nil:
		return err
	case errors.Is(detachErr, daemon.ErrStopped):
		a.screen.note("The daemon was stopped; the session goes on after `drover daemon start`.")
		after = before
	case detachErr != nil:
		return detachErr
	default:
		a.reportReturn(before, after)
	}
	if trouble != nil {
		return fmt.Errorf("the interface of %s did not end well: %w", before.Agent, trouble)
	}
	return a.print(after, func(*stream) {})
}

// awaitFree returns the session, also beside an error, once it has been attached.
func (a *app) awaitFree(ctx context.Context, client *drover.Client, cfg config.Config, name string, request drover.AttachRequest) (drover.Session, handover.Interface, error) {
	var session drover.Session
	// The first request does not interrupt, since there may be no interface to open.
	for next := (drover.AttachRequest{Visit: request.Visit}); ; next = request {
		visit, err := client.Attach(ctx, name, next)
		if err != nil {
			return session, handover.Interface{}, err
		}
		session = visit.Session
		opened, err := handover.PlanInterface(cfg, visit, os.Environ())
		if err != nil {
			return session, opened, usageError("%v", err)
		}
		if visit.Free {
			if holder, held := opened.Holder(); held {
				return session, opened, usageError("%s has the conversation open; %s, and try again", holder, holder.Advice)
			}
			a.screen.note(fmt.Sprintf("Session %s waits until you leave %s.", name, session.Agent))
			return session, opened, nil
		}
		if busy := busyWith(session); busy != "" && !request.Interrupt {
			a.screen.note(busy + "; waiting for its end. Ctrl-C gives up, and --interrupt would stop it.")
		}
	}
}

// busyWith names what a visitor may have to wait long for.
func busyWith(session drover.Session) string {
	switch m := session.Current; {
	case session.State == drover.SessionRunning:
		return "A turn is live"
	case m != nil && m.Wait != nil && m.Wait.Cause == drover.WaitCheck:
		return "A check is running"
	}
	return ""
}

// reportReturn says what the visit changed, and what the session does next.
func (a *app) reportReturn(before, after drover.Session) {
	if after.Wait != nil && after.Wait.Cause == drover.WaitAttached {
		a.screen.note(fmt.Sprintf("Another process still has the conversation, so session %s waits until that lets go.", after.Name))
		return
	}
	if after.Conversation != before.Conversation {
		a.screen.note(fmt.Sprintf("The session goes on in your new conversation, %s.", after.Conversation))
	}
	for _, message := range after.Messages {
		if was := before.Current; was != nil && was.Open() && message.ID == was.ID && message.Outcome == drover.OutcomeSuperseded {
			a.screen.note(fmt.Sprintf("Your turns took the place of message %s; `drover retry %[1]s` sends it again.", message.ID))
		}
	}
	a.screen.note(fmt.Sprintf("Session %s is drover's again, and is %s.", after.Name, after.State))
	if after.Wait != nil {
		a.screen.line(describeWait(a.screen.stream, *after.Wait, time.Now()))
	}
}
