package confine

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/pathutil"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/sandbox"
	"github.com/drover-sh/drover/internal/sys/text"
)

// hintedBytes is how much of the end of an output is searched for the sandbox's errors.
const hintedBytes = 8 << 10

// A Confined is a command in its sandbox, with what can be said about that.
type Confined struct {
	// Spec has no sandbox if the mechanism is none.
	Spec proc.Spec
	// Withheld names the variables that it does not get.
	Withheld []string

	dir, agent, config string
	// opened are the paths that the person lets it write, and state is drover's own.
	opened, state, homes []string
	// folders and files must exist before it starts.
	folders []string
	files   []file
}

// Kind names the mechanism in force.
func (c Confined) Kind() drover.Sandbox {
	if c.Spec.Sandbox == nil {
		return drover.SandboxNone
	}
	return c.Spec.Sandbox.Mechanism.Kind
}

// Briefing tells an agent in a line what it may do. It is empty without a sandbox.
func (c Confined) Briefing() string {
	p := c.Spec.Sandbox
	if p == nil {
		return ""
	}
	network := ""
	if p.Hosts != nil {
		network = " You can reach only these hosts: " + strings.Join(p.Hosts, ", ") + "."
	}
	return fmt.Sprintf("You work in a sandbox: you can write only in %s, temp folders and your own caches, "+
		"and have none of the person's credentials, so you cannot push or sign.%s If the task needs more, say so rather than work around it.",
		strings.Join(append([]string{c.dir}, c.opened...), ", "), network)
}

// OnRefusal has each connection that the proxy refuses reported in a sentence.
// report is called from other goroutines.
func (c Confined) OnRefusal(report func(sentence string)) {
	if c.Spec.Sandbox == nil {
		return
	}
	c.Spec.Sandbox.Refused = func(address string) {
		report(fmt.Sprintf("The sandbox refused a connection to %s; to allow it, add the host to network under [sandbox] in %s.", text.Line(address, 300), c.config))
	}
}

var (
	denial = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)read-only file system|permission denied|operation not permitted|resource busy|connection refused|` +
			`no such file|cannot connect|\bE(ROFS|ACCES|PERM|BUSY|NOENT)\b`)
	})
	quotedPath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("['\"‘`](/[^'\"’`\n]+)['\"’`]|(?:^|[\\s(=]|unix://)((?:/|\\.git/)[^\\s:'\"’`,)]+)")
	})
)

// StartHint is [Confined.Hint] for the last words of an agent that did not start,
// which may need to write its own state. It returns a clause that stands in for them.
func (c Confined) StartHint(detail string) string {
	hint := c.hint(detail, "agents."+c.agent)
	if hint == "" {
		return ""
	}
	return "the" + strings.TrimSuffix(strings.TrimPrefix(hint, "The"), ".")
}

// Hint returns a sentence on the key that opens what an output complains of, if the
// sandbox is the likely cause. Otherwise it returns "".
func (c Confined) Hint(output string) string { return c.hint(output, "sandbox") }

// hint names writeTable as the one in which to open a path for writing.
func (c Confined) hint(output, writeTable string) string {
	p := c.Spec.Sandbox
	if p == nil {
		return ""
	}
	output = output[max(0, len(output)-hintedBytes):]
	open := func(what, key, value string) string {
		table := "sandbox"
		if key == "write" {
			table = writeTable
		}
		return fmt.Sprintf("The sandbox %s; to allow that, add %s = [%q] under [%s] in %s.", what, key, value, table, c.config)
	}
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		cause := strings.ToLower(denial().FindString(line))
		if cause == "" {
			continue
		}
		// Some tools name the path a line or two before the cause.
		for _, match := range slices.Backward(quotedPath().FindAllStringSubmatch(strings.Join(lines[max(0, i-3):i+1], "\n"), -1)) {
			path := follow(c.dir, strings.TrimSuffix(match[1]+match[2], "."))
			absent := strings.Contains(cause, "no such") || strings.Contains(cause, "noent") || strings.Contains(cause, "connect")
			switch {
			case within(path, c.state):
			case p.Access(path) == sandbox.Hidden && exists(path):
				return open("hides "+path, "read", path)
			case !p.Reaches(path) && exists(path):
				return open("closes "+path, "read", path)
			case p.Access(path) == sandbox.Readable && !absent && canMake(path) && !isProgram(path):
				if slices.ContainsFunc(p.ReadOnly, func(guarded string) bool { return pathutil.Within(path, guarded) && !holdsHome(guarded, c.homes) }) {
					return fmt.Sprintf("The sandbox keeps %s read-only on purpose, since a change there would reach beyond the task.", path)
				}
				return open("lets nothing be written at "+path, "write", nearestExisting(path, c.homes))
			}
		}
	}
	for _, name := range c.Withheld {
		if len(name) > 7 && strings.Contains(output, name) {
			return open("withholds "+name, "env", name)
		}
	}
	return ""
}

// isProgram tells the name with which a tool begins its error from the path that it complains of.
func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && filepath.Base(filepath.Dir(path)) == "bin"
}

// nearestExisting returns the path to open so that another can be written. It is never all of a home.
func nearestExisting(path string, homes []string) string {
	for !exists(path) && !holdsHome(filepath.Dir(path), homes) {
		path = filepath.Dir(path)
	}
	return path
}
