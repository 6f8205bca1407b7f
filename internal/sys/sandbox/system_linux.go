package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover"
)

// proxyAddress is free in a new network, and is none that a dev server would want.
const proxyAddress = "127.0.0.1:30128"

func available() []drover.Sandbox {
	return []drover.Sandbox{drover.SandboxNamespaces, drover.SandboxLandlock}
}

func executable() (string, error) { return "/proc/self/exe", nil }

func probeCommand() Command { return Command{Dir: "/"} }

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

func (l *Launch) arrange(command Command) (Command, error) {
	l.Entry = Entry{Namespaces: l.profile.Mechanism.Kind == drover.SandboxNamespaces, Network: l.profile.Hosts != nil}
	if !l.Entry.Network {
		return command, nil
	}
	l.order.Listen = []string{proxyAddress}
	for _, host := range l.profile.Hosts {
		if to, err := loopbackAddress(host); err == nil {
			if address := fmt.Sprintf("%s:%d", net.IP(to.Addr[:]), to.Port); !slices.Contains(l.order.Listen, address) {
				l.order.Listen = append(l.order.Listen, address)
			}
		}
	}
	command.Env = l.withProxy(command.Env, proxyAddress)
	return command, nil
}

// confine runs in the helper. It returns, in the order in which [Launch.serve]
// takes them, the files that are served from outside.
func confine(o order) (fds []int, err error) {
	var listeners []int
	if o.Mechanism.Kind == drover.SandboxNamespaces {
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
	if o.Mechanism.Filter {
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

func (l *Launch) serve(files []*os.File) error {
	if l.order.Mechanism.Filter {
		l.closeLater(files[0])
		go l.judgeConnects(files[0], abstractSockets())
		files = files[1:]
	}
	if !l.Entry.Network {
		return nil
	}
	maker, err := unixConn(files[0])
	if err != nil {
		return err
	}
	l.network = &network{maker: maker}
	l.closeLater(maker)
	for i, file := range files[1:] {
		listener, err := net.FileListener(file)
		if _ = file.Close(); err != nil {
			return err
		} else if i == 0 {
			go l.serveProxy(listener)
		} else {
			go l.forward(listener)
		}
	}
	return nil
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
