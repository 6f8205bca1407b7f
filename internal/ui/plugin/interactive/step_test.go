package interactive

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

var serverError = failure("server_error", "API Error: 500 Internal server error.")

func failure(category, text string) Event {
	return Event{Kind: Failed, Turn: TurnErrored, Category: category, Text: text}
}

// A window plays the plugin, on a clock of its own.
type window struct {
	State
	World
	notices     []string
	sent        []Way
	compactions int
}

func newWindow() *window {
	return &window{World: World{Now: time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC), Policy: recovery.Policy{
		ContinueSettings: drover.ContinueSettings{Enabled: true, Limit: 99, TimesOff: 3},
		FirstDelay:       5 * time.Second, MaxDelay: 5 * time.Minute, ResetMargin: time.Minute, MaxWait: 24 * time.Hour,
	}}}
}

func (w *window) see(events ...Event) {
	for _, event := range events {
		var duties Duties
		w.State, duties = Step(w.State, event, w.World)
		if duties.Notice != "" {
			w.notices = append(w.notices, duties.Notice)
		}
		if duties.Send != nil {
			w.sent = append(w.sent, duties.Send.Way)
		}
		if duties.Compact {
			w.compactions++
		}
	}
}

// sleep fires timers until none is asked for, and returns how long that took.
func (w *window) sleep(turn Turn) time.Duration {
	start := w.Now
	for nap, needed := w.Nap(w.Now); needed; nap, needed = w.Nap(w.Now) {
		w.Now = w.Now.Add(nap)
		w.see(Event{Kind: Woken, Turn: turn})
	}
	return w.Now.Sub(start)
}

func (w *window) expect(t *testing.T, sent int, notices ...string) {
	t.Helper()
	if len(w.sent) != sent || !slices.EqualFunc(w.notices, notices, strings.Contains) {
		t.Errorf("sent %d with the notices %q, want %d with %q", len(w.sent), w.notices, sent, notices)
	}
}

func TestBackoffTriplesUntilTheLimit(t *testing.T) {
	w := newWindow()
	w.Policy.Limit = 5
	for _, seconds := range []time.Duration{5, 15, 45, 135, 300, 0, 0} {
		w.see(Event{Kind: TurnChanged, Turn: TurnRunning}, serverError, Event{Kind: TurnChanged, Turn: TurnErrored})
		if slept := w.sleep(TurnErrored); slept != seconds*time.Second {
			t.Errorf("waited %s, want %d s", slept, seconds)
		}
	}
	w.expect(t, 5, "the limit on continues, 5, is reached")
}

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		event   Event
		wait    time.Duration
		notices []string
	}{
		"dropped":           {event: failure("server_error", "API Error: Connection dropped (ECONNRESET)."), wait: 5 * time.Second},
		"throttled":         {event: failure("rate_limit", "API Error: Request rejected (429) · Number of requests has exceeded your rate limit"), wait: 5 * time.Second},
		"cut":               {event: failure("max_output_tokens", "API Error: Claude's response exceeded the 128000 output token maximum."), wait: 5 * time.Second},
		"unknown":           {event: failure("a_new_category", "Something broke"), wait: 5 * time.Second},
		"a gateway's limit": {event: failure("rate_limit", "API Error: 429 Usage limit reached, resets 11am (UTC)"), wait: 121 * time.Minute},
		"beyond max_wait":   {event: failure("rate_limit", "API Error: 429 Usage limit reached, resets Jan 9, 11am (UTC)"), notices: []string{"until Sat Jan 9 11:01"}},
		"the plan's limit":  {event: failure("rate_limit", "You've hit your weekly limit · resets 11am (UTC)"), notices: []string{"weekly usage limit · left to Claude Code"}},
		"a reworded one":    {event: failure("rate_limit", "That is all for now"), notices: []string{"left to Claude Code"}},
		"auth":              {event: failure("authentication_failed", "Invalid API key · Fix external API key")},
		"organization":      {event: failure("oauth_org_not_allowed", "")},
		"credit":            {event: failure("billing_error", "Credit balance is too low")},
		"402":               {event: failure("unknown", "API Error: 402 Payment required")},
		"400":               {event: failure("unknown", "API Error: 400 messages: roles must alternate")},
		"model":             {event: failure("model_not_found", "There's an issue with the selected model.")},
		"safeguards":        {event: failure("invalid_request", "API Error: The safeguards flagged this message.")},
		"refusal":           {event: Event{Kind: Failed, Turn: TurnRefused, Category: "unknown"}},
		"interrupt":         {event: Event{Kind: Failed, Turn: TurnAborted, Category: "server_error"}},
		"subagent":          {event: Event{Kind: Failed, Turn: TurnErrored, Category: "server_error", Subagent: "a1"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWindow()
			w.see(c.event)
			if slept := w.sleep(TurnErrored); slept != c.wait {
				t.Errorf("waited %s, want %s", slept, c.wait)
			}
			w.expect(t, int(min(c.wait, 1)), c.notices...)
		})
	}
}

func TestWhatEndsAWait(t *testing.T) {
	seeing := func(event Event) func(*window) { return func(w *window) { w.see(event) } }
	for name, c := range map[string]struct {
		act     func(*window)
		count   int
		notices []string
	}{
		"the person":       {seeing(Event{Kind: Prompted, Origin: "composer"}), 0, []string{"you sent a prompt"}},
		"their phone":      {seeing(Event{Kind: Prompted, Origin: "bridge"}), 0, []string{"you sent a prompt"}},
		"a notification":   {seeing(Event{Kind: Prompted, Origin: "task-notification"}), 1, []string{"another prompt"}},
		"a turn":           {seeing(Event{Kind: TurnChanged, Turn: TurnRunning}), 1, []string{"another turn"}},
		"an earlier turn":  {func(w *window) { w.sleep(TurnRunning) }, 1, []string{"another turn"}},
		"an answer":        {seeing(Event{Kind: TurnChanged, Turn: TurnAnswered}), 0, []string{"cancelled"}},
		"an interrupt":     {seeing(Event{Kind: TurnChanged, Turn: TurnAborted}), 0, []string{"cancelled"}},
		"a refusal":        {seeing(Event{Kind: TurnChanged, Turn: TurnRefused}), 0, []string{"cancelled"}},
		"clear":            {seeing(Event{Kind: Left}), 0, nil},
		"a lasting error":  {seeing(failure("billing_error", "")), 1, nil},
		"off":              {func(w *window) { w.Policy.Enabled = false; w.see(serverError) }, 0, []string{"turned off"}},
		"off and on again": {func(w *window) { w.Policy.TimesOff++ }, 0, []string{"turned off"}},
		"a lower limit":    {func(w *window) { w.Policy.Limit = 1 }, 1, []string{"the limit on continues, 1,"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWindow()
			w.see(serverError)
			w.sleep(TurnErrored)
			w.see(serverError)
			c.act(w)
			w.sleep(TurnErrored)
			w.see(Event{Kind: Woken, Turn: TurnErrored})
			w.expect(t, 1, c.notices...)
			if w.Continues != c.count {
				t.Errorf("the count is %d, want %d", w.Continues, c.count)
			}
		})
	}
}

func TestAFullContextIsCompactedOnce(t *testing.T) {
	w := newWindow()
	for range 2 {
		w.see(failure("invalid_request", "Prompt is too long"))
		w.sleep(TurnErrored)
	}
	if w.expect(t, 1); w.compactions != 1 {
		t.Errorf("compacted %d times", w.compactions)
	}
}

func TestARefusedWayFallsBackOnce(t *testing.T) {
	w := newWindow()
	w.see(serverError)
	w.sleep(TurnErrored)
	refused := Event{Kind: Refused, Text: "not\nnow\x1b"}
	w.see(refused, refused, refused)
	w.expect(t, 2, "a plain prompt was refused (not now)", "refused too")
	if !slices.Equal(w.sent, []Way{Plain, Framed}) || w.Continues != 1 {
		t.Errorf("sent %q, and counted %d", w.sent, w.Continues)
	}
}
