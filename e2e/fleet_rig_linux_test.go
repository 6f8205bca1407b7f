package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/store/pgtest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// A fleet is several machines with one PostgreSQL. They share only the folder that they work in.
type fleet struct {
	*user
	server   *pgtest.Server
	database string
	hosts    []*host
	// serves is the hosts' binary. One with the race detector is slow to run git.
	serves string
}

// A host is a machine with a daemon, and a network to the database that can be cut.
type host struct {
	*user
	name string
	link *pgtest.Link
	url  string
	// argv starts the daemon.
	argv   []string
	client *drover.Client

	process *exec.Cmd
	exited  chan struct{}
}

func newFleet(t *testing.T) *fleet {
	f := &fleet{user: newUser(t), server: pgtest.Start(t), serves: binary()}
	f.database, f.program = f.server.NewDatabase(), plainBinary()
	return f
}

// newTrio has the hosts a, b and c, with the same settings.
func newTrio(t *testing.T, settings string, flags ...string) (f *fleet, a, b, c *host) {
	f = newFleet(t)
	for _, name := range []string{"a", "b", "c"} {
		f.add(name, settings, flags...).serve()
	}
	return f, f.hosts[0], f.hosts[1], f.hosts[2]
}

// add returns a host that is yet to be started. Its agents each hold a lock on their
// session, and note in the file "twins" if another has it.
func (f *fleet) add(name, settings string, flags ...string) *host {
	h := &host{user: anotherUser(f.T), name: name, link: f.server.Link(f.T)}
	h.box.Work, h.url, h.program = f.box.Work, pgtest.URL(h.link.Address, f.database), plainBinary()
	h.argv = append([]string{f.serves, "serve", "--database", h.url, "--name", name}, flags...)
	flock, err := exec.LookPath("flock")
	assert.NoError(f, err)
	guard := fmt.Sprintf(`exec 9>%s/"lock-$DROVER_SESSION"; %s -n 9 || echo "$DROVER_SESSION" >>%s; exec "$@"`, f.box.Tmp, flock, f.path("twins"))
	h.configure(fmt.Sprintf("default_agent = 'scripted'\nkeep_awake = false\n%s\n[agents.scripted]\nkind = 'acp'\ncommand = ['sh', '-c', %q, 'sh', %q, 'scripted-agent', '--state', %q]\nwrite = [%[4]q, %q]\n",
		settings, guard, plainBinary(), filepath.Join(h.box.Home, "scripted"), f.box.Tmp))
	h.client, err = drover.NewClient(drover.Options{Home: h.home, Caller: &drover.Caller{Dir: f.box.Work}})
	assert.NoError(f, err)
	f.Cleanup(h.leaveFleet)
	f.hosts = append(f.hosts, h)
	return h
}

func (h *host) serve() *host {
	h.Helper()
	log, err := os.OpenFile(filepath.Join(h.home, "daemon.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	assert.NoError(h, err)
	defer log.Close()
	process, exited := exec.Command(h.argv[0], h.argv[1:]...), make(chan struct{})
	process.Env, process.Stderr = h.with("WHOSE=daemon-"+h.name).command().Env, log
	assert.NoError(h, process.Start())
	h.process, h.exited = process, exited
	go func() {
		defer close(exited)
		_ = process.Wait()
	}()
	h.eventually(patience, "host "+h.name+" answers", func() bool {
		select {
		case <-exited:
			h.Fatalf("host %s ended with %s", h.name, process.ProcessState)
		default:
		}
		_, err := h.client.Daemon(h.Context())
		return err == nil
	})
	return h
}

func (h *host) signal(signal syscall.Signal) { assert.NoError(h, h.process.Process.Signal(signal)) }

func (h *host) end(signal syscall.Signal) {
	h.signal(signal)
	<-h.exited
}

func (h *host) leaveFleet() {
	if h.client.Close(); h.process != nil {
		h.link.Mend()
		_ = h.process.Process.Signal(syscall.SIGCONT) // It may have ended.
		_ = h.process.Process.Signal(syscall.SIGTERM)
		<-h.exited
		if log := h.daemonLog(); strings.Contains(log, pgtest.Password) {
			h.Errorf("the password is in the log of host %s", h.name)
		}
	}
}

// sends returns a message that went to a new session on another host.
func (h *host) sends(to *host, session, prompt string, flags ...string) drover.Message {
	h.Helper()
	return h.message(0, append([]string{"send", "-s", session, "--label", "host=" + to.name, prompt}, flags...)...)
}

func (h *host) awaitState(other *host, state drover.HostState) {
	h.Helper()
	h.eventually(patience, fmt.Sprintf("host %s is %s", other.name, state), func() bool {
		hosts, _ := h.client.Hosts(h.Context()) // The database may be away.
		return slices.ContainsFunc(hosts, func(is drover.Host) bool { return is.Name == other.name && is.State == state })
	})
}

// holds reports whether any row of any table has some text.
func (f *fleet) holds(text string) bool {
	return f.server.Count(f.database, `SELECT count(*) FROM pg_tables
		WHERE schemaname = 'public' AND strpos(query_to_xml('SELECT * FROM ' || tablename, false, false, '')::text, $1) > 0`, text) > 0
}
