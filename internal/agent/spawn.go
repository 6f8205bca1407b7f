package agent

import (
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// SpawnError names the rejection for a command that cannot be started.
func SpawnError(err error) *StartError {
	kind := drover.RejectedStartFailed
	switch {
	case errors.Is(err, proc.ErrNoFolder):
		kind = drover.RejectedLaunchFolderMissing
	case errors.Is(err, proc.ErrNotFound):
		kind = drover.RejectedCLIMissing
	case errors.Is(err, proc.ErrNotRunnable):
		kind = drover.RejectedAgentCommandNotRunnable
	}
	return &StartError{Kind: kind, Detail: err.Error()}
}
