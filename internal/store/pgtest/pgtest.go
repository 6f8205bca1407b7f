// Package pgtest runs a PostgreSQL server of a test's own, on loopback.
package pgtest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

// Password is every server's, and is odd enough to be found in any log.
const Password = "s3cret-Hedgehog"

const (
	// nobody runs the server for root, whom PostgreSQL refuses.
	nobody    = 65534
	startTime = 2 * time.Minute
)

// A Server is stopped and removed when its test ends.
type Server struct {
	// Address is a host and a port.
	Address string

	tb        testing.TB
	bin, dir  string
	settings  []string
	process   *exec.Cmd
	exited    chan struct{}
	databases atomic.Int32
}

// Start returns a server that answers. Each setting is NAME=VALUE. Commits are not
// synced unless one says fsync=on, which only a crash of the whole machine could tell.
func Start(tb testing.TB, settings ...string) *Server {
	tb.Helper()
	s := &Server{tb: tb, bin: programs(tb), settings: append([]string{"fsync=off", "shared_buffers=32MB"}, settings...)}
	var err error
	s.dir, err = os.MkdirTemp("", "drover-pg-") //nolint:usetesting // A test's own folder is closed to the server's user.
	assert.NoError(s.tb, err)
	tb.Cleanup(func() {
		s.Stop()
		assert.NoError(s.tb, os.RemoveAll(s.dir))
	})
	s.giveAway(s.dir)
	s.makeData()
	s.Address = FreeAddress(tb)
	s.Resume()
	return s
}

// programs prefers the newest of Debian's, which are not on PATH.
func programs(tb testing.TB) string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	slices.Reverse(found)
	found = append(found, "initdb")
	return filepath.Dir(testtool.Need(tb, found[0], found[1:]...))
}

var ports atomic.Int32

// FreeAddress returns one on loopback. It is below the range that the system hands
// out, so that nothing takes it while its server is down.
func FreeAddress(tb testing.TB) string {
	const first, count = 10_000, 20_000
	for range count {
		address := "127.0.0.1:" + strconv.Itoa(first+(os.Getpid()*211+int(ports.Add(1)))%count)
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
	tb.Fatal("no port is free")
	return ""
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.dir, []string{"PATH=/usr/bin:/bin"}, attributes()
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// Resume starts a server that was stopped, and returns once it answers.
func (s *Server) Resume() {
	s.tb.Helper()
	host, port, _ := net.SplitHostPort(s.Address)
	args := []string{"-D", "data", "-h", host, "-p", port, "-k", ""}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	log, err := os.OpenFile(filepath.Join(s.dir, "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	assert.NoError(s.tb, err)
	defer log.Close()
	process, exited := s.command(filepath.Join(s.bin, "postgres"), args...), make(chan struct{})
	process.Stderr = log
	assert.NoError(s.tb, process.Start())
	s.process, s.exited = process, exited
	go func() {
		defer close(exited)
		_ = process.Wait() // It is ended by a signal.
	}()
	if !await(exited, func() error { return s.run("postgres", `SELECT`) }) {
		s.tb.Fatalf("PostgreSQL did not start:\n%s", s.Log())
	}
}

// await reports whether a server answers before it exits or its time is up.
func await(exited <-chan struct{}, try func() error) bool {
	for deadline := time.After(startTime); try() != nil; {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		return false
	}
	return true
}

// Stop is as abrupt as a crash: the next start has to recover.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Process.Signal(syscall.SIGQUIT) // It may have exited.
		<-s.exited
		s.process = nil
	}
}

// Log returns all that the server has said.
func (s *Server) Log() string {
	log, _ := os.ReadFile(filepath.Join(s.dir, "log")) // There is none before the first start.
	return string(log)
}

// NewDatabase returns the name of an empty one.
func (s *Server) NewDatabase() string {
	s.tb.Helper()
	name := fmt.Sprint("db", s.databases.Add(1))
	assert.NoError(s.tb, s.run("postgres", `CREATE DATABASE `+name))
	return name
}

// URL reaches a database at an address, which may be that of a [Link].
func URL(address, database string) string {
	return fmt.Sprintf("postgres://drover:%s@%s/%s?sslmode=disable", Password, address, database)
}

// Exec runs statements in a database.
func (s *Server) Exec(database, statements string) {
	s.tb.Helper()
	assert.NoError(s.tb, s.run(database, statements))
}

// Count returns the one number that a query selects.
func (s *Server) Count(database, query string, args ...any) (n int) {
	s.tb.Helper()
	assert.NoError(s.tb, s.with(database, func(ctx context.Context, conn *pgx.Conn) error { return conn.QueryRow(ctx, query, args...).Scan(&n) }))
	return n
}

// RoundTrip returns a function that sends an empty statement over a link, and waits for its answer.
func (s *Server) RoundTrip(link *Link) func() {
	conn, err := pgx.Connect(s.tb.Context(), URL(link.Address, "postgres"))
	assert.NoError(s.tb, err)
	s.tb.Cleanup(func() { _ = conn.Close(context.Background()) })
	return func() { assert.NoError(s.tb, conn.Ping(s.tb.Context())) }
}

func (s *Server) run(database, statements string) error {
	return s.with(database, func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, statements)
		return err
	})
}

func (s *Server) with(database string, use func(context.Context, *pgx.Conn) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), startTime)
	defer cancel()
	conn, err := pgx.Connect(ctx, URL(s.Address, database))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return use(ctx, conn)
}
