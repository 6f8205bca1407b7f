package git

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/text"
)

// The causes that a caller can act on.
var (
	// ErrUnknown means that a name stands for no commit, or for several.
	ErrUnknown = errors.New("unknown revision")
	// ErrMoved means that a branch is not where the caller last saw it.
	ErrMoved = errors.New("the branch has moved")
	// ErrRefused means that local work or the remote is in the way.
	ErrRefused = errors.New("refused")
)

const maxWords = 500

// A kindError matches a cause without repeating its text.
type kindError struct {
	kind     error
	sentence string
}

func errorf(kind error, format string, args ...any) error {
	return &kindError{kind, fmt.Sprintf(format, args...)}
}

func (e *kindError) Error() string { return e.sentence }
func (e *kindError) Unwrap() error { return e.kind }

// An exitError is a git that failed.
type exitError struct {
	verb   string
	code   int // or -1 if it was killed
	stderr string
	words  string // stderr, fit to show
}

func newExitError(verb, dir string, exit proc.Exit, stdout string, env []string) *exitError {
	e := &exitError{verb: verb, code: exit.Code, stderr: exit.Stderr, words: summarize(exit.Stderr, env)}
	switch exit.Stderr = ""; {
	case strings.Contains(e.stderr, askedInVain):
		e.words = askedInVain + ", and drover waits for no person, so use a credential helper or an SSH agent"
	case e.words != "":
	case (verb == "commit" || verb == "merge") && strings.TrimSpace(stdout) != "": // These give some causes there.
		e.words = summarize(stdout, env)
	case exit.Signal != 0:
		e.words = exit.String() + ", perhaps for want of memory"
	default:
		e.words = fmt.Sprintf("%s and no message, in %q, where a filter or a wrapper of git's may be at fault", exit, dir)
	}
	return e
}

func (e *exitError) Error() string {
	if before, _, locked := strings.Cut(e.stderr, ".lock': File exists"); locked {
		_, file, _ := strings.Cut(before, "Unable to create '")
		return fmt.Sprintf("git is locked by %q; try again, or remove that file if no git is running", file+".lock")
	}
	return fmt.Sprintf("git %s failed (%s); put that right and try again", e.verb, e.words)
}

// answeredNo reports whether err is a git that ended with status 1, which is a no and not a fault.
func answeredNo(err error) bool {
	exit, ok := errors.AsType[*exitError](err)
	return ok && exit.code == 1
}

// said reports whether err is a git that failed with one of the phrases.
func said(err error, phrases ...string) bool {
	exit, ok := errors.AsType[*exitError](err)
	return ok && containsAny(exit.stderr, phrases...)
}

func containsAny(s string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(s, phrase) })
}

// summarize makes one line of what git or a remote said, without hints or secrets.
func summarize(stderr string, env []string) string {
	var kept []string
	for line := range strings.Lines(ansi.Strip(stderr)) {
		if strings.HasPrefix(line, "hint:") || containsAny(line, "failed to push some refs", "Aborting", "before you merge") {
			continue
		}
		for _, label := range []string{"remote:", "fatal:", "error:"} {
			line = strings.TrimSpace(strings.TrimPrefix(line, label))
		}
		kept = append(kept, line)
	}
	masked := text.Masker(env).Replace(redact(strings.Join(kept, " ")))
	return strings.TrimSuffix(text.Line(masked, maxWords), ".")
}

var (
	urlLogin = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://\S*@`) })
	urlQuery = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://[^\s?]*)\?[^\s'"]*`) })
)

// redact drops the user, the password and the query of every URL.
func redact(s string) string {
	return urlQuery().ReplaceAllString(urlLogin().ReplaceAllString(s, "://"), "$1")
}
