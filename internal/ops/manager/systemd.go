package manager

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

const unitFormat = `# Written by "drover service install", which replaces it each time.
# Keep changes of your own in a drop-in: systemctl --user edit.
[Unit]
Description=drover, the supervisor for coding agents
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart=%s
WorkingDirectory=/
%s# A daemon that was stopped on purpose exits 0.
Restart=on-failure
RestartSec=%d
# Only the daemon gets SIGTERM, and it ends its agents in order.
KillMode=mixed
TimeoutStopSec=%d
# One tool that runs out of memory must not end all work.
OOMPolicy=continue

[Install]
WantedBy=default.target
`

func unit(j job) (string, error) {
	program := j.command[0]
	if strings.ContainsAny(program, `"'\`) {
		return "", fmt.Errorf("systemd runs no program with a quote or a backslash in its path; move %s to a plainer one", program)
	}
	// A $ starts a variable in arguments, and nowhere else.
	command := []string{unitWord(program)}
	for _, argument := range j.command[1:] {
		command = append(command, unitWord(strings.ReplaceAll(argument, "$", "$$")))
	}
	var env strings.Builder
	for _, v := range j.env {
		fmt.Fprintf(&env, "Environment=%s\n", unitWord(v.name+"="+v.value))
	}
	return fmt.Sprintf(unitFormat, strings.Join(command, " "), env.String(), restartSeconds, stopSeconds), nil
}

func unitWord(word string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`).Replace(word) + `"`
}

type systemd struct{ Service }

func (s systemd) ctl(ctx context.Context, args ...string) error {
	_, err := run(ctx, s.Tool, append([]string{"--user"}, args...)...)
	return err
}

func (s systemd) probe(ctx context.Context) error {
	const otherwise = "have another service manager run `drover serve`, or go without: any command starts the daemon"
	if s.Tool == "" {
		return errors.New("this machine has no systemd, since there is no systemctl on PATH; " + otherwise)
	}
	if err := s.ctl(ctx, "show", "--property=Version"); err != nil {
		return fmt.Errorf("systemd is not running for this user (%w); log in as the user and not through su, %s", err, otherwise)
	}
	return nil
}

func (s systemd) reload(ctx context.Context) error { return s.ctl(ctx, "daemon-reload") }

// enable gives the path, since the manager's XDG_CONFIG_HOME may not be the shell's.
func (s systemd) enable(ctx context.Context) error {
	if err := s.ctl(ctx, "enable", s.File); err != nil {
		return err
	}
	return s.reload(ctx)
}

func (s systemd) disable(ctx context.Context) error { return s.ctl(ctx, "disable", s.Name) }

// start restarts, since a plain start would take a daemon on its way out for a running one.
func (s systemd) start(ctx context.Context) error { return s.ctl(ctx, "restart", s.Name) }

func (s systemd) stop(ctx context.Context) error { return s.ctl(ctx, "stop", s.Name) }

func (s systemd) state(ctx context.Context) (state State, err error) {
	said, err := run(ctx, s.Tool, "--user", "show", "--property=MainPID,UnitFileState", s.Name)
	for line := range strings.Lines(said) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), "="); name {
		case "MainPID":
			state.PID, _ = strconv.Atoi(value)
		case "UnitFileState":
			state.Enabled = value == "enabled"
		}
	}
	return state, err
}

// LingerCommand is for a person whom [Linger] failed.
func LingerCommand() string { return fmt.Sprint("sudo loginctl enable-linger ", os.Getuid()) }

// Lingers reports whether systemd keeps this user's services running after they log out.
func Lingers(ctx context.Context) bool {
	said, _ := run(ctx, "loginctl", "show-user", strconv.Itoa(os.Getuid()), "--property=Linger") // It knows no user who is away and does not linger.
	return strings.TrimSpace(said) == "Linger=yes"
}

// Linger turns that on, if it takes no password. [Lingers] tells.
func Linger(ctx context.Context) {
	if !Lingers(ctx) {
		_, _ = run(ctx, "loginctl", "--no-ask-password", "enable-linger", strconv.Itoa(os.Getuid()))
	}
}
