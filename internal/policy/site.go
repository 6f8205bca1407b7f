package policy

import (
	"cmp"
	"path"
	"strings"

	"github.com/drover-sh/drover/internal/agent/known"
	"github.com/drover-sh/drover/internal/policy/credentials"
	"github.com/drover-sh/drover/internal/sys/pathutil"
)

// A World answers for the file system as it is now. Its paths are absolute. What
// is missing or forbidden is no error.
type World interface {
	// Link returns the target of a symlink, and "" for anything else.
	Link(path string) (target string, exists bool, err error)
	// List returns up to limit of the names in a folder.
	List(dir string, limit int) ([]string, error)
	// Repo describes the git work tree that holds dir, and is zero if none does.
	Repo(dir string) (Repo, error)
}

// A Repo is what decides where a push goes.
type Repo struct {
	Root string
	// Branch is the one checked out: "HEAD" if there is none, and "" if unknown.
	Branch string
	// Defaults are the default branches of the remotes.
	Defaults []string
	// Config has git's settings, under keys such as "branch.NAME.merge". All of a
	// key but its middle is in lower case.
	Config map[string][]string
}

// A Site is the places that matter to one agent process. They are fixed when it
// starts, so that it cannot move its own fences.
type Site struct {
	env  map[string]string
	dir  string
	home string
	// closed is drover's own, but for open.
	closed []string
	open   string
	temps  []string
	// own are path patterns for what agents keep outside the project.
	own []string
	// logins are the credential files that the environment points to.
	logins []string
	// opened are credentials that the person lets agents read.
	opened []string
}

// NewSite describes an agent that works in dir and must keep out of closed.
// resolve follows the symlinks in an absolute path.
func NewSite(dir string, closed, env []string, resolve func(string) string) *Site {
	s := &Site{env: make(map[string]string, len(env)), dir: resolve(dir)}
	s.open = s.dir
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		s.env[name] = value
	}
	delete(s.env, "PWD")
	delete(s.env, "OLDPWD")
	for _, place := range closed {
		s.closed = append(s.closed, place, resolve(place))
	}

	// place returns where a variable points, or else a folder in the home, or "".
	place := func(variable, inHome string) string {
		if value := s.env[variable]; path.IsAbs(value) {
			return resolve(value)
		} else if s.home != "" && inHome != "" {
			return resolve(path.Join(s.home, inHome))
		}
		return ""
	}
	under := func(list *[]string, dir string, names ...string) {
		for _, name := range names {
			if dir != "" {
				*list = append(*list, path.Join(dir, name))
			}
		}
	}
	s.home = place("HOME", "")
	for _, temp := range []string{place("TMPDIR", ""), resolve("/tmp"), resolve("/var/tmp"), "/dev/shm"} {
		if temp != "" && temp != "/" && temp != s.home {
			s.temps = append(s.temps, temp)
		}
	}

	under(&s.own, place("XDG_CACHE_HOME", ".cache"), ".")
	for _, login := range credentials.Named(func(variable string) string { return s.env[variable] }) {
		s.logins = append(s.logins, resolve(login))
	}
	for _, agent := range known.Agents {
		dir := place(agent.DirVariable, agent.Dir)
		under(&s.own, dir, strings.Fields(agent.Notes)...)
		// The folder may be a link, to a place with another name.
		under(&s.logins, dir, strings.Fields(agent.Logins)...)
	}
	under(&s.logins, place("XDG_DATA_HOME", ".local/share"), "keyrings")
	return s
}

// Open lets the agent into a folder around its own, where both lie in what is closed.
func (s *Site) Open(around string) { s.open = around }

// Allow adds the paths that the person has opened in the sandbox.
func (s *Site) Allow(write, read []string) {
	s.own, s.opened = append(s.own, write...), append(s.opened, read...)
}

func (s *Site) expandHome(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		return cmp.Or(s.home, "/home/~") + name[1:] // Without a HOME, it is a folder that is nobody's own.
	}
	return name
}

// below is [within] for all but dir itself.
func below(name, dir string) bool { return name != dir && pathutil.Within(name, dir) }

// withinFold is [within] in any letter case, which is all the same to macOS.
func withinFold(name, dir string) bool {
	return len(name) >= len(dir) && (len(name) == len(dir) || name[len(dir)] == '/') && strings.EqualFold(name[:len(dir)], dir)
}
