package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/sys/proc"
)

const maxOutput = 256 << 20

var (
	errTooLarge = errors.New("too much output")
	errTooSlow  = errors.New("too slow")
)

// A command is one run of git.
type command struct {
	args   []string
	access access
	write  []string // folders of drover's own that it may write too
	config []string // as NAME=value
	env    []string
	stdin  string
	// input and output, if set, take the place of stdin and of the returned text.
	input  io.Reader
	output io.Writer
	// tree, if set, is a folder of drover's own that stands in for the work tree.
	tree string
	// gitDir, if set with tree, stands in for the git folder.
	gitDir string
	limit  int64 // of the output, if not maxOutput
	// patience is how long it may take, if not commandLimit.
	patience time.Duration
	// hold, if set, stays open for as long as git runs, which is then let finish if it is to end.
	hold     *os.File
	askLimit time.Duration // for an askpass program, if not the usual one
}

// ask returns what a plain command prints, less the last newline.
func (r *Repo) ask(ctx context.Context, args ...string) (string, error) {
	out, err := r.run(ctx, command{args: args})
	return strings.TrimSuffix(out, "\n"), err
}

// change runs a plain command that needs more than to read.
func (r *Repo) change(ctx context.Context, a access, args ...string) error {
	_, err := r.run(ctx, command{args: args, access: a})
	return err
}

func (r *Repo) run(ctx context.Context, c command) (string, error) {
	stdout, _, err := r.exchange(ctx, c)
	return stdout, err
}

// exchange returns when git and all that it started are gone. A git that fails
// gives an *exitError, and its output too.
func (r *Repo) exchange(ctx context.Context, c command) (stdout, stderr string, err error) {
	if err := ctx.Err(); err != nil {
		return "", "", err
	}
	if c.access == reachesRemote {
		var done func()
		ctx, done = reach(ctx, "running git "+c.args[0])
		defer done()
	}
	options, hooksErr := r.namedHooksOff(ctx, c)
	prompts, promptsErr := r.prompts(ctx, c)
	if err := cmp.Or(hooksErr, promptsErr); err != nil {
		return "", "", err
	}
	began := time.Now()
	ctx, cancel := context.WithTimeoutCause(ctx, cmp.Or(c.patience, commandLimit), errTooSlow)
	defer cancel()
	argv := append([]string{r.program, "--no-pager"}, options...)
	for _, setting := range slices.Concat(fixedConfig, hooksOff(), c.config) {
		argv = append(argv, "-c", setting)
	}
	dir, env := cmp.Or(c.tree, r.Root), slices.Concat(r.env, c.env)
	if r.located || c.tree != "" {
		env = append(env, "GIT_DIR="+cmp.Or(c.gitDir, r.gitDir), "GIT_WORK_TREE="+dir)
	}
	spec, err := r.confine(proc.Spec{Command: append(argv, c.args...), Dir: dir, Env: env}, c)
	if err != nil {
		return "", "", err
	}
	spec.Env = slices.Concat(spec.Env, prompts) // The sandbox would withhold them.
	if spec.Hold = c.hold; c.hold != nil || c.args[0] == "update-ref" {
		spec.Finish = finishLimit
	}
	p, err := proc.Start(spec)
	if err != nil {
		return "", "", fmt.Errorf("git did not start: %w; put that right and try again", err)
	}
	defer context.AfterFunc(ctx, p.End)()
	go func() {
		_, _ = io.Copy(p.Stdin, cmp.Or(c.input, io.Reader(strings.NewReader(c.stdin)))) // If git stops reading, its status says why.
		_ = p.Stdin.Close()
	}()

	var out strings.Builder
	output, limit := io.Writer(&out), cmp.Or(c.limit, maxOutput)
	if c.output != nil {
		output, limit = c.output, math.MaxInt64-1
	}
	size, err := io.Copy(output, io.LimitReader(p.Stdout, limit+1))
	if size > limit || err != nil {
		p.End()
	}
	exit := p.Wait()
	p.Close()

	switch {
	case errors.Is(context.Cause(ctx), errTooSlow):
		return "", "", errorf(errTooSlow, "git %s did not finish within %s; check the network and the remote", c.args[0], time.Since(began).Round(time.Second))
	case ctx.Err() != nil:
		return "", "", ctx.Err()
	case size > limit:
		return "", "", errorf(errTooLarge, "git %s printed more than %d MiB; work on a smaller change", c.args[0], limit>>20)
	case err != nil:
		return "", "", fmt.Errorf("the output of git %s broke off: %w; try again", c.args[0], err)
	case exit.Code != 0:
		return out.String(), exit.Stderr, newExitError(c.args[0], dir, exit, out.String(), env)
	}
	return out.String(), exit.Stderr, nil
}

// fixedConfig overrules the user's config in every command.
var fixedConfig = []string{
	"color.ui=false",
	"core.fsmonitor=",
	"core.quotePath=false",
	"core.warnAmbiguousRefs=true",
	"gc.auto=0",
	"maintenance.auto=false",
	"submodule.recurse=false",
}

// environment drops what would redirect git or change its output, and adds
// what keeps it from asking questions.
func environment(env []string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		switch name, _, _ := strings.Cut(entry, "="); name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
			"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
			"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_CONFIG",
			"GIT_ATTR_SOURCE", "GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS", "GIT_CURL_VERBOSE", "GIT_REFLOG_ACTION",
			"GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS":
			return true
		default:
			return strings.HasPrefix(name, "GIT_TRACE")
		}
	})
	return append(env,
		"LC_ALL=C", // Some causes are known only by git's words.
		"GIT_TERMINAL_PROMPT=0",
		"GCM_INTERACTIVE=never",
		"GIT_OPTIONAL_LOCKS=0", // Otherwise a look at the status rewrites the index.
		"GIT_LITERAL_PATHSPECS=1",
		"GIT_NO_REPLACE_OBJECTS=1",
		offVariable+"=false",
	)
}

// records splits the output of a command that was given -z.
func records(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// joinRecords makes the input of a command that was given -z.
func joinRecords(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return strings.Join(paths, "\x00") + "\x00"
}
