package helper

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover/internal/sys/pathutil"
)

// A mount is a rule whose path exists.
type mount struct {
	path   string
	access Access
	isDir  bool
	// tree is a detached copy of what is at the path, from before anything was covered.
	tree int
}

// mountAll makes everything read-only, and then lays the rules over that, outermost first.
func mountAll(list []Rule) error {
	// A disk that is mounted later must not come in writable.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("this system does not allow mounts (%w)", err)
	}
	mounts, err := copyTrees(withSystemRules(list))
	if err != nil {
		return err
	}
	if err := cmp.Or(setFlag(unix.AT_FDCWD, "/", unix.MOUNT_ATTR_RDONLY, unix.AT_RECURSIVE), setFlag(unix.AT_FDCWD, "/dev", unix.MOUNT_ATTR_NODEV, 0)); err != nil {
		return fmt.Errorf("make the mounts read-only, which needs Linux 5.12: %w", err)
	}
	if err := makeBlank(); err != nil {
		return fmt.Errorf("make an empty file: %w", err)
	}
	var covers []string
	for _, m := range mounts {
		if slices.ContainsFunc(covers, func(cover string) bool { return pathutil.Within(m.path, cover) }) {
			m.makeRoom()
		}
		if err := m.attach(); errors.Is(err, unix.ENOENT) {
			continue // It has just gone.
		} else if err != nil {
			return fmt.Errorf("mount %s: %w", m.path, err)
		}
		if m.isDir && m.access < Readable {
			covers = append(covers, m.path)
		}
	}
	// The cover of a closed folder stays writable, for the process's own sockets.
	for _, m := range mounts {
		if m.isDir && m.access == Hidden && slices.Contains(covers, m.path) {
			if err := setFlag(unix.AT_FDCWD, m.path, unix.MOUNT_ATTR_RDONLY, 0); err != nil {
				return fmt.Errorf("hide %s: %w", m.path, err)
			}
		}
	}
	return mountTerminals()
}

// withSystemRules adds the mounts that no profile names.
func withSystemRules(list []Rule) Rules {
	all := Rules{}
	for _, r := range list {
		all[string(r.Path)] = r.Access
	}
	for _, dir := range all.Guards() {
		all[dir] = Writable // A mount can be neither moved nor removed.
	}
	for _, device := range devices() {
		if _, named := all[device]; !named {
			all[device] = Readable // That keeps no one from writing to it, only from a chmod.
		}
	}
	// An agent's own sandbox needs to write its maps of ids.
	all["/proc"] = Writable
	if os.Geteuid() == 0 {
		for _, name := range []string{"sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi", "driver", "dynamic_debug"} {
			all["/proc/"+name] = Readable
		}
	}
	return all
}

func copyTrees(all Rules) (mounts []mount, err error) {
	for _, r := range all.Sorted()[1:] { // The root comes first.
		// An agent may have put a symlink in the way, to have something else opened.
		fd, err := unix.Openat2(unix.AT_FDCWD, string(r.Path), &unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
		if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.EACCES) {
			continue
		}
		var stat unix.Stat_t
		if err == nil {
			err = unix.Fstat(fd, &stat)
		}
		m := mount{path: string(r.Path), access: r.Access, isDir: stat.Mode&unix.S_IFMT == unix.S_IFDIR}
		if err == nil && m.access >= Readable {
			m.tree, err = unix.OpenTree(fd, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
		}
		if _ = unix.Close(fd); err != nil {
			return nil, fmt.Errorf("open %s: %w", r.Path, err)
		}
		// As a mount, a file in a writable folder could no longer be replaced.
		if _, around := all.At(filepath.Dir(m.path)); m.isDir || m.access != Writable || around != Writable {
			mounts = append(mounts, m)
		}
	}
	return mounts, nil
}

// blank is an empty file that covers hidden ones. Tools bear that better than settings
// that they may not open. It lies in a folder that is covered in its turn.
const blank = "/dev/pts/blank"

func makeBlank() error {
	dir := filepath.Dir(blank)
	if err := unix.Mount("tmpfs", dir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "size=4k"); err != nil {
		return err
	}
	return cmp.Or(os.WriteFile(blank, nil, 0o444), setFlag(unix.AT_FDCWD, dir, unix.MOUNT_ATTR_RDONLY, 0))
}

// mountTerminals gives the process terminals of its own, in place of the person's.
func mountTerminals() error {
	err := unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620")
	if err == nil {
		err = unix.Mount("/dev/pts/ptmx", "/dev/ptmx", "", unix.MS_BIND, "")
	}
	if err != nil {
		return fmt.Errorf("mount /dev/pts: %w", err)
	}
	return nil
}

// makeRoom gives a mount something to stand on in an empty cover. If that fails, so does the mount.
func (m mount) makeRoom() {
	if _, err := os.Lstat(m.path); err == nil {
		return
	}
	if _ = os.MkdirAll(filepath.Dir(m.path), 0o755); m.isDir {
		_ = os.Mkdir(m.path, 0o755)
	} else {
		_ = os.WriteFile(m.path, nil, 0o444)
	}
}

func (m mount) attach() (err error) {
	switch {
	case m.access == Readable:
		err = setFlag(m.tree, "", unix.MOUNT_ATTR_RDONLY, unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
	case m.access == Writable:
	case m.isDir:
		return unix.Mount("tmpfs", m.path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0700,size=64m")
	default:
		m.tree, err = unix.OpenTree(unix.AT_FDCWD, blank, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	}
	if err != nil {
		return err
	}
	defer unix.Close(m.tree)
	return unix.MoveMount(m.tree, "", unix.AT_FDCWD, m.path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

func setFlag(dirfd int, path string, flag uint64, how uint) error {
	return unix.MountSetattr(dirfd, path, how, &unix.MountAttr{Attr_set: flag})
}
