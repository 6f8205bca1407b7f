package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/proc"
)

func TestMain(m *testing.M) {
	proc.KeeperMain()
	os.Exit(sandbox.Main(m))
}

// patience turns a hang into a failure that shows the events so far.
const patience = time.Minute

// A rig is the adapter, the real CLI and a scripted model.
type rig struct {
	t      *testing.T
	box    sandbox.Box
	api    *modelapi.Server
	launch agent.Launch
	conn   agent.Conn
	// gate allows every call unless a test replaces it.
	gate    func(drover.ToolCall) agent.Decision
	prompts int
}

func newRig(t *testing.T, script modelapi.Script) *rig {
	t.Helper()
	t.Parallel()
	cli, box, api := sandbox.Codex(t), sandbox.New(t), modelapi.Start(t, script)
	return &rig{
		t: t, box: box, api: api,
		launch: agent.Launch{
			Process:         proc.Spec{Command: []string{cli}, Dir: box.Work, Env: box.CodexEnv(t, api.URL)},
			BackgroundGrace: patience,
		},
		gate: func(drover.ToolCall) agent.Decision { return agent.Decision{Allow: true} },
	}
}

func (r *rig) start() *rig {
	r.t.Helper()
	conn, err := Adapter{}.Start(r.t.Context(), r.launch)
	check(r.t, err)
	r.conn = conn
	r.t.Cleanup(func() { shut(conn) })
	return r
}

// restart ends the agent and resumes its conversation.
func (r *rig) restart() *rig {
	r.t.Helper()
	shut(r.conn)
	r.launch.Conversation, r.launch.Established = r.conn.Greeting().Conversation, true
	return r.start()
}

// configure puts a top-level setting into the user's config.toml.
func (r *rig) configure(setting string) *rig {
	r.t.Helper()
	write(r.t, r.box.CodexConfig(), setting+"\n"+read(r.t, r.box.CodexConfig()))
	return r
}

func shut(conn agent.Conn) {
	conn.Close()
	for event := range conn.Events() {
		_ = event
	}
}

func (r *rig) deliver(prompt agent.Prompt) {
	r.prompts++
	prompt.ID = drover.MessageID(fmt.Sprint("message-", r.prompts))
	r.conn.Deliver(prompt)
}

func (r *rig) ask(text string) trace {
	r.t.Helper()
	r.deliver(agent.Prompt{Text: text})
	return r.until(endsTurn)
}

func endsTurn(event agent.Event) bool {
	return is[agent.TurnEnded](event) || is[agent.Undelivered](event)
}

func is[E agent.Event](event agent.Event) bool {
	_, ok := event.(E)
	return ok
}

// until serves the gate and returns the events up to the first that matches.
func (r *rig) until(last func(agent.Event) bool) (events trace) {
	r.t.Helper()
	giveUp := time.After(patience)
	for {
		select {
		case event, open := <-r.conn.Events():
			if !open {
				r.t.Fatalf("the agent is gone after %+v", events)
			}
			events = append(events, event)
			if last(event) {
				return events
			}
			if asks, ok := event.(agent.ToolAsks); ok {
				asks.Answer(r.gate(asks.Call))
			}
		case <-giveUp:
			r.t.Fatalf("nothing follows %+v", events)
		}
	}
}

func (r *rig) exists(name string) bool {
	_, err := os.Stat(filepath.Join(r.box.Work, name))
	return err == nil
}

type trace []agent.Event

func all[E agent.Event](events trace) (found []E) {
	for _, event := range events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

func only[E agent.Event](t *testing.T, events trace) E {
	t.Helper()
	found := all[E](events)
	if len(found) != 1 {
		t.Fatalf("want one %T in %+v", *new(E), events)
	}
	return found[0]
}

func (r trace) text() string {
	var said strings.Builder
	for _, piece := range all[agent.Text](r) {
		said.WriteString(piece.Text)
	}
	return said.String()
}

func (r trace) tokens() (total int64) {
	for _, spent := range all[agent.Spent](r) {
		total += spent.Tokens
	}
	return total
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func contains(t *testing.T, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("%q lacks %q", got, part)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(content), 0o600))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}
