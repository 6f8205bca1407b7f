package agent

import (
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// Spawn starts an agent's process under the keeper. Its error is a [*StartError].
func Spawn(spec proc.Spec) (*proc.Process, error) {
	process, err := proc.Start(spec)
	if err != nil {
		return nil, SpawnError(err)
	}
	return process, nil
}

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
