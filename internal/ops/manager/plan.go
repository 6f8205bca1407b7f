package manager

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/drover-sh/drover/internal/agent/known"
	"github.com/drover-sh/drover/internal/sys/home"
)

// carried are the variables that a service gets from the shell that installs it. They
// say where things are and how text is read, and none can hold a secret.
var carried = append(known.DirVariables(),
	"HOME", "SHELL", "LANG", "LC_ALL", "TZ",
	"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
)

// A Plan is a service with the text of its file.
type Plan struct {
	Service
	Text string
}

// A Shell is where a service is installed from.
type Shell struct {
	// OS is as in runtime.GOOS.
	OS     string
	Getenv func(string) string
	// Program is the absolute path of drover.
	Program string
}

// A job is what a manager is to run.
type job struct {
	command []string
	env     []variable
}

type variable struct{ name, value string }

// NewPlan changes nothing, and needs no manager.
func NewPlan(h home.Home, shell Shell) (Plan, error) {
	s, err := Locate(h, shell)
	if err != nil {
		return Plan{}, err
	}
	if regexp.MustCompile(`/go-build\d*/|/[0-9a-f]{64}-d/`).MatchString(s.Program) {
		return Plan{}, errors.New("this drover is a temporary build of `go run`, which Go will delete; use `go install`, and install the service with that binary")
	}
	j := job{command: []string{s.Program, "serve", "--managed", "--state", h.Dir, "--config", h.Config}, env: environment(h, shell.Getenv)}
	words := slices.Clone(j.command)
	for _, v := range j.env {
		words = append(words, v.name+"="+v.value)
	}
	for _, word := range words {
		if !utf8.ValidString(word) || strings.ContainsFunc(word, unicode.IsControl) {
			return Plan{}, fmt.Errorf("a service's file cannot hold %.200q; use a value that is plain text on one line", word)
		}
	}
	plan := Plan{Service: s}
	if s.Kind == Launchd {
		plan.Text = propertyList(s.Name, j)
	} else {
		plan.Text, err = unit(j)
	}
	return plan, err
}

// Locate says where a home's service is, or would be.
func Locate(h home.Home, shell Shell) (Service, error) {
	user := shell.Getenv("HOME")
	if !filepath.IsAbs(user) {
		return Service{}, errors.New("HOME is not set, so there is nowhere to put a service; set HOME")
	}
	// Each home may have a service of its own.
	var suffix string
	if h.Dir != home.Resolve(filepath.Join(user, ".local/state/drover")) {
		sum := sha256.Sum256([]byte(h.Dir))
		suffix = fmt.Sprintf("-%x", sum[:4])
	}
	s := Service{Program: shell.Program}
	switch shell.OS {
	case "linux":
		config := shell.Getenv("XDG_CONFIG_HOME")
		if !filepath.IsAbs(config) {
			config = filepath.Join(user, ".config")
		}
		s.Kind, s.Name, s.Tool = Systemd, "drover"+suffix+".service", lookPath("systemctl", shell.Getenv)
		s.File = filepath.Join(config, "systemd/user", s.Name)
	case "darwin":
		s.Kind, s.Name, s.Tool = Launchd, "sh.drover.daemon"+suffix, lookPath("launchctl", shell.Getenv)
		s.File = filepath.Join(user, "Library/LaunchAgents", s.Name+".plist")
	default:
		return s, fmt.Errorf("drover knows no service manager on %s; have yours run `drover serve`", shell.OS)
	}
	return s, nil
}

func environment(h home.Home, getenv func(string) string) []variable {
	env := []variable{{"PATH", strings.Join(searchPath(getenv), ":")}}
	if getenv("DROVER_HOME") != "" {
		env = append(env, variable{"DROVER_HOME", h.Dir})
	}
	for _, name := range carried {
		if value := getenv(name); value != "" {
			env = append(env, variable{name, value})
		}
	}
	return env
}

// searchPath leaves out the relative folders, which would mean others to a service.
func searchPath(getenv func(string) string) []string {
	return slices.DeleteFunc(filepath.SplitList(getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
}

// lookPath is empty for a tool that is missing.
func lookPath(tool string, getenv func(string) string) string {
	for _, dir := range searchPath(getenv) {
		if path, err := exec.LookPath(filepath.Join(dir, tool)); err == nil {
			return path
		}
	}
	return ""
}

// Self returns this binary by the name that it was called by. Where that is a link,
// an upgrade will point it at the next version, and delete this one.
func Self() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot find drover's own binary: %w; run it by its full path", err)
	}
	if called, err := exec.LookPath(os.Args[0]); err == nil && sameFile(called, self) {
		return filepath.Abs(called)
	}
	return self, nil
}
