package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/version"
)

// A skew is how a daemon's version stands to this command's.
type skew struct {
	// daemon is empty if it is too old to say.
	daemon, command string
	remote          bool
}

func (s skew) order() version.Order {
	if s.daemon == "" {
		return version.Older
	}
	return version.Compare(s.daemon, s.command)
}

// advice is empty unless the daemon is behind. Where the versions cannot tell,
// a request that it did not know is the only sign.
func (s skew) advice(puzzled bool) string {
	subject, remedy := "The daemon", "use `drover daemon restart` to upgrade it"
	if s.remote {
		subject, remedy = "The daemon at DROVER_URL", "upgrade drover on its machine, and restart it there"
	}
	switch order := s.order(); {
	case s.daemon == "":
		return fmt.Sprintf("%s is older than this command; %s.", subject, remedy)
	case order == version.Older:
		return fmt.Sprintf("%s (%s) is older than this command (%s); %s.", subject, s.daemon, s.command, remedy)
	case order == version.Unordered && puzzled:
		return fmt.Sprintf("%s may be older than this command; %s.", subject, remedy)
	}
	return ""
}

// unknownPart names what a daemon refused because it has never heard of it. It
// goes by the sentences of daemons that are already running, so these must last.
func unknownPart(problem *drover.Problem) (part string, found bool) {
	if strings.HasPrefix(problem.Detail, "The daemon has no such route") {
		return "this command", true
	}
	if !strings.HasPrefix(problem.Detail, "The request is not valid (") {
		return "", false
	}
	var names []string
	unknown := regexp.MustCompile(`(\w+): (?:unexpected property|unknown query parameter)`)
	for _, match := range unknown.FindAllStringSubmatch(problem.Detail, -1) {
		names = append(names, `"`+match[1]+`"`)
	}
	return strings.Join(names, " or "), len(names) > 0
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
	w.latest = &skew{daemon: daemon, command: version.String(), remote: remoteURL() != ""}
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
	part, puzzled := unknownPart(problem)
	w.tell(w.latest.advice(puzzled))
	if !puzzled || w.latest.order() != version.Older {
		return err
	}
	reworded := *problem
	sentence := fmt.Sprintf("The daemon is too old to know %s, so it refused the whole request.", part)
	reworded.Detail = strings.Replace(exit.cause.Error(), problem.Detail, sentence, 1) // The command may have said more.
	return &exitError{exit.code, &reworded}
}

func (w *skewWatch) tell(advice string) {
	if advice != "" && !w.told {
		w.told = true
		w.screen.note(advice)
	}
}
