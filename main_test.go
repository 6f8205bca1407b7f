package drover_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/codex/hook"
	"github.com/drover-sh/drover/internal/agent/scripted"
	"github.com/drover-sh/drover/internal/daemon"
	"github.com/drover-sh/drover/internal/sys/home"
)

// TestMain gives the examples a daemon, whose agent is this test binary.
func TestMain(m *testing.M) {
	hook.Main()
	var err error
	if len(os.Args) == 2 && os.Args[1] == "scripted-agent" {
		err = scripted.Serve(context.Background(), os.Stdin, os.Stdout, nil)
	} else {
		err = withDaemon(func() { m.Run() })
	}
	if err != nil {
		log.Fatal(err)
	}
}

func withDaemon(run func()) error {
	dir, err := os.MkdirTemp("", "drover-example-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	h, homeErr := home.At(filepath.Join(dir, "home"))
	self, selfErr := os.Executable()
	config := fmt.Sprintf("default_agent = 'scripted'\ncontinue.first_delay = '10ms'\n"+
		"agents.scripted = { kind = 'acp', command = [%q, 'scripted-agent'] }", self)
	os.Clearenv()
	// The examples work in the temporary folder, and a checkpoint must not copy the machine's.
	work := filepath.Join(dir, "work")
	if err := errors.Join(homeErr, selfErr, os.Mkdir(h.Dir, 0o700), os.Mkdir(work, 0o700), os.WriteFile(h.Config, []byte(config), 0o600),
		os.Setenv("DROVER_HOME", h.Dir), os.Setenv("TMPDIR", work)); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	return daemon.Serve(ctx, daemon.Options{Home: h, Log: slog.New(slog.DiscardHandler), Ready: func(drover.Daemon) {
		run()
		stop()
	}})
}
