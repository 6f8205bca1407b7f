package scripted

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover/internal/sys/pathutil"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

const (
	awaitPoll = 10 * time.Millisecond
	garbage   = "Loaded cached credentials.\n{\"jsonrpc\":\"2.0\",\"method\":\n\xff\x00\x1b[2J\n[1,2]\n{}\n"
)

// A turn is the answer to one prompt.
type turn struct {
	agent   *agent
	session *session
	prompt  Prompt
	// speaking is set while the last thing shown is text.
	speaking bool
}

// stopped is how a step ends the turn with a stop reason.
type stopped sdk.StopReason

func (s stopped) Error() string { return string(s) }

const cancelled = stopped(sdk.StopReasonCancelled)

func (t *turn) answer(ctx context.Context) (sdk.PromptResponse, error) {
	reason := stopped(sdk.StopReasonEndTurn)
	if err := t.play(ctx, t.prompt); err != nil && !errors.As(err, &reason) {
		return sdk.PromptResponse{}, err
	}
	response := sdk.PromptResponse{StopReason: sdk.StopReason(reason)}
	if tokens := t.session.tokens; tokens > 0 {
		response.Usage = &sdk.Usage{OutputTokens: tokens, TotalTokens: tokens}
		t.session.tokens = 0
	}
	return response, nil
}

func (t *turn) play(ctx context.Context, prompt Prompt) error {
	if prompt.Text == "/compact" {
		return t.say(ctx, "Compacted.")
	}
	script, err := t.agent.book.scriptFor(prompt.Text)
	if err != nil {
		return invalid(err.Error())
	}
	if script == nil && len(t.session.unfinished) == 0 {
		script = t.agent.book.fallback(prompt.Text)
	}

	// The prompt and its first steps are one entry, so no kill can part them.
	next := entry{Heard: []string{prompt.Text}, Script: script}
	for _, block := range prompt.Extras {
		if block.MediaType == "" {
			next.Heard = append(next.Heard, block.Text)
		}
	}
	if script == nil {
		script = t.session.unfinished
	}
	err = t.follow(ctx, script, next)
	if errors.Is(err, cancelled) {
		return cmp.Or(t.leaveLoop(), err)
	}
	return err
}

// follow takes the steps of a script, and records next with the first.
func (t *turn) follow(ctx context.Context, script []step, next entry) error {
	for len(script) > 0 {
		if isLoop(script[0]) {
			if ctx.Err() != nil {
				return cmp.Or(t.session.record(next), error(cancelled))
			}
			script = slices.Concat(script[0].Round, script)
			next.Script = script
		}
		next.Spent = stepsSpent(script)
		if err := t.session.record(next); err != nil {
			return err
		}
		for _, s := range script[:next.Spent] {
			if err := t.take(ctx, s); err != nil {
				return err
			}
		}
		next, script = entry{}, t.session.unfinished
	}
	return nil
}

// leaveLoop moves the script past the loop that it is in, if any.
func (t *turn) leaveLoop() error {
	left := t.session.unfinished
	if i := slices.IndexFunc(left, isLoop); i >= 0 && i < len(left[i].Round) {
		return t.session.record(entry{Spent: i + 1})
	}
	return nil
}

// take does one step. An error ends the turn. Only loops and steps that wait
// notice a cancel, so where the script stops does not depend on timing.
func (t *turn) take(ctx context.Context, s step) error {
	switch s.Verb {
	case verbSay:
		return t.say(ctx, s.Text)
	case verbThink:
		t.send(ctx, sdk.UpdateAgentThoughtText(cmp.Or(s.Text, "Thinking.")))
	case verbTool:
		return t.useTool(ctx, s.Kind, s.Text, func() (string, error) { return cmp.Or(s.Result, "ok"), nil })
	case verbUnasked:
		t.endTool(ctx, t.startTool(ctx, s.Kind, s.Text), sdk.ToolCallStatusCompleted, cmp.Or(s.Result, "ok"))
	case verbRun:
		return t.run(ctx, s.Text)
	case verbAnswer:
		return t.sayOutput(ctx, s.Text)
	case verbCall:
		return t.call(ctx, s.Text)
	case verbBig:
		id := t.startTool(ctx, sdk.ToolKindRead, "big")
		t.endTool(ctx, id, sdk.ToolCallStatusCompleted, strings.Repeat("x", s.Number))
	case verbUsage:
		return t.spend(ctx, int64(s.Number), s.Dollars)
	case verbLoop: // follow puts its round before it, so it is never reached.
	case verbPause:
		return pause(ctx, s.Duration)
	case verbAwait:
		return t.await(ctx, s.Text)
	case verbHang:
		<-ctx.Done()
		return cancelled
	case verbFreeze:
		<-t.agent.client.Done()
		return cancelled
	case verbFail:
		return sdk.NewRequestError(s.Number, s.Text, nil)
	case verbLimit:
		roundedUp := (s.Duration + time.Second - 1).Truncate(time.Second)
		message := fmt.Sprintf("You've hit your usage limit. It will reset after %s.", roundedUp)
		return sdk.NewRequestError(http.StatusTooManyRequests, message, nil)
	case verbStop:
		return stopped(s.Text)
	case verbExit:
		os.Exit(s.Number)
	case verbGarbage:
		_, err := io.WriteString(t.agent.stdout, garbage)
		return err
	case verbFlood:
		return flood(os.Stderr, s.Number)
	}
	return nil
}

func (t *turn) send(ctx context.Context, update sdk.SessionUpdate) {
	t.agent.send(ctx, t.session, update)
}

func (t *turn) say(ctx context.Context, text string) error {
	if t.speaking {
		text = "\n" + text
	}
	t.speaking = true
	for word := range strings.SplitAfterSeq(text, " ") {
		t.send(ctx, sdk.UpdateAgentMessageText(word))
	}
	return t.session.record(entry{Said: text})
}

func (t *turn) spend(ctx context.Context, tokens int64, dollars float64) error {
	if err := t.session.record(entry{Dollars: dollars}); err != nil {
		return err
	}
	t.session.tokens += tokens
	t.send(ctx, costUpdate(t.session.dollars))
	return nil
}

func (t *turn) await(ctx context.Context, path string) error {
	for {
		if _, err := os.Stat(pathutil.From(t.session.dir, path)); err == nil {
			return nil
		}
		if err := pause(ctx, awaitPoll); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	if sleep.For(ctx, d) != nil {
		return cancelled
	}
	return nil
}

func flood(w io.Writer, size int) error {
	lines := strings.Repeat("flood\n", 10_000)
	for ; size > 0; size -= len(lines) {
		if _, err := io.WriteString(w, lines[:min(size, len(lines))]); err != nil {
			return err
		}
	}
	return nil
}
