// Package shellcmd runs a person's shell command with a time limit. It runs under
// a keeper, since it runs whatever code an agent has written.
package shellcmd

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/text"
)

// outputBytes is how much of the end of the output is kept.
const outputBytes = 8 << 10

// A Command is a line for /bin/sh, which gets no input.
type Command struct {
	Line string
	Dir  string
	Env  []string
	// Session is who the command is to the daemon, should it call that.
	Session string
	// Sandbox confines the command to Place.
	Sandbox confine.Sandbox
	Place   confine.Place
	Tracker *proc.Tracker
	Limit   time.Duration
	// Masker hides secrets in the result. It defaults to that of Env.
	Masker *strings.Replacer
}

// A Result is how a command ended.
type Result struct {
	Passed bool
	// Ending is a few words, and Output the end of stdout and stderr as plain text.
	Ending, Output string
}

// Run returns once the command and all that it started are gone. Its error means
// that the command never ran, or that ctx ended.
func (c Command) Run(ctx context.Context) (Result, error) {
	confined, err := c.Sandbox.Code(proc.Spec{
		Command: []string{"/bin/sh", "-c", "exec 2>&1 </dev/null\n" + c.Line}, Dir: c.Dir, Tracker: c.Tracker,
		Env: slices.Concat(c.Env, []string{"PWD=" + c.Dir, "DROVER_SESSION=" + c.Session}),
	}, c.Place)
	if err != nil {
		return Result{}, err
	}
	var hints sync.Map
	confined.OnRefusal(func(sentence string) { hints.Store(sentence, nil) })
	process, err := proc.Start(confined.Spec)
	if err != nil {
		return Result{}, err
	}
	limited, cancel := context.WithTimeout(ctx, c.Limit)
	defer cancel()
	stopWatching := context.AfterFunc(limited, process.End)

	var output tail
	_, _ = io.Copy(&output, process.Stdout) // However it ends, the exit status tells.
	exit := process.Wait()
	process.Close()
	if c.Masker == nil {
		c.Masker = text.Masker(c.Env)
	}
	result := Result{Passed: exit.Code == 0 && !exit.KeeperLost, Ending: c.Masker.Replace(exit.String())}
	if !stopWatching() {
		result.Passed, result.Ending = false, fmt.Sprintf("it did not end within %s", c.Limit)
	}
	if !result.Passed {
		hints.Store(confined.Hint(ansi.Strip(string(output))), nil)
		for hint := range hints.Range {
			if hint != "" {
				_, _ = fmt.Fprintf(&output, "\ndrover: %s\n", hint)
			}
		}
	}
	// Masking comes before the last cut, so that no secret is cut in half.
	masked := c.Masker.Replace(ansi.Strip(string(output)))
	result.Output = text.Last(masked, outputBytes)
	return result, ctx.Err()
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	if *t = append(*t, data...); len(*t) > 4*outputBytes {
		*t = append((*t)[:0], (*t)[len(*t)-2*outputBytes:]...)
	}
	return len(data), nil
}
