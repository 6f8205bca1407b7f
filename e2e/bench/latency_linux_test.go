package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// start runs a program until the benchmark ends.
func (r *rig) start(program string, args ...string) peer {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = r.box.Work, r.env
	stdin, err := cmd.StdinPipe()
	assert.NoError(r, err)
	stdout, err := cmd.StdoutPipe()
	assert.NoError(r, err)
	assert.NoError(r, cmd.Start())
	r.Cleanup(func() {
		stdin.Close()
		_ = cmd.Wait()
	})
	return peer{bufio.NewReader(stdout), stdin}
}

// poster returns a plain HTTP client with one connection, which leaves the cores to the daemon.
func (r *rig) poster() func(path, body string) string {
	info, err := r.client.Daemon(r.Context())
	assert.NoError(r, err)
	conn, err := net.Dial("unix", info.Socket)
	assert.NoError(r, err)
	r.Cleanup(func() { conn.Close() })
	replies := bufio.NewReader(conn)
	return func(path, body string) string {
		fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: drover\r\nContent-Length: %d\r\n\r\n%s", path, len(body), body)
		reply, err := http.ReadResponse(replies, nil)
		if err != nil {
			return err.Error()
		}
		defer reply.Body.Close()
		data, _ := io.ReadAll(reply.Body) // Its caller checks what it says.
		return string(data)
	}
}

func (r *rig) expect(text, part string) {
	if !strings.Contains(text, part) {
		r.Errorf("%q is missing from %s", part, text)
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	r := newRig(b, "")
	r.ask("scripted", "s", "warm up")
	post, sync, bare := r.poster(), syncer(r.home), r.start(*binary, "scripted-agent")
	bare.call("initialize", `{"protocolVersion":1}`)
	var session struct{ SessionID string }
	assert.NoError(r, json.Unmarshal(bare.call("session/new", fmt.Sprintf(`{"cwd":%q,"mcpServers":[]}`, r.box.Work)), &session))

	times := inTurns(2000, func() {
		r.expect(post("/v1/messages?wait=true", `{"session":"s","prompt":"hello"}`), `"text":"echo: hello"`)
	}, func() {
		sync()
		sync()
		r.expect(string(bare.call("session/prompt", `{"sessionId":"`+session.SessionID+`","prompt":[{"type":"text","text":"hello"}]}`)), "end_turn")
		sync()
	})
	report(b, figure{what: "a prompt's round trip, p50", unit: "ms", drover: times[0].median(), baseline: times[1].median(), atMost: 2.5})
}

func BenchmarkAdmissions(b *testing.B) {
	const clients, rounds, each = 64, 5, 50
	r := newRig(b, "")
	r.holdAccount()
	var posters []func(path, body string) string
	for range clients {
		posters = append(posters, r.poster())
	}
	raw := syncer(r.home)
	times := inTurns(rounds, func() {
		var all sync.WaitGroup
		for n, post := range posters {
			body := fmt.Sprintf(`{"session":"s%d","agent":"held","dir":%q,"prompt":"fix the flaky test"}`, n, r.box.Work)
			all.Go(func() {
				for range each {
					r.expect(post("/v1/messages", body), `"disposition":"queued"`)
				}
			})
		}
		all.Wait()
	}, func() {
		for range clients * each {
			raw()
		}
	})
	rate := func(s samples) float64 { return 1000 * clients * each / s.median() }
	report(b, figure{what: "durable admissions, 64 clients", unit: "/s", drover: rate(times[0]), baseline: rate(times[1]), atLeast: 0.6})
}

func BenchmarkGate(b *testing.B) {
	r := newRig(b, "")
	f := figure{what: "a tool call's gate, p50", unit: "ms", atMost: 4}
	_, err := fmt.Sscan(r.ask("probe", "s", "gate 500"), &f.drover, &f.baseline)
	assert.NoError(r, err)
	report(b, f)
}

func BenchmarkTimers(b *testing.B) {
	const waiting, lead, spread = 10_000, 30 * time.Second, 20 * time.Second
	r := newRig(b, "")
	r.holdAccount()
	first := time.Now().Add(lead)
	due := func(n int) time.Time { return first.Add(spread * time.Duration(n) / waiting) }
	var all sync.WaitGroup
	for client := range 16 {
		post := r.poster()
		all.Go(func() {
			for n := client; n < waiting; n += 16 {
				body := fmt.Sprintf(`{"session":"t%d","agent":"held","dir":%q,"prompt":"wait","deadline":%q}`, n, r.box.Work, due(n).Format(time.RFC3339Nano))
				r.expect(post("/v1/messages", body), `"disposition":"queued"`)
			}
		})
	}
	if all.Wait(); time.Now().After(first) {
		b.Fatal("the timers were not all set before the first was due")
	}
	var lateness samples
	for event, err := range r.client.Events(b.Context(), drover.EventQuery{Follow: true}) {
		var n int
		if assert.NoError(r, err); event.Type == drover.EventOutcome {
			_, err := fmt.Sscanf(event.Session, "t%d", &n)
			assert.NoError(r, err)
			if lateness.add(time.Since(due(n))); len(lateness) == waiting {
				break
			}
		}
	}
	report(b, figure{what: "a timer's lateness among 10,000, p99", unit: "ms", drover: lateness.at(0.99), atMost: 50})
}
