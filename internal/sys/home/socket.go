package home

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// maxSocketPath fits sun_path on both Linux (108) and macOS (104), with room for
// the slightly longer name under which Listen binds.
const maxSocketPath = 100

// ErrNobodyListens means that the socket is missing or dead.
var ErrNobodyListens = errors.New("nobody listens")

// A DialError is a failure to connect, so that no request was made.
type DialError struct{ error }

func (e *DialError) Unwrap() error { return e.error }

// Socket is the API's address. If the home's path is too long for one, the
// socket goes under /tmp, and not under $TMPDIR, on which two shells may differ.
func (h Home) Socket() string {
	if path := filepath.Join(h.Dir, "drover.sock"); len(path) <= maxSocketPath {
		return path
	}
	sum := sha256.Sum256([]byte(h.Dir))
	return fmt.Sprintf("/tmp/drover-%d/%x.sock", os.Getuid(), sum[:12])
}

// checkSocketDir makes sure that a socket outside the home is in a folder that
// is ours alone, since commands send their environment to whoever listens.
func (h Home) checkSocketDir() error {
	dir := filepath.Dir(h.Socket())
	if dir == h.Dir {
		return nil
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("cannot create the socket's folder: %w; use a shorter DROVER_HOME", err)
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || !info.IsDir() || int(stat.Uid) != os.Getuid() || info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("%s is not a folder that only you can use; remove it, or use a shorter DROVER_HOME", dir)
	}
	return nil
}

// Dial connects to the daemon. Its error is a [*DialError].
func (h Home) Dial(ctx context.Context) (net.Conn, error) {
	if err := h.checkSocketDir(); err != nil {
		return nil, &DialError{err}
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", h.Socket())
	switch {
	case err == nil:
		return conn, nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, syscall.ENOTDIR):
		return nil, &DialError{ErrNobodyListens}
	}
	return nil, &DialError{fmt.Errorf("cannot reach the daemon (%w); check that %s is yours", err, h.Dir)}
}

// Listen replaces the socket. The caller must hold [Home.DaemonLock].
func (h Home) Listen() (*net.UnixListener, error) {
	if err := h.checkSocketDir(); err != nil {
		return nil, err
	}
	// The home may be a folder that others can enter, so the socket gets its
	// mode in a private one, and only then its name.
	private, err := os.MkdirTemp(filepath.Dir(h.Socket()), ".")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(private)
	path := filepath.Join(private, "s")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	if err = os.Chmod(path, 0o600); err == nil {
		err = os.Rename(path, h.Socket())
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}
