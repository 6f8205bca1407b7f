package acp

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/proc"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// A rig is a real CLI in a box, and its model. One process serves many turns,
// since a start takes seconds.
type rig struct {
	t       *testing.T
	preset  Preset
	box     sandbox.Box
	api     *modelapi.Server
	launch  agent.Launch
	scripts chan modelapi.Script
}

func newRig(t *testing.T, preset Preset) *rig {
	t.Helper()
	r := &rig{t: t, preset: preset, box: sandbox.New(t), scripts: make(chan modelapi.Script, 1)}
	var script modelapi.Script
	r.api = modelapi.Start(t, func(request modelapi.Request) modelapi.Reply {
		select {
		case script = <-r.scripts:
		default:
		}
		return script(request)
	})
	r.launch.Process = proc.Spec{Dir: r.box.Work}
	if spec := &r.launch.Process; preset == Gemini {
		spec.Command, spec.Env = []string{sandbox.Gemini(t), "--acp"}, r.box.GeminiEnv(t, r.api.URL)
	} else {
		spec.Command, spec.Env = []string{sandbox.OpenCode(t), "acp"}, r.box.OpenCodeEnv(t, r.api.URL)
	}
	return r
}

// start resumes the conversation of the last start.
func (r *rig) start() driver {
	r.t.Helper()
	conn, err := Adapter{Preset: r.preset}.Start(r.t.Context(), r.launch)
	d := drive(r.t, conn, err)
	r.launch.Conversation, r.launch.Established = d.Greeting().Conversation, true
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
	requests := r.api.Requests()
	return requests[len(requests)-1]
}

func (r *rig) write(folder, name, content string) string {
	r.t.Helper()
	path := filepath.Join(folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		r.t.Fatal(err)
	}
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
