package manager

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"strconv"
	"strings"
	"time"
)

// The keepers outlive a daemon that crashed just long enough to end its agents, and
// need AbandonProcessGroup for that. Interactive keeps builds from being throttled.
const propertyListFormat = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- Written by "drover service install", which replaces it each time. -->
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key>
  <array>
%s  </array>
  <key>EnvironmentVariables</key>
  <dict>
%s  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>%d</integer>
  <key>ExitTimeOut</key><integer>%d</integer>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`

const unloadPoll = 50 * time.Millisecond

func propertyList(label string, j job) string {
	var command, env strings.Builder
	for _, word := range j.command {
		fmt.Fprintf(&command, "    <string>%s</string>\n", html.EscapeString(word))
	}
	for _, v := range j.env {
		fmt.Fprintf(&env, "    <key>%s</key><string>%s</string>\n", v.name, html.EscapeString(v.value))
	}
	return fmt.Sprintf(propertyListFormat, label, command.String(), env.String(), restartSeconds, stopSeconds)
}

type launchd struct{ Service }

func domain() string { return fmt.Sprint("gui/", os.Getuid()) }

func (l launchd) target() string { return domain() + "/" + l.Name }

func (l launchd) ctl(ctx context.Context, args ...string) error {
	_, err := run(ctx, l.Tool, args...)
	return err
}

func (l launchd) probe(ctx context.Context) error {
	if l.Tool == "" {
		return errors.New("there is no launchctl on PATH; add /bin to it")
	}
	if err := l.ctl(ctx, "print", domain()); err != nil {
		return fmt.Errorf("launchd has no session for this user (%w); log in at the screen first", err)
	}
	return nil
}

func (l launchd) enable(ctx context.Context) error { return l.ctl(ctx, "enable", l.target()) }

// disable has nothing to do: launchd loads at login whatever file is there.
func (launchd) disable(context.Context) error { return nil }

// start loads the service anew, since only then does launchd read its file.
func (l launchd) start(ctx context.Context) error {
	if err := l.stop(ctx); err != nil {
		return err
	}
	return l.ctl(ctx, "bootstrap", domain(), l.File)
}

func (l launchd) loaded(ctx context.Context) bool { return l.ctl(ctx, "print", l.target()) == nil }

func (l launchd) stop(ctx context.Context) error {
	if !l.loaded(ctx) {
		return nil
	}
	// It may return, or even fail, while the unloading goes on.
	err := l.ctl(ctx, "bootout", l.target())
	for deadline := time.Now().Add(toolLimit); l.loaded(ctx); time.Sleep(unloadPoll) {
		if time.Now().After(deadline) {
			return errors.Join(fmt.Errorf("launchd has not unloaded %s", l.Name), err)
		}
	}
	return ctx.Err()
}

func (l launchd) state(ctx context.Context) (State, error) {
	overrides, err := run(ctx, l.Tool, "print-disabled", domain())
	disabled := func(word string) bool { return strings.Contains(overrides, `"`+l.Name+`" => `+word) }
	state := State{Enabled: err == nil && !disabled("disabled") && !disabled("true")}
	said, _ := run(ctx, l.Tool, "print", l.target()) // One that is stopped is not loaded.
	for line := range strings.Lines(said) {
		if pid, found := strings.CutPrefix(strings.TrimSpace(line), "pid = "); found {
			state.PID, _ = strconv.Atoi(pid)
		}
	}
	return state, err
}
