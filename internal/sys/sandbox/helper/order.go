package helper

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// An Order tells the helper what to do.
type Order struct {
	// Namespaces or else Landlock guard the files. With neither, the program is one that confines itself.
	Namespaces, Landlock bool
	// ABI is the version of Landlock to use, or 0. With Filter, each connect waits for a verdict from outside.
	ABI     int
	Filter  bool
	Rules   []Rule
	Sockets []Path
	// Listen has the addresses to listen on in a network of its own, if it gets one.
	Listen []unix.SockaddrInet4
	// Path is empty for a probe.
	Path, Dir Path
	Args, Env []Path
}

// A Failure is the helper's last word. Errno is set if it was the program that failed to start.
type Failure struct {
	Errno syscall.Errno
	Cause string
}

// An Entry is what the helper's parent needs to know to start it.
type Entry struct{ Namespaces, Network bool }

// The versions of Landlock's interface at which something changes.
const (
	// ScopesABI keeps signals and abstract sockets inside the sandbox.
	ScopesABI = 6
	// SocketsABI closes socket files.
	SocketsABI = 9
)
