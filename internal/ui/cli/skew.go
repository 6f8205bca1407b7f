package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/version"
)

// commandVersion is a variable since a test binary has no version of its own.
var commandVersion = version.String

// A skew is how a daemon's version stands to this command's.
type skew struct {
	daemon, command string
	remote          bool
}

func (s skew) order() version.Order { return version.Compare(s.daemon, s.command) }

// advice is empty unless the daemon is behind. Where the versions cannot tell,
// a request that it did not know is the only sign.
func (s skew) advice(puzzled bool) string {
	subject, remedy := "The daemon", "use `drover daemon restart` to upgrade it"
	if s.remote {
		subject, remedy = "The daemon at DROVER_URL", "upgrade drover on its machine, and restart it there"
	}
	switch order := s.order(); {
	case order == version.Older:
		return fmt.Sprintf("%s (%s) is older than this command (%s); %s.", subject, s.daemon, s.command, remedy)
	case order == version.Unordered && puzzled:
		return fmt.Sprintf("%s may be older than this command; %s.", subject, remedy)
	}
	return ""
}

// unknownParts words a [drover.Problem.Unknown].
func unknownParts(unknown string) string {
	if unknown == "path" {
		return "this command"
	}
	var names []string
	for location := range strings.FieldsSeq(unknown) {
		names = append(names, strconv.Quote(location[strings.LastIndex(location, ".")+1:]))
	}
	return strings.Join(names, " or ")
}

// A skewWatch tells a person, once, that the daemon is behind.
type skewWatch struct {
	screen *screen

	mu     sync.Mutex
	latest *skew
	told   bool
}

// hear is a [drover.Options.OnVersion].
func (w *skewWatch) hear(daemon string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.latest = &skew{daemon: daemon, command: commandVersion(), remote: remoteURL() != ""}
	w.tell(w.latest.advice(false))
}

// explain rewords a command's error if it is only due to the daemon's age.
func (w *skewWatch) explain(err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	exit, failed := errors.AsType[*exitError](err)
	if !failed {
		return err
	}
	problem, answered := errors.AsType[*drover.Problem](exit.cause)
	if !answered || w.latest == nil {
		return err
	}
	puzzled := problem.Unknown != ""
	w.tell(w.latest.advice(puzzled))
	if !puzzled || w.latest.order() != version.Older {
		return err
	}
	reworded := *problem
	sentence := fmt.Sprintf("The daemon is too old to know %s, so it refused the whole request.", unknownParts(problem.Unknown))
	reworded.Detail = strings.Replace(exit.cause.Error(), problem.Detail, sentence, 1) // The command may have said more.
	return &exitError{exit.code, &reworded}
}

func (w *skewWatch) tell(advice string) {
	if advice != "" && !w.told {
		w.told = true
		w.screen.note(advice)
	}
}
