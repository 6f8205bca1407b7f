package claude

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/relay"
)

// compactionQuiet is how long the CLI may be silent while it writes a summary.
const compactionQuiet = 5 * time.Minute

// A translator is the protocol's [relay.Translator].
type translator struct {
	relay.Effects

	conversation string
	grace        time.Duration
	home         string
	sealed       bool

	// model is the main loop's, as of its latest run.
	model string
	// turn is nil between turns.
	turn *turn
	// asks are the turn's requests that the gate has not answered.
	asks       []*ask
	meter      meter
	checkpoint checkpoint
	tasks      []task
	// idle is the session's state, which waits for subagents but not for
	// background commands.
	idle bool
	// running is set during a run of the main loop, up to its result. A turn
	// has one run for its prompt, and one more whenever a task wakes the loop.
	running bool
	// wakeDue is set from the end of a task to the run that it will begin.
	wakeDue    bool
	compacting bool
	interrupts int
	waiting    wait
}

func newTranslator(conversation string, launch agent.Launch) *translator {
	return &translator{
		conversation: conversation, grace: launch.BackgroundGrace, home: launch.Process.Getenv("HOME"), sealed: launch.Sealed, idle: true,
	}
}

func (t *translator) Read(f *frame) {
	switch f.Type {
	case frameSystem:
		t.readSystem(f)
	case frameLifecycle:
		t.readLifecycle(f)
	case frameStream:
		t.readStream(f)
	case frameAssistant:
		t.readAssistant(f)
	case frameUser:
		t.readUser(f)
	case frameControlRequest:
		t.readRequest(f)
	case frameControlCancel:
		t.withdraw(f.RequestID)
	case frameControlResponse:
		t.readTotals(f.Response)
	case frameResult:
		t.readResult(f)
	case frameRateLimit:
		if t.turn != nil {
			t.turn.trouble.limits.read(f.RateLimit, t.model)
		}
		if used, ok := planUsage(f.RateLimit, t.model); ok {
			t.Emit(used)
		}
	default:
		return
	}
	t.settle()
}

func (t *translator) readSystem(f *frame) {
	switch f.Subtype {
	case "init":
		if f.Parent == "" {
			t.model = f.Model
			t.beginRun()
			t.follow(f.SessionID)
		}
	case "session_state_changed":
		wasIdle := t.idle
		if t.idle = f.State == "idle"; t.idle {
			t.running = false
		} else if wasIdle {
			t.beginRun()
		}
	case "background_tasks_changed":
		t.readTasks(f.Tasks)
	case "task_notification", "compact_boundary":
		// No hook follows a subagent's last call, or the call for a summary.
		if t.turn != nil {
			t.probe()
		}
	case "api_retry":
		t.readRetry(f)
	case "status":
		compacting := f.Status == "compacting"
		if compacting && !t.compacting {
			t.notice("Claude Code is compacting the conversation.", compactionQuiet)
		}
		t.compacting = compacting
	case "model_fallback", "model_refusal_fallback":
		t.notice(cmp.Or(f.Content, "Claude Code switched to another model."), 0)
	}
}

// beginRun stops a run that nobody wants: one that the CLI began by itself
// between turns, or that slipped past an interrupt.
func (t *translator) beginRun() {
	t.running, t.wakeDue = true, false
	if t.turn == nil || t.turn.interrupted {
		t.sendInterrupt()
	}
}

func (t *translator) sendInterrupt() {
	t.interrupts++
	t.Send(interruptRequest(t.interrupts))
}

func (t *translator) follow(conversation string) {
	if conversation != "" && conversation != t.conversation {
		t.conversation = conversation
		t.Emit(agent.Moved{Conversation: conversation})
	}
}

func (t *translator) readRetry(f *frame) {
	delay := time.Duration(bounded(f.RetryDelayMS)) * time.Millisecond
	if turn := t.accept(); turn != nil && f.Parent == "" {
		turn.trouble.retryAfter = 0
		if f.ErrorStatus == http.StatusTooManyRequests {
			turn.trouble.retryAfter = delay
		}
	}
	cause := "a connection error"
	if f.ErrorStatus != 0 {
		cause = strings.TrimSpace(fmt.Sprintf("HTTP %d %s", f.ErrorStatus, strings.ReplaceAll(f.Error, "_", " ")))
	}
	t.notice(fmt.Sprintf("Claude Code is retrying after %s (%d of %d).", cause, f.Attempt, f.MaxRetries), delay)
}

func (t *translator) notice(sentence string, quiet time.Duration) {
	if t.turn != nil {
		t.Emit(agent.Notice{Text: agent.Detail(sentence), Quiet: quiet})
	}
}
