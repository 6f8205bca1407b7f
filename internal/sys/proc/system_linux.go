package proc

import (
	"errors"

	"github.com/drover-sh/drover/internal/sys/proc/family"
)

// runsDeletedBinaries says that /proc keeps a way to a running program's file.
const runsDeletedBinaries = true

// executable names the running binary, even if it has been replaced on disk.
func executable() (string, error) {
	if !family.TableIsOurs() {
		return "", errors.New("/proc does not show this process; mount it for this PID namespace")
	}
	return "/proc/self/exe", nil
}
