package session_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/rules/session"
)

var epoch = time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)

// A harness plays the engine and the store for one session.
type harness struct {
	state    session.State
	world    session.World
	messages map[drover.MessageID]session.Message
	// given is the last message that the live process was handed.
	given drover.MessageID

	// branch is the one in the folder, and before the message that others come after.
	branch string
	before drover.Message
	// hung keeps a look from being answered, and gone is set if the worktree was removed.
	hung, gone bool

	tickets    int
	lastCall   session.Judged
	lastAnswer session.AnswerTool
}

func newHarness() *harness {
	derived := 0
	h := &harness{
		before:   drover.Message{ID: "before"},
		state:    session.State{Name: "s", Agent: "a", Dir: "/work"},
		messages: map[drover.MessageID]session.Message{},
		world: session.World{
			Now: epoch, Account: "acct", SlotFree: true,
			Policy: recovery.Policy{
				ContinueSettings: drover.ContinueSettings{Enabled: true, Limit: recovery.DefaultLimit},
				FirstDelay:       5 * time.Second, MaxDelay: 5 * time.Minute, ResetMargin: time.Minute, MaxWait: 192 * time.Hour,
			},
			Guards: session.Guards{DefaultPolicy: "workspace", LoopBreaker: true, ApprovalTimeout: 8 * time.Hour},
			NewID: func() drover.MessageID {
				derived++
				return drover.MessageID(fmt.Sprintf("auto%d", derived))
			},
		},
	}
	return h
}

func (h *harness) step(input session.Input) session.Duties {
	var duties session.Duties
	h.state, duties = session.Step(h.state, input, h.world)
	h.world.Holds, h.world.Today = duties.Holds, h.world.Today.Plus(duties.Spent)
	h.world.Totals = duties.Totals
	for _, message := range duties.Messages {
		h.messages[message.ID] = *message
	}
	for _, effect := range duties.Effects {
		switch effect := effect.(type) {
		case session.StartAgent:
			h.given = ""
		case session.Deliver:
			h.given = effect.ID
		case session.AnswerTool:
			h.lastAnswer = effect
		}
	}
	return duties
}

func (h *harness) looked() session.Input {
	return session.Looked{Folder: session.Folder{Branch: h.branch, Gone: h.gone}}
}

// reloaded is the state as a new daemon would read it from the store.
func (h *harness) reloaded() session.State {
	var open []*session.Message
	for _, message := range h.messages {
		if message.Open() {
			open = append(open, new(throughJSON(message)))
		}
	}
	slices.SortFunc(open, func(a, b *session.Message) int { return cmp.Compare(a.Position, b.Position) })
	return session.Restore(throughJSON(h.state), open)
}

func throughJSON[T any](value T) T {
	var copied T
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &copied)
	}
	if err != nil {
		panic(err)
	}
	return copied
}

func (h *harness) failure(text string) recovery.Reading {
	return recovery.Read(recovery.Report{Text: text}, h.world.Now, time.UTC)
}

func submit(id drover.MessageID, ifBusy drover.IfBusy) session.Submit {
	return session.Submit{SetsPolicy: true, Message: drover.Message{ID: id, Session: "s", Origin: drover.OriginPerson}, IfBusy: ifBusy}
}
