package acp

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
)

// puppetMain joins its standard streams to the test. When the test hangs up,
// it closes its output and lives on.
func puppetMain(socket string) error {
	test, err := net.Dial("unix", socket)
	if err != nil {
		return err
	}
	go func() { _, _ = io.Copy(test, os.Stdin) }()
	_, _ = io.Copy(os.Stdout, test)
	os.Stdout.Close()
	time.Sleep(agenttest.Patience)
	return nil
}

// A puppet is an agent process whose every line the test reads and writes.
type puppet struct {
	t       *testing.T
	socket  net.Conn
	input   *json.Decoder
	started chan startResult
}

type startResult struct {
	conn agent.Conn
	err  error
}

type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  struct {
		Code int `json:"code"`
	} `json:"error"`
}

// newPuppet begins a start, whose handshake is then up to the test.
func newPuppet(t *testing.T, launch agent.Launch) *puppet {
	t.Helper()
	return puppetOf(t, Adapter{}, launch)
}

func puppetOf(t *testing.T, adapter Adapter, launch agent.Launch) *puppet {
	t.Helper()
	dir, err := os.MkdirTemp("", "acp") //nolint:usetesting // t.TempDir can be too long for a socket.
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, "s")})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()

	p := &puppet{t: t, started: make(chan startResult, 1)}
	launch.Process = selfAs(t, "puppet", listener.Addr().String())
	go func() {
		conn, err := adapter.Start(t.Context(), launch)
		p.started <- startResult{conn, err}
	}()
	_ = listener.SetDeadline(time.Now().Add(agenttest.Patience))
	if p.socket, err = listener.Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.socket.Close() })
	_ = p.socket.SetDeadline(time.Now().Add(agenttest.Patience))
	p.input = json.NewDecoder(p.socket)
	return p
}

// readyPuppet is an agent with no capabilities, in session "s".
func readyPuppet(t *testing.T) (*puppet, driver) {
	t.Helper()
	p := newPuppet(t, agent.Launch{})
	p.initialize(`{}`)
	p.answer("session/new", `{"sessionId":"s"}`)
	return p, p.driver()
}

func (p *puppet) driver() driver {
	p.t.Helper()
	result := <-p.started
	return drive(p.t, result.conn, result.err)
}

// read takes the next message. A response has no method.
func (p *puppet) read(method string) message {
	p.t.Helper()
	var m message
	if err := p.input.Decode(&m); err != nil || m.Method != method {
		p.t.Fatalf("got %q, %v; want %q", m.Method, err, method)
	}
	return m
}

func (p *puppet) write(lines ...string) {
	for _, line := range lines {
		if _, err := io.WriteString(p.socket, line+"\n"); err != nil {
			p.t.Error(err)
			return
		}
	}
}

func (p *puppet) answer(method, result string) message {
	p.t.Helper()
	m := p.read(method)
	p.write(response(m, result))
	return m
}

func (p *puppet) refuse(method string, code int, text string) {
	p.t.Helper()
	p.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, p.read(method).ID, code, text))
}

func (p *puppet) initialize(capabilities string) {
	p.t.Helper()
	p.answer("initialize", `{"protocolVersion":1,"agentCapabilities":`+capabilities+`}`)
}

func response(to message, result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, to.ID, result)
}

func request(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params)
}

func notification(update string) string {
	return `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":` + update + `}}`
}

func chunk(kind, text string) string {
	return fmt.Sprintf(`{"sessionUpdate":"%s_chunk","content":{"type":"text","text":%q}}`, kind, text)
}

func says(text string) string { return chunk("agent_message", text) }
