package cli

import (
	"context"
	"os/exec"

	"github.com/drover-sh/drover"
)

// thePage leaves work in each state for the page to show, and waits for Ctrl-C.
func (t *tour) thePage(ctx context.Context, open func() error) error {
	caller := t.caller()
	requests := []drover.Request{
		{Session: "cleanup", Agent: "scripted", Prompt: "drop the old orders table", Policy: "careful"},
		{Session: "translate", Agent: "spare", Prompt: "translate the checkout"},
		{Session: "invoices", Agent: "scripted", Prompt: "port the invoices to the new templates"},
	}
	if _, err := exec.LookPath("git"); err == nil {
		requests = append(requests, drover.Request{
			Session: "gift-cards", Agent: "scripted", Prompt: "add gift cards", Worktree: true, Verify: "test -s cart/giftcard.go",
		})
	}
	for _, request := range requests {
		request.Caller = caller
		if _, err := t.client.Send(ctx, request); err != nil {
			return err
		}
	}
	_, err := t.client.AddSchedule(ctx, drover.ScheduleRequest{
		Name: "changelog", Cron: "30 2 * * *", Request: drover.Request{Agent: "scripted", Prompt: "add a changelog entry", Caller: caller},
	})
	if err != nil {
		return err
	}
	t.typed("drover ui")
	if err := open(); err != nil {
		return err
	}
	t.stage.line("More work is under way there, and one task waits for your approval. Ctrl-C ends the demo.")
	<-ctx.Done()
	return nil
}
