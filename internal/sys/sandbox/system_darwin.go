package sandbox

import (
	"net"
	"os"

	"github.com/drover-sh/drover"
)

const sandboxExec = "/usr/bin/sandbox-exec"

func available() []drover.Sandbox { return []drover.Sandbox{drover.SandboxSeatbelt} }

func executable() (string, error) { return os.Executable() }

func probeCommand() Command { return Command{Path: "/usr/bin/true", Args: []string{"true"}, Dir: "/"} }

// OpenSockets lists none, so on macOS only the well-known sockets are closed.
func OpenSockets() []string { return nil }

func (l *Launch) arrange(command Command) (Command, error) {
	if l.profile.Hosts != nil {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return command, err
		}
		go l.serveProxy(listener)
		command.Env = l.withProxy(command.Env, listener.Addr().String())
	}
	command.Args = append([]string{sandboxExec, "-p", l.profile.Seatbelt(), command.Path}, command.Args[1:]...)
	command.Path = sandboxExec
	return command, nil
}

func (*Launch) serve([]*os.File) error { return nil }
