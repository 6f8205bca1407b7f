package proc

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
)

// ownerVariable turns the test binary into a daemon that runs one script.
const ownerVariable = "TEST_OWNER_SCRIPT"

// dialVariable turns it into a client of a socket, which stays until the other
// end hangs up, unless it has an argument.
const dialVariable = "TEST_DIAL"

func TestMain(m *testing.M) {
	if script := os.Getenv(ownerVariable); script != "" {
		own(script)
		return
	}
	if path := os.Getenv(dialVariable); path != "" {
		dial(path)
		return
	}
	m.Run()
}

func dial(path string) {
	conn, err := net.Dial("unix", path)
	if err != nil {
		log.Fatal(err)
	}
	if len(os.Args) == 1 {
		_, _ = io.Copy(io.Discard, conn)
	}
}

// own prints its keeper's pid and then the script's output, and lives until
// its stdin ends.
func own(script string) {
	tracker, err := OpenTracker(context.Background(), "tracker")
	if err != nil {
		log.Fatal(err)
	}
	spec := shell(".", script)
	spec.Tracker = tracker
	p, err := Start(spec)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.keeper.Process.Pid)
	go func() { _, _ = io.Copy(os.Stdout, p.Stdout) }()
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = tracker.Close()
}

func shell(dir, script string) Spec {
	return Spec{Command: []string{"sh", "-c", script}, Dir: dir, Env: []string{"PATH=/usr/bin:/bin"}}
}

func start(t *testing.T, spec Spec) *Process {
	t.Helper()
	p, err := Start(spec)
	assert.NoError(t, err)
	t.Cleanup(func() {
		p.Close()
		p.Wait()
	})
	return p
}

func readAll(t *testing.T, r io.Reader) string {
	t.Helper()
	all, err := io.ReadAll(r)
	assert.NoError(t, err)
	return string(all)
}

func writeFile(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	assert.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	assert.NoError(t, os.WriteFile(path, []byte(content), mode))
}
