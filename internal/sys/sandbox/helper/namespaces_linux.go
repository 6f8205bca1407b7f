package helper

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Apply adds the helper's namespaces to how it is started. The user namespace is
// for root too, since it also keeps the process out of others' memory and environments.
func (e Entry) Apply(attr *syscall.SysProcAttr) {
	if !e.Namespaces {
		return
	}
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS
	if e.Network {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE}
		return
	}
	setgroups, _ := os.ReadFile("/proc/self/setgroups")
	attr.UidMappings, attr.GidMappings = allIDs("/proc/self/uid_map"), allIDs("/proc/self/gid_map")
	attr.GidMappingsEnableSetgroups = strings.HasPrefix(string(setgroups), "allow")
}

// allIDs maps each id that this process knows to itself.
func allIDs(file string) (ids []syscall.SysProcIDMap) {
	table, _ := os.ReadFile(file) // Without any, the helper fails and says why.
	for line := range strings.Lines(string(table)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ids
}

// listenInside brings the new network's loopback up, if there is anything to listen on.
func listenInside(addresses []unix.SockaddrInet4) (listeners []int, err error) {
	for i, address := range addresses {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err == nil && i == 0 {
			device, _ := unix.NewIfreq("lo") // Only a long name fails.
			device.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
			err = unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, device)
		}
		if err = errors.Join(err, unix.Bind(fd, &address), unix.Listen(fd, unix.SOMAXCONN)); err != nil {
			return nil, fmt.Errorf("listen on port %d: %w", address.Port, err)
		}
		listeners = append(listeners, fd)
	}
	return listeners, nil
}

// startSocketMaker returns the socket on which it takes requests.
func startSocketMaker() (int, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	// It must not hold the program's input and output open.
	null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	_, err = syscall.ForkExec("/proc/self/exe", socketMakerArgs(), &syscall.ProcAttr{
		Dir: "/", Env: Env(), Files: []uintptr{uintptr(null), uintptr(null), uintptr(null), uintptr(pair[1])},
		Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	return pair[0], err
}
