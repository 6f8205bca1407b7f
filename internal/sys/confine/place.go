package confine

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/known"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/git/gitroot"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/pathutil"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/sandbox"
)

// projectSettings can name a command that an agent, or drover, later runs in the person's checkout.
var projectSettings = append(known.All(func(a known.Agent) string { return a.ProjectSettings }), config.RepoFile)

// CheckFolder refuses a folder that a sandbox would have to open all of the person's files for.
func (s Sandbox) CheckFolder(dir string, env []string) error {
	if s.choose == nil || s.kind == drover.SandboxNone || !holdsHome(dir, homes(proc.Spec{Env: env})) {
		return nil
	}
	return fmt.Errorf("%s holds all of your home, so no sandbox or undo could protect that; work in a project's folder, or use --sandbox none", dir)
}

func (d *draft) openPlace(place Place) error {
	if place.Dir == "" {
		return nil
	}
	d.dir = home.Resolve(place.Dir)
	switch {
	case place.From != "":
		d.borrow(home.Resolve(place.From))
	case d.dir != filepath.Clean(place.Dir):
		// The session's folder had no link in it, so an agent may have put one there.
		return fmt.Errorf("%s has become a link to %s; put the folder back, or open a new session there", place.Dir, d.dir)
	case d.profile.Access(d.dir) == sandbox.Hidden && !d.isCheckout(d.dir):
		return fmt.Errorf("%s holds credentials or drover's own state; work in a project's folder, or use --sandbox none", d.dir)
	default:
		if err := d.CheckFolder(d.dir, d.original.Env); err != nil {
			return err
		}
		d.openCheckout()
	}
	d.profile.Write, d.profile.Sockets = append(d.profile.Write, d.dir), append(d.profile.Sockets, d.dir)
	return nil
}

// isCheckout reports whether a path in drover's state is in one of its checkouts.
func (d *draft) isCheckout(path string) bool {
	return slices.ContainsFunc(resolveAll([]string{d.home.Worktrees(), d.home.Reviews(), d.home.Checks(), d.home.Clones()}), func(parent string) bool {
		return path != parent && pathutil.Within(path, parent)
	})
}

// borrow lets a repository be read, also in drover's state, and not be written, also in a temp folder.
func (d *draft) borrow(from string) {
	paths := []string{from}
	if c := findCheckout(from); c.root != "" && !holdsHome(c.root, d.homes) {
		paths = append(paths, c.root, c.common)
	}
	for _, path := range paths {
		d.profile.ReadOnly = append(d.profile.ReadOnly, path)
		if pathutil.Within(path, d.home.Dir) && path != d.home.Dir {
			d.profile.Read = append(d.profile.Read, path)
		}
	}
	if d.isCheckout(from) { // It may borrow from a clone in its turn.
		d.profile.Read = append(d.profile.Read, home.Resolve(d.home.Clones()))
	}
}

// openCheckout lets an agent commit in the person's own checkout, and guards what would run there later.
func (d *draft) openCheckout() {
	c := findCheckout(d.dir)
	for _, name := range projectSettings {
		if path := filepath.Join(d.dir, name); exists(path) {
			d.protect(path)
		}
	}
	if c.root == "" || holdsHome(c.root, d.homes) || d.profile.Access(c.common) == sandbox.Hidden && !d.isCheckout(c.root) {
		return
	}
	d.profile.Write = append(d.profile.Write, c.common)
	if d.isCheckout(c.root) {
		d.borrow(c.root)
	}
	if link := filepath.Join(c.root, ".git"); link != c.common {
		d.protect(link)
	}
	d.folders = append(d.folders, c.common+"/hooks")
	for _, dir := range gitFolders(c.common) {
		for _, name := range []string{"config", "config.worktree", "hooks", "commondir", "gitdir"} {
			if path := filepath.Join(dir, name); exists(path) || path == c.common+"/hooks" {
				d.protect(path)
			}
		}
	}
	if hooks := gitPath(c.common, "hooksPath", c.root); hooks != "" && hooks != c.root {
		d.protect(hooks)
	}
	if d.profile.Access(c.common+"/config") != sandbox.Writable {
		d.withoutTracking(c.common)
	}
}

// gitFolders lists a git folder with those of its work trees and submodules.
func gitFolders(dir string) []string {
	found := []string{dir}
	var search func(parent string)
	search = func(parent string) {
		entries, _ := os.ReadDir(parent) // Most repositories have neither.
		for _, entry := range entries {
			switch path := filepath.Join(parent, entry.Name()); {
			case !entry.IsDir():
			case exists(path + "/HEAD"):
				found = append(found, gitFolders(path)...)
			default:
				search(path) // A submodule's name can have slashes.
			}
		}
	}
	search(dir + "/worktrees")
	search(dir + "/modules")
	return found
}

// A checkout is a work tree, the git folder that has its index, and the one that has its objects and its config.
type checkout struct{ root, own, common string }

// tracks reports whether the index names a path, or one below it. Asking git would
// run what an agent has configured. A compressed index may be missed.
func (c checkout) tracks(path string) bool {
	if info, err := os.Stat(c.own + "/index"); err != nil || !info.Mode().IsRegular() || !pathutil.Within(path, c.root) {
		return false
	}
	index, _ := os.ReadFile(c.own + "/index")
	count := func(name string) int {
		return bytes.Count(index, []byte(name+"\x00")) + bytes.Count(index, []byte(name+"/"))
	}
	name := strings.TrimPrefix(path, c.root+"/")
	return count(name) > count("/"+name)
}

// findCheckout returns the one around dir, if there is one. An agent can write a
// .git that points anywhere, so a git folder elsewhere counts only if it points back.
func findCheckout(dir string) checkout {
	dir, found := gitroot.Find(dir)
	if !found {
		return checkout{}
	}
	link := filepath.Join(dir, ".git")
	if info, err := os.Lstat(link); err == nil && info.IsDir() {
		return checkout{dir, link, link}
	}
	target, _ := strings.CutPrefix(strings.TrimSpace(readSmall(link)), "gitdir: ")
	gitDir := follow(dir, target)
	if common := filepath.Dir(filepath.Dir(gitDir)); filepath.Base(filepath.Dir(gitDir)) == "worktrees" && exists(common+"/HEAD") &&
		!pathutil.Within(gitDir, dir) && follow(gitDir, strings.TrimSpace(readSmall(gitDir+"/gitdir"))) == link {
		return checkout{dir, gitDir, common}
	}
	if gitPath(gitDir, "worktree", gitDir) == dir { // That of a submodule.
		return checkout{dir, gitDir, gitDir}
	}
	return checkout{}
}

// gitPath returns the path that a git folder's config has for a key, or "".
func gitPath(gitDir, key, from string) (path string) {
	for line := range strings.Lines(readSmall(gitDir + "/config")) {
		if name, value, ok := strings.Cut(line, "="); ok && strings.EqualFold(strings.TrimSpace(name), key) {
			path = follow(from, strings.Trim(strings.TrimSpace(value), `"`))
		}
	}
	return path
}

// follow resolves a path that may be relative to a folder.
func follow(from, path string) string { return home.Resolve(pathutil.From(from, path)) }

// readSmall returns "" for all but a regular file of up to a megabyte, and does not wait on a pipe.
func readSmall(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}
