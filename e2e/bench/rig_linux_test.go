package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc/proctest"

	"golang.org/x/sys/unix"
)

// A rig is a fresh home with a running daemon.
type rig struct {
	*testing.B
	box    sandbox.Box
	home   string
	env    []string
	client *drover.Client
}

// A config that was written less than configSettles ago is read anew for every request.
const configSettles = 3 * time.Second

// newRig has the scripted agent by default, and the probe.
func newRig(b *testing.B, settings string) *rig {
	defer time.Sleep(configSettles)
	return startRig(b, settings)
}

func startRig(b *testing.B, settings string) *rig {
	if *binary == "" {
		b.Skip("use make bench")
	}
	box := sandbox.New(b)
	r := &rig{B: b, box: box, home: filepath.Join(box.Home, "drover")}
	r.env = box.Env("DROVER_HOME=" + r.home)
	self, err := os.Executable()
	assert.NoError(r, err)
	assert.NoError(r, os.Mkdir(r.home, 0o700))
	assert.NoError(r, os.WriteFile(filepath.Join(r.home, "config.toml"), fmt.Appendf(nil, `default_agent = "scripted"
		agents.scripted = { kind = "acp", command = [%q, "scripted-agent"] }
		agents.held = { kind = "acp", command = [%[1]q, "scripted-agent"] }
		agents.probe = { kind = "acp", command = [%q, %q] }
		%s`, *binary, self, probeArgument, settings), 0o600))
	r.client = r.newClient()
	r.drover("daemon", "start")
	b.Cleanup(func() { r.drover("daemon", "stop") })
	return r
}

// newClient has a connection of its own. Like curl, it sends no environment.
func (r *rig) newClient() *drover.Client {
	client, err := drover.NewClient(drover.Options{Home: r.home, Caller: &drover.Caller{Dir: r.box.Work}})
	assert.NoError(r, err)
	r.Cleanup(client.Close)
	return client
}

func (r *rig) run(program string, args ...string) string {
	r.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.box.Work, r.env, &stdout, &stderr
	if err := cmd.Run(); err != nil {
		r.Fatalf("%s %q: %v\n%s%s", program, args, err, &stdout, &stderr)
	}
	return stdout.String()
}

func (r *rig) drover(args ...string) string {
	r.Helper()
	return r.run(*binary, args...)
}

func (r *rig) send(request drover.Request) drover.Message {
	r.Helper()
	message, err := r.client.Send(r.Context(), request)
	assert.NoError(r, err)
	if !message.Disposition.Admitted() {
		r.Fatalf("not admitted: %s", message.Reason)
	}
	return message
}

func (r *rig) completed(id drover.MessageID) drover.Message {
	r.Helper()
	message, err := r.client.Wait(r.Context(), id)
	assert.NoError(r, err)
	if message.Outcome != drover.OutcomeCompleted {
		r.Fatalf("%s: %s%s", message.Outcome, message.StopDetail, message.Reason)
	}
	return message
}

func (r *rig) ask(agent, session, prompt string) string {
	r.Helper()
	return r.completed(r.send(drover.Request{Agent: agent, Session: session, Prompt: prompt}).ID).Text
}

// holdAccount makes all work for the agent "held" wait.
func (r *rig) holdAccount() {
	first := r.send(drover.Request{Agent: "held", Prompt: "!limit 100h"})
	for event, err := range r.client.Events(r.Context(), drover.EventQuery{Message: first.ID, Follow: true}) {
		if assert.NoError(r, err); event.Type == drover.EventWaiting {
			return
		}
	}
}

func (r *rig) daemon() process {
	r.Helper()
	info, err := r.client.Daemon(r.Context())
	assert.NoError(r, err)
	return process(info.PID)
}

// syncer returns the floor of a durable write: an append and an fdatasync, on the store's disk.
func syncer(dir string) func() {
	file, err := os.CreateTemp(dir, "raw")
	record := make([]byte, 256)
	return func() {
		if err == nil {
			_, err = file.Write(record)
		}
		if err == nil {
			err = syscall.Fdatasync(int(file.Fd()))
		}
		if err != nil {
			panic(err)
		}
	}
}

// A process is read through /proc.
type process int

func (p process) read(file string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, file)) // One that is gone uses nothing.
	return string(data)
}

// megabytes reads a field such as Rss or Pss.
func (p process) megabytes(field string) float64 {
	var kilobytes float64
	_, after, _ := strings.Cut(p.read("smaps_rollup"), "\n"+field+":")
	_, _ = fmt.Sscan(after, &kilobytes)
	return kilobytes / 1024
}

// cpu is that of all its threads, by its own clock.
func (p process) cpu() time.Duration {
	var spent unix.Timespec
	if err := unix.ClockGettime(int32(^p<<3|2), &spent); err != nil { // As clock_getcpuclockid makes the id.
		panic(err)
	}
	return time.Duration(spent.Nano())
}

func (p process) children() (children []process) {
	for _, child := range proctest.Children(int(p)) {
		children = append(children, process(child))
	}
	return children
}
