package sandbox

import (
	"net"
	"os"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/sandbox/helper"
)

// proxyAddress is free in a new network, and is none that a dev server would want.
const proxyAddress = "127.0.0.1:30128"

func available() []drover.Sandbox {
	return []drover.Sandbox{drover.SandboxNamespaces, drover.SandboxLandlock}
}

func executable() (string, error) { return "/proc/self/exe", nil }

func probeCommand() Command { return Command{Dir: "/"} }

func (l *Launch) arrange(command Command) (Command, error) {
	l.Entry = helper.Entry{Namespaces: l.profile.Mechanism.Kind == drover.SandboxNamespaces, Network: l.profile.Hosts != nil}
	if !l.Entry.Network {
		return command, nil
	}
	for _, host := range append([]string{proxyAddress}, l.profile.Hosts...) {
		if to, err := loopbackAddress(host); err == nil && !slices.Contains(l.order.Listen, *to) {
			l.order.Listen = append(l.order.Listen, *to)
		}
	}
	command.Env = l.withProxy(command.Env, proxyAddress)
	return command, nil
}

func (l *Launch) serve(files []*os.File) error {
	if l.order.Filter {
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
