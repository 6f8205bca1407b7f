package acp

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// A rig is a real CLI in a box, and its model. One process serves many turns,
// since a start takes seconds.
type rig struct {
	*agenttest.Rig
	t       *testing.T
	scripts chan modelapi.Script
}

func newRig(t *testing.T, preset Preset) *rig {
	t.Helper()
	r := &rig{t: t, scripts: make(chan modelapi.Script, 1)}
	var script modelapi.Script
	r.Rig = agenttest.NewRig(t, Adapter{Preset: preset}, func(request modelapi.Request) modelapi.Reply {
		select {
		case script = <-r.scripts:
		default:
		}
		return script(request)
	})
	if spec := &r.Launch.Process; preset == Gemini {
		spec.Command, spec.Env = []string{sandbox.Gemini(t), "--acp"}, r.Box.GeminiEnv(t, r.API.URL)
	} else {
		spec.Command, spec.Env = []string{sandbox.OpenCode(t), "acp"}, r.Box.OpenCodeEnv(t, r.API.URL)
	}
	return r
}

// start resumes the conversation of the last start.
func (r *rig) start() driver {
	r.t.Helper()
	d := driver{r.Start().Conn, r.t}
	r.Launch.Conversation, r.Launch.Established = d.Greeting().Conversation, true
	return d
}

// play sets what the model does from now on.
func (r *rig) play(first modelapi.Reply, rest ...modelapi.Reply) {
	select {
	case <-r.scripts:
	default:
	}
	r.scripts <- modelapi.Sequence(first, rest...)
}

func (r *rig) lastRequest() modelapi.Request {
	requests := r.API.Requests()
	return requests[len(requests)-1]
}

func (r *rig) write(folder, name, content string) string {
	r.t.Helper()
	path := filepath.Join(folder, name)
	agenttest.WriteFile(r.t, path, content)
	return path
}

func (d driver) exit() {
	d.t.Helper()
	d.Close()
	await[agent.Exited](d)
}

func only[E agent.Event](events []agent.Event) (found []agent.Event) {
	for _, event := range events {
		if _, ok := event.(E); ok {
			found = append(found, event)
		}
	}
	return found
}

func endOf(t *testing.T, events []agent.Event) agent.TurnEnded {
	t.Helper()
	last := events[len(events)-1]
	ended, ok := last.(agent.TurnEnded)
	if !ok {
		t.Fatalf("the turn ended with %s", describe(last))
	}
	return ended
}

func readingOf(ended agent.TurnEnded) recovery.Reading {
	return recovery.Read(ended.Report, time.Now(), time.UTC)
}

func apiError(status int, message string) modelapi.Reply {
	return modelapi.Error(modelapi.Failure{Status: status, Message: message})
}
