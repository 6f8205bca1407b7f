package pgtest

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

// Bouncer puts PgBouncer before the server until the test ends, and returns its address. Each
// setting is a line of its configuration, which otherwise has only what a login needs.
func (s *Server) Bouncer(settings ...string) string {
	s.tb.Helper()
	program := testtool.Need(s.tb, "pgbouncer", "/usr/sbin/pgbouncer")
	address := FreeAddress(s.tb)
	host, port, _ := net.SplitHostPort(address)
	_, serverPort, _ := net.SplitHostPort(s.Address)
	config := fmt.Sprintf("[databases]\n* = host=%s port=%s\n[pgbouncer]\nlisten_addr = %[1]s\nlisten_port = %[3]s\n"+
		"unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\n", host, serverPort, port)
	config += strings.Join(settings, "\n") + "\n"
	assert.NoError(s.tb, os.WriteFile(filepath.Join(s.dir, "users"), fmt.Appendf(nil, "%q %q\n", "drover", Password), 0o644))
	assert.NoError(s.tb, os.WriteFile(filepath.Join(s.dir, port+".ini"), []byte(config), 0o644))

	var log bytes.Buffer
	process, exited := s.command(program, port+".ini"), make(chan struct{})
	process.Stderr = &log
	assert.NoError(s.tb, process.Start())
	go func() {
		defer close(exited)
		_ = process.Wait() // It is ended by a signal.
	}()
	stop := func() {
		_ = process.Process.Kill() // It may have exited.
		<-exited
	}
	s.tb.Cleanup(stop)
	if !await(exited, func() error {
		conn, err := net.DialTimeout("tcp", address, time.Second)
		if err != nil {
			return err
		}
		return conn.Close()
	}) {
		stop()
		s.tb.Fatalf("PgBouncer did not start:\n%s", &log)
	}
	return address
}
