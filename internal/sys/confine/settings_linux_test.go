package confine_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/sandbox/hosts"
)

// answer serves HTTP, and counts the requests.
func (w *world) answer(listener net.Listener) *atomic.Int32 {
	var requests atomic.Int32
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) })}}
	server.Start()
	w.Cleanup(server.Close)
	return &requests
}

// host stands in for one on the network. Clients take a proxy to all of loopback but 127.0.0.1.
func (w *world) host(ip string) (address string, requests *atomic.Int32) {
	listener, err := net.Listen("tcp", ip+":0")
	assert.NoError(w.T, err)
	return listener.Addr().String(), w.answer(listener)
}

func testHosts(w *world) {
	w.needs("curl")
	listed, _ := w.host("127.0.0.2")
	provider, _ := w.host("127.0.0.3")
	local, _ := w.host("127.0.0.1")
	other, strays := w.host("127.0.0.4")
	otherLocal, localStrays := w.host("127.0.0.1")
	w.setenv("LISTED="+listed, "PROVIDER=http://"+provider, "LOCAL="+local, "UNLISTED="+other, "UNLISTED_LOCAL="+otherLocal)
	w.passes(w.inProject(), `curl -fsS $UNLISTED $UNLISTED_LOCAL`)

	w.cfg.Sandbox.Network = hosts.List{"127.0.0.2", local}
	if !w.mechanism.LimitsHosts() {
		if _, err := w.try(w.inProject(), "true"); err == nil || !strings.Contains(err.Error(), "cannot hold agents to the hosts") {
			w.Errorf("a list that cannot be enforced gave %v", err)
		}
		return
	}
	confined, err := w.sandbox().Agent(w.shell(w.project), w.inProject(), agent.Footprint{Endpoints: []string{"PROVIDER"}}, config.Agent{})
	assert.NoError(w.T, err)
	var mu sync.Mutex
	var refusals []string
	confined.OnRefusal(func(sentence string) {
		mu.Lock()
		defer mu.Unlock()
		refusals = append(refusals, sentence)
	})
	output := w.feed(w.start(confined.Spec), `set -ex
		curl -fsS $LISTED $PROVIDER $LOCAL --fail-early
		curl -fsS --proxytunnel $LISTED
		for way in $UNLISTED "--proxytunnel $UNLISTED" "--noproxy 127.0.0.4 $UNLISTED" $UNLISTED_LOCAL https://unlisted.test; do
			if curl -fsS $way; then exit; fi
		done
		echo all held`)
	if !strings.HasSuffix(output, "all held\n") || strays.Load() != 1 || localStrays.Load() != 1 {
		w.Errorf("unlisted hosts had %d and %d requests, and one each before the list:\n%s", strays.Load(), localStrays.Load(), output)
	}
	mu.Lock()
	defer mu.Unlock()
	if !slices.EqualFunc(refusals, []string{other, other, "unlisted.test:443"}, strings.Contains) {
		w.Errorf("the refusals are %q", refusals)
	}
	if result, err := w.try(w.inProject(), "curl -fsS $PROVIDER"); err != nil || !strings.Contains(result.Output, "refused a connection to "+provider) {
		w.Errorf("a check that calls the agent's provider gave %+v, %v", result, err)
	}
	w.testOwnProxy()
	w.testWayIn()
}

// testOwnProxy has listed hosts reached through the person's proxy.
func (w *world) testOwnProxy() {
	proxy := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			_, _ = fmt.Fprintln(out, "relayed to", r.Host)
		} else if conn, buffered, err := http.NewResponseController(out).Hijack(); err == nil {
			defer conn.Close()
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
			_, _ = http.ReadRequest(buffered.Reader)
			_, _ = fmt.Fprintln(conn, "HTTP/1.0 200 OK\r\n\r\ntunnelled to", r.Host)
		}
	}))
	defer proxy.Close()
	w.setenv("http_proxy="+proxy.URL, "https_proxy="+proxy.URL)
	w.cfg.Sandbox.Network = hosts.List{"*.listed.test"}
	w.passes(w.inProject(), `
		curl -fsS a.listed.test | grep 'relayed to a.listed.test'
		curl -fsS --proxytunnel b.listed.test | grep 'tunnelled to b.listed.test:80'
		curl -sS unlisted.test | grep 'does not let you reach'`)
}

// testWayIn has drover reach an agent's own server, as it does OpenCode's.
func (w *world) testWayIn() {
	spec := w.shell(w.project)
	spec.Command = []string{"python3", "-ISuc", `import socket
server = socket.create_server(("127.0.0.1", 4096)); print(); server.accept()[0].send(b"inside")`}
	confined, err := w.sandbox().Code(spec, w.inProject())
	assert.NoError(w.T, err)
	process := w.start(confined.Spec)
	_, err = process.Stdout.Read(make([]byte, 1))
	assert.NoError(w.T, err)
	conn, err := process.Dial(w.Context(), "127.0.0.1:4096")
	assert.NoError(w.T, err)
	defer conn.Close()
	if got, err := io.ReadAll(conn); string(got) != "inside" {
		w.Errorf("the agent's server said %q, %v", got, err)
	}
}

// testOpened has each key open what it names and no more, and an agent keep what is its own.
func testOpened(w *world) {
	w.needs("curl")
	for _, name := range []string{".aws/credentials", ".netrc", ".ssh/known_hosts", "dotfiles/ssh-config", ".codex/auth.json"} {
		w.write(name, secret)
	}
	w.person(`ln -s ~/dotfiles/ssh-config ~/.ssh/config`)
	w.setenv("NPM_TOKEN="+secret, "GITHUB_TOKEN="+secret, "AWS_REGION=north",
		"SSH_AUTH_SOCK="+w.serve(".ssh/agent/socket"), "DOCKER_HOST=unix://"+w.serve(".docker/run/docker.sock"))
	w.serve(".docker/run/other.sock")
	w.cfg.Sandbox.Write = []string{w.path("data/new")}
	w.cfg.Sandbox.Read = []string{w.path(".aws"), w.path(".docker/run/docker.sock")}
	w.cfg.Sandbox.Env = []string{"NPM_TOKEN", "SSH_AUTH_SOCK"}
	confined, err := w.sandbox().Agent(w.shell(w.project), w.inProject(), w.footprint(), config.Agent{Write: []string{w.path(".mine")}})
	assert.NoError(w.T, err)
	output := w.feed(w.start(confined.Spec), `set -ex
		not() { if "$@"; then exit; fi; }
		touch ~/data/new/file ~/.mine/file; not touch ~/data/file
		reads ~/.aws/credentials; not touch ~/.aws/new; not reads ~/.netrc
		printenv NPM_TOKEN; printenv AWS_REGION; not printenv GITHUB_TOKEN
		dials $SSH_AUTH_SOCK; not reads ~/.ssh/id_ed25519
		dials ${DOCKER_HOST#unix://}; not dials ~/.docker/run/other.sock
		reads ~/.ssh/known_hosts; reads ~/.ssh/config
		cd ~/.codex; reads auth.json; echo refreshed >next; mv next auth.json; mkdir sessions; echo turn >sessions/one
		echo all held`)
	if !strings.HasSuffix(output, "all held\n") {
		w.Error(output)
	}
}

// testHints has the errors of real tools lead to the key that ends them.
func testHints(w *world) {
	w.write(".aws/credentials", secret)
	w.write("data/file", "")
	w.setenv("NPM_TOKEN=" + secret)
	for _, c := range []struct {
		line, key, value string
		list             *[]string
	}{
		{`touch ~/data/new`, "write", w.path("data"), &w.cfg.Sandbox.Write},
		{`cat ~/.aws/credentials`, "read", w.path(".aws/credentials"), &w.cfg.Sandbox.Read},
		{`: ${NPM_TOKEN?}`, "env", "NPM_TOKEN", &w.cfg.Sandbox.Env},
	} {
		result, err := w.try(w.inProject(), c.line)
		if want := fmt.Sprintf("add %s = [%q] under [sandbox]", c.key, c.value); err != nil || !strings.Contains(result.Output, want) {
			w.Errorf("%s gave %+v, %v; want the hint to %s", c.line, result, err, want)
		}
		*c.list = []string{c.value}
		w.passes(w.inProject(), c.line)
	}
}
