package daemon

import (
	"io"
	"os"
	"syscall"

	"github.com/drover-sh/drover/internal/ops/logfile"
	"github.com/drover-sh/drover/internal/sys/home"
)

// OpenLog is for a daemon that has no terminal, and takes its stdout and stderr
// along. A log that cannot be opened is no reason not to serve.
func OpenLog(h home.Home) io.Writer {
	_ = h.Create() // Serve reports it.
	log, err := logfile.Open(h.Log(), logfile.Limits{Size: 10 << 20, Old: 3}, syscall.Stdout, syscall.Stderr)
	if err != nil {
		return os.Stderr
	}
	return log
}
