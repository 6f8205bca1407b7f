package runner

import (
	"context"
	"sync"

	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/confine"
)

// A hinter records what the sandbox has blocked. It says each sentence once in a turn.
type hinter struct {
	confine.Confined
	told sync.Map
}

func (h *hinter) isNew(sentence string) bool {
	_, told := h.told.LoadOrStore(sentence, nil)
	return sentence != "" && !told
}

// watchRefusals journals the hosts that the agent is refused, also between turns.
func (r *Runner) watchRefusals(ctx context.Context) {
	r.hints.OnRefusal(func(sentence string) {
		if !r.hints.isNew(sentence) {
			return
		}
		r.log.Info("the sandbox refused a connection", "detail", sentence)
		r.host.Tell(ctx, session.Noted{Text: sentence})
	})
}

// hintAt suggests the config key that would allow what a tool's output says was blocked.
func (r *Runner) hintAt(output string) {
	if hint := r.hints.Hint(output); r.hints.isNew(hint) {
		r.notice(hint)
	}
}
