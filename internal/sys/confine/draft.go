package confine

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/known"
	"github.com/drover-sh/drover/internal/policy/credentials"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/pathutil"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/sandbox"
)

// A draft is a confinement in the making.
type draft struct {
	Sandbox
	Confined
	profile sandbox.Profile
	// original is the spec as it came, whose environment says where things are.
	original proc.Spec

	// secrets has each name of a credential, with the file that it leads to.
	secrets map[string]string
	// passed are the credentials among the variables that the process keeps.
	passed []string
	hosts  []string
	// gitConfig has settings, as name and value, that outrank the person's.
	gitConfig [][2]string
}

// newDraft has what holds for every process.
func (s Sandbox) newDraft(spec proc.Spec, m sandbox.Mechanism) *draft {
	d := &draft{Sandbox: s, original: spec, secrets: map[string]string{}, passed: slices.Clone(s.cfg.Sandbox.Env)}
	d.Spec, d.config, d.homes = spec, s.home.Config, homes(spec)
	d.Spec.Env = slices.Clone(spec.Env)
	d.profile = sandbox.Profile{
		Mechanism: m, Read: resolveAll(s.cfg.Sandbox.Read),
		// A home in a temp folder is no scratch.
		ReadOnly: slices.Clone(d.homes),
	}
	d.openForWriting(s.cfg.Sandbox.Write)
	d.matchVariablesAndPaths()
	d.profile.Sockets = slices.Clone(d.profile.Read)
	d.openTemp()
	d.hideCredentials()
	d.hideState()
	return d
}

func (d *draft) openTemp() {
	shared := []string{"/tmp", "/var/tmp", "/dev/shm"}
	for _, name := range append(shared, os.TempDir(), d.original.Getenv("TMPDIR")) {
		temp := home.Resolve(name)
		// An agent can replace a folder in /tmp with a link, to have something else opened.
		strays := within(filepath.Dir(name), slices.Concat(shared, d.profile.Temp)) && !within(temp, d.profile.Temp)
		if filepath.IsAbs(temp) && temp != "/" && !strays && !slices.Contains(d.homes, temp) && !slices.Contains(d.profile.Temp, temp) && exists(temp) {
			d.profile.Temp = append(d.profile.Temp, temp)
		}
	}
}

// matchVariablesAndPaths lets the person open a variable such as SSH_AUTH_SOCK, or
// the path in it, and get both. One is of no use without the other.
func (d *draft) matchVariablesAndPaths() {
	named := slices.Clone(d.profile.Read)
	for _, variable := range d.original.Env {
		name, value, _ := strings.Cut(variable, "=")
		if value = strings.TrimPrefix(value, "unix://"); !filepath.IsAbs(value) || !credentials.Withheld(name) {
			continue
		}
		if value = home.Resolve(value); slices.Contains(d.passed, name) {
			d.profile.Read = append(d.profile.Read, value)
		} else if within(value, named) {
			d.passed = append(d.passed, name)
		}
	}
}

// accountHome is where the system has this user's home, whatever HOME says.
var accountHome = sync.OnceValue(func() string {
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return ""
})

// homes returns the person's home as the spec, the daemon and the system know it.
func homes(spec proc.Spec) []string {
	var found []string
	for _, dir := range resolveAll([]string{spec.Getenv("HOME"), os.Getenv("HOME"), accountHome()}) {
		if dir != "/" && !slices.Contains(found, dir) {
			found = append(found, dir)
		}
	}
	return found
}

// holdsHome reports whether a folder is too large to be anybody's task.
func holdsHome(dir string, homes []string) bool {
	return dir == "/" || slices.ContainsFunc(homes, func(home string) bool { return pathutil.Within(home, dir) })
}

// inHome returns a path in the spec's home, or "".
func (d *draft) inHome(name string) string {
	if dir := d.original.Getenv("HOME"); filepath.IsAbs(dir) && name != "" {
		return filepath.Join(dir, name)
	}
	return ""
}

func (d *draft) hideCredentials() {
	opened := slices.Clone(d.profile.Read)
	paths := slices.Concat(credentials.System[:], credentials.Named(d.original.Getenv), d.cfg.KeyFiles())
	for _, account := range d.cfg.Accounts {
		// Which agent the folder is for makes no difference to what must be hidden.
		paths = append(paths, credentials.Named(func(variable string) string {
			if slices.Contains(known.DirVariables(), variable) {
				return account.ConfigDir
			}
			return ""
		})...)
	}
	for _, dir := range d.homes {
		for _, name := range credentials.InHome {
			paths = append(paths, filepath.Join(dir, name))
		}
		for _, name := range credentials.PublicInHome {
			// As a link, it could lead to anything.
			if path := filepath.Join(dir, name); exists(path) {
				d.profile.Read = append(d.profile.Read, resolveParent(path))
			}
		}
	}
	for _, path := range paths {
		if !d.readable(path) || within(home.Resolve(path), opened) {
			continue
		}
		for _, name := range append(linkedKeys(path), path) {
			if target := home.Resolve(name); !within(target, opened) {
				d.secrets[resolveParent(name)] = target
				d.hide(target)
			}
		}
	}
}

// linkedKeys returns the links to files in a folder of credentials, as managers of
// dotfiles make them. It leaves out those that are named like settings or public keys.
func linkedKeys(dir string) (links []string) {
	entries, _ := os.ReadDir(dir) // Most credentials are files.
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		public := strings.Contains(name, "conf") || strings.HasSuffix(name, ".pub") || slices.Contains([]string{"known_hosts", "allowed_signers"}, name)
		if entry.Type()&fs.ModeSymlink != 0 && !public {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				links = append(links, path)
			}
		}
	}
	return links
}

// hideState also hides the default folders, which under --ephemeral or DROVER_HOME are another daemon's.
func (d *draft) hideState() {
	others := []home.Home{d.home}
	if dir := d.original.Getenv("DROVER_HOME"); filepath.IsAbs(dir) {
		others = append(others, home.Home{Dir: dir, Config: dir + "/config.toml"})
	}
	states, configs := []string{d.original.Getenv("XDG_STATE_HOME")}, []string{d.original.Getenv("XDG_CONFIG_HOME")}
	for _, dir := range d.homes {
		states, configs = append(states, dir+"/.local/state"), append(configs, dir+"/.config")
	}
	for i, state := range states {
		others = append(others, home.Home{Dir: filepath.Join(state, "drover"), Config: filepath.Join(configs[i], "drover", "config.toml")})
	}
	for _, h := range others {
		for _, path := range resolveAll([]string{h.Dir, h.Config, h.ServiceEnv(), filepath.Dir(h.Socket())}) {
			if d.readable(path) {
				d.hide(path)
				d.state = append(d.state, path)
			}
		}
		// Its prompts steer reviews, and a config that is absent must stay so.
		d.profile.ReadOnly = append(d.profile.ReadOnly, existing(resolveAll([]string{filepath.Dir(h.Config)}))...)
	}
	// Without a tracker to know it by, the process would pass for the owner there.
	if d.original.Tracker != nil {
		d.profile.Sockets = append(d.profile.Sockets, home.Resolve(d.home.Socket()))
	}
}

// readable reports whether there is anything to hide at a path. Only Seatbelt can hide what is yet to come.
func (d *draft) readable(path string) bool {
	return unix.Access(path, unix.R_OK) == nil || d.profile.Mechanism.Kind == drover.SandboxSeatbelt
}

func (d *draft) hide(path string) {
	if !holdsHome(path, d.homes) && !slices.Contains(d.profile.Temp, path) && !slices.Contains(d.profile.Hidden, path) {
		d.profile.Hidden = append(d.profile.Hidden, path)
	}
}

// openForWriting adds paths that the person has named. One that is missing becomes a folder.
func (d *draft) openForWriting(paths []string) {
	for _, path := range resolveAll(paths) {
		d.profile.Write, d.opened = append(d.profile.Write, path), append(d.opened, path)
		if !exists(path) {
			d.folders = append(d.folders, path)
		}
	}
}

// protect keeps a path read-only, and also its target if it is a link, unless the person has opened just that.
func (d *draft) protect(path string) {
	if filepath.IsAbs(path) && !slices.Contains(d.opened, home.Resolve(path)) {
		d.profile.ReadOnly = append(d.profile.ReadOnly, resolveParent(path), home.Resolve(path))
	}
}

func (d *draft) setenv(name, value string) { d.Spec.Env = append(d.Spec.Env, name+"="+value) }

func (d *draft) finish() (Confined, error) {
	d.closeSockets()
	d.chooseTemp()
	d.applyGitConfig()
	d.Spec.Env = slices.DeleteFunc(d.Spec.Env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		withheld := credentials.Withheld(name) && !slices.Contains(d.passed, name)
		if withheld && !slices.Contains(d.Withheld, name) {
			d.Withheld = append(d.Withheld, name)
		}
		return withheld
	})
	slices.Sort(d.Withheld)
	d.Spec.Sandbox = &d.profile
	return d.Confined, d.checkHidden()
}

// checkHidden refuses a folder that holds something which cannot be hidden, or not without harm.
func (d *draft) checkHidden() error {
	refuse := func(path, cause string) error {
		return fmt.Errorf("%s lies in the session's folder, where %s; move it out, or open it with read = [%[1]q] under [sandbox] in %[3]s", path, cause, d.config)
	}
	if obstacle, whole := d.profile.Whole(d.dir); d.dir != "" && !whole {
		return refuse(obstacle, "Landlock cannot hide it")
	}
	for _, path := range d.profile.Hidden {
		if pathutil.Within(path, d.dir) && d.profile.Access(path) == sandbox.Hidden && findCheckout(d.dir).tracks(path) {
			return refuse(path, "git tracks it and would commit it as empty once it is hidden")
		}
	}
	return nil
}

// chooseTemp finds a temp folder that takes new files. Some agents run no command without one.
func (d *draft) chooseTemp() {
	usual := home.Resolve(cmp.Or(d.original.Getenv("TMPDIR"), "/tmp"))
	if _, whole := d.profile.Whole(usual); whole && d.profile.Access(usual) == sandbox.Writable {
		return
	}
	own := filepath.Join(d.cacheRoot(), "tmp")
	d.profile.Write, d.folders = append(d.profile.Write, own), append(d.folders, own)
	d.setenv("TMPDIR", own)
}

// resolveAll follows symlinks, and leaves out what is not an absolute path.
func resolveAll(paths []string) (resolved []string) {
	for _, path := range paths {
		if filepath.IsAbs(path) {
			resolved = append(resolved, home.Resolve(path))
		}
	}
	return resolved
}

func resolveParent(path string) string {
	path = filepath.Clean(path)
	return filepath.Join(home.Resolve(filepath.Dir(path)), filepath.Base(path))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func existing(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return !exists(path) })
}
