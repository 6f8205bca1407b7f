package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// OpenSockets lists the socket files that some process serves now.
func OpenSockets() []string { return boundSockets("/") }

func abstractSockets() []string { return boundSockets("@") }

func boundSockets(prefix string) (sockets []string) {
	table, _ := os.ReadFile("/proc/net/unix") // The well-known ones are closed by name.
	for line := range strings.Lines(string(table)) {
		if _, name, found := strings.Cut(strings.TrimSuffix(line, "\n"), " "+prefix); found {
			sockets = append(sockets, prefix+name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(sockets)))
}

// A connectCall is the kernel's struct seccomp_notif.
type connectCall struct {
	id         uint64
	pid, flags uint32
	_          [16]byte
	args       [6]uint64
}

// A verdict is the kernel's struct seccomp_notif_resp.
type verdict struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// judgeConnects answers the filter until no process has it. outside has the
// abstract sockets that were there before the sandbox.
func (l *Launch) judgeConnects(filter *os.File, outside []string) {
	raw, err := filter.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Read(func(fd uintptr) (done bool) {
		for {
			// Receiving blocks even on a file that should not.
			ready := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
			if _, err := unix.Poll(ready, 0); errors.Is(err, unix.EINTR) {
				continue
			} else if ready[0].Revents&unix.POLLIN == 0 {
				return ready[0].Revents != 0
			}
			var call connectCall
			if _, _, errno := unix.Syscall(unix.SYS_IOCTL, fd, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&call))); errno != 0 {
				continue // The caller has died.
			}
			answer := verdict{id: call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
			if socket := call.socket(); slices.Contains(outside, socket) || filepath.IsAbs(socket) && !l.profile.Reaches(socket) {
				answer = verdict{id: call.id, errno: -int32(unix.EACCES)}
			}
			for errno := unix.EINTR; errno == unix.EINTR; {
				_, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&answer)))
			}
		}
	})
}

// socket returns the real path of the Unix socket that is called, or "@" and its
// abstract name. It returns "" for any other address, and for one that cannot be read.
func (c connectCall) socket() string {
	address := make([]byte, min(c.args[2], unix.SizeofSockaddrUnix))
	if len(address) < 3 {
		return ""
	}
	local := unix.Iovec{Base: &address[0]}
	local.SetLen(len(address))
	_, err := unix.ProcessVMReadv(int(c.pid), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(c.args[1]), Len: len(address)}}, 0)
	if err != nil || binary.NativeEndian.Uint16(address) != unix.AF_UNIX {
		return ""
	}
	name := address[2:]
	if name[0] == 0 {
		return string(bytes.ReplaceAll(name, []byte{0}, []byte("@"))) // That is how /proc shows it.
	}
	name, _, _ = bytes.Cut(name, []byte{0})
	file := strings.Replace(string(name), "/proc/self/", fmt.Sprintf("/proc/%d/", c.pid), 1)
	if !filepath.IsAbs(file) {
		file = fmt.Sprintf("/proc/%d/cwd/%s", c.pid, file)
	}
	file, _ = filepath.EvalSymlinks(file)
	return file
}
