package confine

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/sys/pathutil"
	"github.com/drover-sh/drover/internal/sys/sandbox"
)

// harmlessSockets serve names, logs and databases. A database on loopback is open too.
var harmlessSockets = [...]string{
	"/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb", "/run/systemd/journal", "/run/avahi-daemon", "/var/lib/sss/pipes", "/dev/log",
	"/run/postgresql", "/tmp/.s.PGSQL.5432", "/run/mysqld", "/tmp/mysql.sock", "/run/redis", "/var/run/mDNSResponder",
}

// socketFolders lead out of a sandbox. Closing the folder also closes a socket that comes later.
var socketFolders = [...]string{
	"/var/run/docker.sock", "/run/docker", "/run/containerd", "/run/podman", "/run/crio", "/run/libvirt", "/run/dbus", "/run/systemd/private",
	"/run/screen", "/run/WSL", "/tmp/.X11-unix",
}

// socketsInHome are those of container engines, and of agents for keys.
var socketsInHome = [...]string{
	".docker/run", ".docker/desktop", ".colima", ".lima", ".orbstack/run", ".rd/docker.sock", ".1password", ".screen", ".cache/git/credential",
}

// closeSockets closes every socket that another process serves, but for the harmless ones.
func (d *draft) closeSockets() {
	getenv, uid := d.original.Getenv, os.Getuid()
	d.profile.Sockets = append(d.profile.Sockets, existing(resolveAll(harmlessSockets[:]))...)

	tmux, _, _ := strings.Cut(getenv("TMUX"), ",")
	_, bus, _ := strings.Cut(getenv("DBUS_SESSION_BUS_ADDRESS"), "path=")
	bus, _, _ = strings.Cut(bus, ",")
	sockets := append(sandbox.OpenSockets(), getenv("SSH_AUTH_SOCK"), tmux, bus,
		strings.TrimPrefix(getenv("DOCKER_HOST"), "unix://"), strings.TrimPrefix(getenv("CONTAINER_HOST"), "unix://"))
	sockets = slices.DeleteFunc(sockets, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.Mode()&fs.ModeSocket == 0
	})

	folders := append(socketFolders[:], getenv("XDG_RUNTIME_DIR"), fmt.Sprint("/run/user/", uid))
	for _, name := range socketsInHome {
		folders = append(folders, d.inHome(name))
	}
	for _, parent := range resolveAll([]string{"/tmp", getenv("TMUX_TMPDIR")}) {
		// It is made now, since a tmux that the person starts later would be open.
		dir := filepath.Join(parent, fmt.Sprint("tmux-", uid))
		folders, d.folders = append(folders, dir), append(d.folders, dir)
	}

	for _, path := range resolveAll(slices.Concat(sockets, folders)) {
		if !holdsHome(path, d.homes) && !slices.Contains(d.profile.Temp, path) && !within(path, d.profile.Sockets) && !slices.Contains(d.profile.Closed, path) {
			d.profile.Closed = append(d.profile.Closed, path)
		}
	}
	// A version manager may keep its links beside the sockets.
	for _, dir := range filepath.SplitList(getenv("PATH")) {
		for ; filepath.IsAbs(dir) && dir != "/"; dir = filepath.Dir(dir) {
			if slices.Contains(d.profile.Closed, filepath.Dir(dir)) {
				d.profile.Read = append(d.profile.Read, dir)
			}
		}
	}
}

func within(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return pathutil.Within(path, dir) })
}
