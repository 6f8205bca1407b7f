package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/sys/assert"
)

func (r *rig) node() string { return filepath.Join(*peerTools, "node") }

// acpx returns a way to run the pinned peer on the scripted agent. Each session
// that it opens is closed when the benchmark ends.
func (r *rig) acpx() (open func(session string), prompt func(session string)) {
	script, err := filepath.Abs("peer/node_modules/acpx/dist/cli.js")
	assert.NoError(r, err)
	run := func(args ...string) string {
		return r.run(r.node(), append([]string{script, "--agent", *binary + " scripted-agent", "--format", "quiet"}, args...)...)
	}
	prompt = func(session string) { r.expect(run("prompt", "-s", session, "hello"), "echo: hello") }
	return func(session string) {
		run("sessions", "new", "--name", session)
		r.Cleanup(func() { run("sessions", "close", session) })
		prompt(session)
	}, prompt
}

func BenchmarkRun(b *testing.B) {
	r := newRig(b, "")
	open, prompt := r.acpx()
	open("s")
	var ours, theirs samples
	for range 10 {
		theirs.time(func() { prompt("s") })
		ours = append(ours, inTurns(20, func() { r.expect(r.drover("run", "-s", "s", "hello"), "echo: hello") })[0]...)
	}
	report(b, figure{what: "drover run as a process, p50", unit: "ms", drover: ours.median(), baseline: theirs.median(), atMost: 0.01})
}

// inBox returns the processes of a program that have the box's HOME.
func (r *rig) inBox(program string) (found []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if p := process(pid); strings.HasPrefix(p.read("cmdline"), program+"\x00") && strings.Contains(p.read("environ"), "HOME="+r.box.Home+"\x00") {
			found = append(found, p)
		}
	}
	return found
}

func proportional(processes ...process) (megabytes float64) {
	for _, p := range processes {
		megabytes += p.megabytes("Pss")
	}
	return megabytes
}

func BenchmarkSessionMemory(b *testing.B) {
	const sessions = 10
	// The probe is another binary, so that the agents share none of drover's pages.
	r := newRig(b, "max_parallel = 100")
	daemon := r.daemon()
	r.ask("probe", "first", "stream 1")
	time.Sleep(settling)
	before := proportional(append(daemon.children(), daemon)...)
	for n := range sessions {
		r.ask("probe", fmt.Sprint("s", n), "stream 1")
	}
	time.Sleep(settling)
	keepers := daemon.children()
	ours := proportional(append(keepers, daemon)...) - before

	open, _ := r.acpx()
	for n := range sessions {
		open(fmt.Sprint("s", n))
	}
	time.Sleep(settling)
	owners := r.inBox(r.node())
	if len(keepers) != sessions+1 || len(owners) != sessions {
		b.Fatalf("%d keepers and %d processes of acpx are alive", len(keepers), len(owners))
	}
	report(b, figure{what: "each live session, proportional set", unit: "MB", drover: ours / sessions, baseline: proportional(owners...) / sessions, atMost: 0.1})
}
