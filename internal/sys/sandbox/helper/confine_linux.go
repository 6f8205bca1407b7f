package helper

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// confine runs in the helper. It returns, in the order in which they are taken,
// the files that are served from outside.
func confine(o Order) (fds []int, err error) {
	var listeners []int
	if o.Namespaces {
		if listeners, err = listenInside(o.Listen); err != nil {
			return nil, err
		}
		if err := mountAll(o.Rules); err != nil {
			return nil, err
		}
	}
	// Before the mounts, this would have been the folder under them.
	if err := os.Chdir(string(o.Dir)); err != nil {
		return nil, err
	}
	if err := errors.Join(dropPrivileges(), restrict(o)); err != nil {
		return nil, err
	}
	if o.Filter {
		filter, err := installFilter()
		if err != nil {
			return nil, err
		}
		fds = append(fds, filter)
	}
	if len(listeners) > 0 {
		maker, err := startSocketMaker()
		if err != nil {
			return nil, err
		}
		fds = append(append(fds, maker), listeners...)
	}
	// The signal that the parent asked for belongs to a thread that is about to end.
	return fds, unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)
}

// dropPrivileges leaves root only its power over the files that the sandbox lets it
// reach, and to become another user. Without those it could not unpack an archive,
// or start a database.
func dropPrivileges() error {
	const kept = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
		1<<unix.CAP_KILL | 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETFCAP
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var had, left [2]unix.CapUserData
	err := unix.Capget(&header, &had[0])
	if os.Geteuid() == 0 {
		left[0].Permitted, left[0].Effective = had[0].Permitted&kept, had[0].Permitted&kept
	}
	if err := errors.Join(err, unix.Capset(&header, &left[0]), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)); err != nil {
		return fmt.Errorf("drop privileges: %w", err)
	}
	return nil
}

// devices are those that programs need and that give nothing away. Root could read
// and write a whole disk through one of the others.
func devices() []string {
	list := []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/kvm", "/dev/kfd", "/dev/dxg", "/dev/dri"}
	entries, _ := os.ReadDir("/dev")
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "nvidia") {
			list = append(list, "/dev/"+name)
		}
	}
	return list
}

// installFilter has each connect wait for a verdict from outside.
func installFilter() (int, error) {
	const load, equals, give = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
	const callAt, archAt = 0, 4 // Offsets in struct seccomp_data.
	arch := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if arch == 0 {
		return 0, errors.ErrUnsupported
	}
	program := []unix.SockFilter{
		{Code: load, K: archAt},
		{Code: equals, K: arch, Jf: 3},
		{Code: load, K: callAt},
		{Code: equals, K: unix.SYS_CONNECT, Jf: 1},
		{Code: give, K: unix.SECCOMP_RET_USER_NOTIF},
		{Code: give, K: unix.SECCOMP_RET_ALLOW},
	}
	// Without the second flag, which came with Linux 5.19, a signal would fail the connect.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})))
	if errno != 0 {
		return 0, fmt.Errorf("filter connects: %w", errno)
	}
	return int(fd), nil
}
