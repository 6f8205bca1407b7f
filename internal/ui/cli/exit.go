package cli

import (
	"errors"
	"fmt"

	"github.com/drover-sh/drover"
)

// The exit codes. Scripts depend on them.
const (
	exitOK        = 0
	exitFailed    = 1
	exitUsage     = 2
	exitDidNotRun = 3
	exitHalted    = 4
	exitUnknown   = 5
	exitStopped   = 6
	exitTimeout   = 124
)

func outcomeCode(outcome drover.Outcome) int {
	switch outcome {
	case drover.OutcomeCompleted:
		return exitOK
	case drover.OutcomeFailed:
		return exitFailed
	case drover.OutcomeNotAdmitted, drover.OutcomeRejected:
		return exitDidNotRun
	case drover.OutcomeHalted:
		return exitHalted
	case drover.OutcomeStopped, drover.OutcomeSuperseded:
		return exitStopped
	case "":
		return exitTimeout
	default:
		return exitUnknown
	}
}

func verdictCode(verdict drover.Verdict) int {
	switch verdict {
	case drover.VerdictClean:
		return exitOK
	case drover.VerdictFindingsPresent, drover.VerdictNotConverged:
		return exitFailed
	case drover.VerdictHalted:
		return exitHalted
	case drover.VerdictStopped:
		return exitStopped
	case "":
		return exitTimeout
	default:
		return exitUnknown
	}
}

// An exitError ends the command with a code. Without a cause, the command has
// already said all there is to say.
type exitError struct {
	code  int
	cause error
}

func (e *exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit %d", e.code)
	}
	return e.cause.Error()
}

func exitWith(code int) error {
	if code == exitOK {
		return nil
	}
	return &exitError{code: code}
}

func usageError(format string, args ...any) error {
	return &exitError{exitUsage, fmt.Errorf(format, args...)}
}

// withExitCode gives an error the code for bad usage if the request was at
// fault, and otherwise the code unable. A send that was refused did not run,
// unless an earlier try of it may have got through.
func withExitCode(err error, unable int) error {
	if _, coded := errors.AsType[*exitError](err); err == nil || coded {
		return err
	}
	problem, answered := errors.AsType[*drover.Problem](err)
	switch {
	case unable == exitDidNotRun && errors.Is(err, drover.ErrInDoubt):
		return &exitError{exitUnknown, fmt.Errorf("the answer was lost, so look in `drover status` before you send it again: %w", err)}
	case unable == exitDidNotRun && answered && (problem.Code == drover.ProblemUnauthenticated || problem.Code == drover.ProblemForbidden):
		return &exitError{exitDidNotRun, err}
	case answered && problem.Status < 500:
		return &exitError{exitUsage, err}
	}
	return &exitError{unable, err}
}

// exitCode reports an error, if there is one to report.
func (a *app) exitCode(err error) int {
	exit, failed := errors.AsType[*exitError](withExitCode(err, exitFailed))
	if !failed {
		return exitOK
	}
	if exit.cause == nil {
		return exit.code
	}
	a.screen.line(a.screen.paint(bad, "drover:") + " " + clean(exit.cause.Error()))
	if a.json {
		report := struct {
			Error string             `json:"error"`
			Code  drover.ProblemCode `json:"code"`
		}{exit.cause.Error(), drover.ProblemInternal}
		if problem, ok := errors.AsType[*drover.Problem](exit.cause); ok {
			report.Code = problem.Code
		} else if exit.code == exitUsage {
			report.Code = drover.ProblemInvalidRequest
		}
		_ = a.stdout.json(report) // The sentence is on stderr already.
	}
	return exit.code
}

// endWith ends a command that has said all it has to say as text. With --json it prints value.
func (a *app) endWith(value any, code int) error {
	if err := a.print(value, func(*stream) {}); err != nil {
		return withExitCode(err, exitFailed)
	}
	return exitWith(code)
}
