package codex

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/relay"
)

const (
	// compactionQuiet is how long Codex may be silent while it writes a summary.
	compactionQuiet = 5 * time.Minute
	defaultPatience = time.Minute
)

// A translator is the protocol's [relay.Translator].
type translator struct {
	relay.Effects

	thread   string
	approval approvalPolicy
	schema   json.RawMessage
	// confined is set for a thread in a sandbox.
	confined bool
	// ungated is the notice that each turn begins with, if any.
	ungated         string
	patience, grace time.Duration

	// turn is nil between turns.
	turn *turn
	// runs has the id of Codex's own turn in each thread that is at work. It is
	// empty for a subagent that is about to begin.
	runs  map[string]string
	meter meter
	// unfit is set once a turn has left work behind.
	unfit bool

	// parked are the hooks that wait for their time.
	parked []*hookCall
	// replying has the threads whose model call is under way.
	replying map[string]bool

	requests int
	// awaited says what to do with the response to a request.
	awaited map[int]func(*rpcError)
}

func newTranslator(launch agent.Launch) *translator {
	return &translator{
		patience: cmp.Or(launch.RetryPatience, defaultPatience),
		grace:    launch.BackgroundGrace,
		schema:   launch.Schema,
		runs:     map[string]string{},
		meter:    meter{},
		replying: map[string]bool{},
		awaited:  map[int]func(*rpcError){},
	}
}

// request returns the request's number. Unless it is nil, then gets the
// response's error, which is nil for a success.
func (t *translator) request(method string, params any, then func(*rpcError)) int {
	t.requests++
	number := t.requests
	t.SendTracked(request{ID: number, Method: method, Params: params}, func(err error) { t.writeFailed(number, err) })
	if then != nil {
		t.awaited[number] = then
	}
	return number
}

func (t *translator) Read(f *frame) {
	switch {
	case f.hook != nil:
		t.readHook(f.hook)
	case f.Method == "":
		if then, ok := t.awaited[f.answers()]; ok {
			delete(t.awaited, f.answers())
			then(f.Error)
		}
	case f.ID != nil:
		t.readRequest(f)
	default:
		t.readNotification(f.Method, &f.Params)
	}
	t.proceed()
}

// proceed does whatever an input has made due.
func (t *translator) proceed() {
	t.settle()
	t.unpark()
}

func (t *translator) readNotification(method string, p *params) {
	switch method {
	case "turn/started":
		t.beginRun(p)
	case "turn/completed":
		t.endRun(p)
	case "item/started":
		t.beginItem(p)
	case "item/completed":
		t.endItem(p)
	case "item/agentMessage/delta":
		t.say(p, p.ItemID, p.Delta)
	case "item/reasoning/summaryTextDelta", "item/reasoning/textDelta", "item/plan/delta", "item/fileChange/patchUpdated":
		t.think(p)
	case "thread/tokenUsage/updated":
		t.readTotal(p)
	case "account/rateLimits/updated":
		t.readLimits(p)
	case "hook/completed":
		t.endHook(p)
	case "error":
		if p.WillRetry {
			t.readRetry(p)
		}
	case "model/rerouted":
		t.notice("Codex switched to the model "+p.ToModel+".", 0)
	}
}

func (t *translator) beginItem(p *params) {
	switch p.Item.Type {
	case itemCompaction:
		if t.ours(p) {
			t.turn.compacting = true
			t.notice("Codex is compacting the conversation.", compactionQuiet)
			t.stopRun()
		}
	case itemReasoning:
		t.think(p)
	default:
		t.startCall(p)
	}
}

func (t *translator) endItem(p *params) {
	switch i := p.Item; i.Type {
	case itemUserMessage:
		if t.ours(p) && i.ClientID == t.turn.prompt.ClientID {
			t.accept(p)
		}
	case itemAgentMessage:
		t.sayWhole(p)
	case itemCompaction:
		if t.ours(p) {
			t.turn.compacting = false
			t.recovered(p)
		}
	case itemSubagent:
		t.followSubagent(i)
	default:
		t.endCall(p)
	}
}

// followSubagent covers the time before a subagent's own thread speaks.
func (t *translator) followSubagent(i item) {
	run, known := t.runs[i.AgentThreadID]
	switch {
	case i.Kind == "started" && !known:
		t.runs[i.AgentThreadID] = ""
	case (i.Kind == "completed" || i.Kind == "interrupted") && run == "":
		delete(t.runs, i.AgentThreadID)
	}
}

func (t *translator) notice(sentence string, quiet time.Duration) {
	if t.turn != nil {
		t.Emit(agent.Notice{Text: agent.Detail(sentence), Quiet: quiet})
	}
}
