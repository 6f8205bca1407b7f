package cli

import (
	"testing"

	"github.com/drover-sh/drover"
)

func TestAVisitorIsToldWhatTheyWaitFor(t *testing.T) {
	waiting := func(cause drover.WaitCause) drover.Session {
		return drover.Session{State: drover.SessionPaused, Current: &drover.Message{Wait: &drover.Wait{Cause: cause}}}
	}
	for want, session := range map[string]drover.Session{
		"A turn is live":     {State: drover.SessionRunning},
		"A check is running": waiting(drover.WaitCheck),
		"":                   waiting(drover.WaitAttached),
	} {
		if got := busyWith(session); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
