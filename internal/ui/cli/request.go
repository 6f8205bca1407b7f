package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/schedule/moment"
	"github.com/drover-sh/drover/internal/sys/textfile"
	"github.com/drover-sh/drover/internal/ui/cli/taskfile"
)

// requestFlags are those that run and send share.
type requestFlags struct {
	// given has the flags whose values go into the request as they are.
	given                 drover.Request
	files, attach, labels []string
	budget                budgetFlags
	after                 []drover.MessageID
	set                   *pflag.FlagSet
	// scheduled leaves the deadline as text, which each run reads afresh.
	scheduled bool
}

func (f *requestFlags) addTo(cmd *cobra.Command, ifBusy drover.IfBusy) {
	flags := cmd.Flags()
	f.set, flags.SortFlags = flags, false
	flags.StringArrayVarP(&f.files, "file", "f", nil, "read the prompt from `FILE`")
	flags.StringVarP(&f.given.Agent, "agent", "a", "", "the `AGENT` of a new session (default: default_agent, or the first found)")
	flags.StringVarP(&f.given.Session, "session", "s", "", "continue or open `SESSION` (default: a new one)")
	flags.StringVarP(&f.given.Dir, "dir", "C", "", "the `DIR` of a new session (default: the current one)")
	flags.StringVar((*string)(&f.given.ID), "id", "", "the message's `ID`; sending it again delivers nothing")
	flags.StringVar(&f.given.Model, "model", "", "the session's `MODEL` from this message on")
	flags.StringArrayVar(&f.attach, "attach", nil, "attach a text `FILE`, a PDF or an image (repeatable)")
	flags.StringVar((*string)(&f.given.IfBusy), "if-busy", string(ifBusy), "`CHOICE` for a busy session: queue, follow-up, interrupt or drop")
	flags.BoolVar(&f.given.Resume, "resume", false, "lift the session's halt, and run this message before those that are queued")
	flags.StringVar(&f.given.Policy, "policy", "", "the session's tool policy from this message on: `NAME` is workspace, read-only, ask, open or your own")
	addSandboxFlag(cmd, &f.given.Sandbox)
	addSwitch(flags, "worktree", "make a new session a task, with its own git worktree and branch", &f.given.Worktree, &f.given.NoWorktree)
	flags.Func("base", "start a new task from the branch, tag or commit `REF` (default: HEAD)", notBlank(&f.given.Base))
	flags.Func("land", "`HOW` a task lands once it is ready: manual (the default), merge to land it at once, pr to open a pull request, or pr-merge to merge that too", notBlank((*string)(&f.given.Land)))
	flags.Func("strategy", "the `FORM` in which a task lands: squash (the default), merge or rebase", notBlank((*string)(&f.given.Strategy)))
	flags.IntVar(&f.given.Delegate, "delegate", 0, "make a task whose agent may start up to `N` subtasks")
	flags.Func("repo", "give a new session a worktree of its host's own clone of `URL`", notBlank(&f.given.Repo))
	flags.Func("ref", "with --repo, start from this branch, tag or commit `REF` (default: its HEAD)", notBlank(&f.given.Ref))
	flags.BoolVar(&f.given.Push, "push", false, "with --worktree or --repo, push the branch whenever a message completes, from this one on")
	flags.StringArrayVar(&f.labels, "label", nil, "in a fleet, only a host with `KEY=VALUE` may take a new session (repeatable)")
	flags.Func("verify", "complete only once the shell command `CMD` passes; a failure goes back to the agent", notBlank(&f.given.Verify))
	flags.Func("after", "wait for `ID|TASK`, a message and its review or a task, and start from its branch (repeatable)", func(value string) error {
		var id string
		err := notBlank(&id)(value)
		f.after = append(f.after, drover.MessageID(id))
		return err
	})
	flags.Func("deadline", "halt it if it is still open at `TIME`, such as 07:00 or 8h", notBlank(&f.given.DeadlineAs))
	addSwitch(flags, "review", "once it completes, have its work reviewed and fixed", &f.given.Review, &f.given.NoReview)
	f.budget.addTo(cmd)

	cmd.ValidArgsFunction = cobra.NoFileCompletions
	completeFlag(cmd, "agent", completeAgents)
	completeFlag(cmd, "policy", completePolicies)
	completeFlag(cmd, "session", completeSessions)
	completeFlag(cmd, "dir", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	completeFlag(cmd, "if-busy", cobra.FixedCompletions([]string{"queue", "follow-up", "interrupt", "drop"}, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "land", cobra.FixedCompletions([]string{"manual", "merge", "pr", "pr-merge"}, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "strategy", cobra.FixedCompletions([]string{"squash", "merge", "rebase"}, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "base", completeRefs)
	completeFlag(cmd, "after", completePredecessors)
}

// A switchFlag is a boolean flag for which false differs from not given.
type switchFlag struct{ on, off *bool }

func addSwitch(flags *pflag.FlagSet, name, usage string, on, off *bool) {
	flags.VarPF(switchFlag{on, off}, name, "", usage+"; =false overrides the settings").NoOptDefVal = "true"
}

func (s switchFlag) Set(value string) error {
	on, err := strconv.ParseBool(value)
	if err != nil {
		return errors.New("it is true or false")
	}
	*s.on, *s.off = on, !on
	return nil
}

func (s switchFlag) String() string { return strconv.FormatBool(*s.on) }
func (switchFlag) Type() string     { return "bool" }
func (switchFlag) IsBoolFlag() bool { return true }

// terms returns the request that the flags make, without its prompt.
func (f *requestFlags) terms() (drover.Request, error) {
	request := f.given
	if len(f.after) > 0 {
		request.After, request.AlsoAfter = f.after[0], f.after[1:]
	}
	if err := problem.WithIfBusy(request.IfBusy); err != nil {
		return request, err
	}
	limits, err := f.budget.raise()
	if err != nil {
		return request, err
	}
	request.Budget, request.SessionBudget = limits.Budget, limits.SessionBudget
	if request.Dir, err = absoluteDir(f.given.Dir); err != nil {
		return request, err
	}
	if request.Labels, err = placement.ParseLabels(f.labels); err != nil {
		return request, err
	}
	if isFolder(f.given.Repo) {
		if request.Repo, err = absoluteDir(f.given.Repo); err != nil {
			return request, err
		}
	}
	if f.given.DeadlineAs != "" && !f.scheduled {
		if request.Deadline, err = moment.Parse(f.given.DeadlineAs, time.Now()); err != nil {
			return request, fmt.Errorf("--deadline: %w", err)
		}
	}
	request.Attachments = drover.Attach(f.attach...)
	return request, nil
}

// prompts reads every file before any is sent.
func (f *requestFlags) prompts(args []string, stdin io.Reader) ([]taskfile.File, error) {
	files := f.files
	if i := slices.IndexFunc(args, isNoFile); len(files) > 0 && i >= 0 {
		return nil, usageError("got more than one prompt, since %.60q is not a file; give either PROMPT, -f FILE... or -", args[i])
	} else if len(files) > 0 {
		files, args = slices.Concat(files, args), nil // The shell has expanded -f tasks/*.md.
	}
	if len(files) < 2 {
		prompt, err := f.prompt(args, stdin)
		return []taskfile.File{prompt}, err
	}
	if f.given.ID != "" {
		return nil, usageError("--id names one message, and there are %d files; send them one by one, or leave it out", len(files))
	}
	prompts := make([]taskfile.File, len(files))
	for i, file := range files {
		if slices.Contains(files[:i], file) {
			return nil, usageError("%s is given twice, and would be done twice; give it once", file)
		}
		var err error
		if prompts[i], err = readPromptFile(file, stdin); err != nil {
			return nil, err
		}
	}
	return prompts, nil
}

func isNoFile(path string) bool {
	info, err := os.Stat(path)
	return err != nil || info.IsDir()
}

// absoluteDir resolves -C, if it was given.
func absoluteDir(dir string) (string, error) {
	if dir == "" {
		return "", nil
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", usageError("cannot locate %s: %v; give -C an absolute path", dir, err)
	}
	return absolute, nil
}

func (f *requestFlags) prompt(args []string, stdin io.Reader) (none taskfile.File, _ error) {
	switch {
	case len(f.files) > 0 && len(f.files)+len(args) > 1 && !slices.ContainsFunc(args, isNoFile):
		return none, usageError("got more than one prompt; give one file, or use `drover send`, which takes several")
	case len(args) > 1:
		return none, usageError("got %d arguments where one prompt belongs; put the prompt in quotes", len(args))
	case len(args)+len(f.files) > 1:
		return none, usageError("got more than one prompt; give either PROMPT, -f FILE or -")
	case len(f.files) == 1:
		return readPromptFile(f.files[0], stdin)
	case len(args) == 1 && args[0] != "-":
		if !utf8.ValidString(args[0]) {
			return none, usageError("the prompt is not valid UTF-8; set the terminal to UTF-8, or use -f FILE")
		}
		return taskfile.File{Prompt: args[0]}, nil
	case len(args)+len(f.files) == 0:
		return none, usageError("no prompt was given; give PROMPT, -f FILE, or - for standard input")
	}
	return readPromptFile("-", stdin)
}

// readPromptFile takes no front matter from standard input, which is often text that somebody else wrote.
func readPromptFile(path string, stdin io.Reader) (prompt taskfile.File, err error) {
	if path == "-" {
		prompt.Path = "standard input"
		prompt.Prompt, err = textfile.Read(stdin, drover.MaxPromptBytes)
		return prompt, promptError(prompt.Path, err)
	}
	text, err := readFile(path, drover.MaxPromptBytes)
	if err != nil {
		return prompt, promptError(path, err)
	}
	if prompt, err = taskfile.Parse(path, text, frontMatterKeys()); err != nil {
		return prompt, usageError("%w", err)
	}
	return prompt, nil
}

func readFile(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return textfile.Read(file, limit)
}

func promptError(name string, err error) error {
	switch pathErr, ofPath := errors.AsType[*fs.PathError](err); {
	case err == nil:
		return nil
	case ofPath:
		return usageError("cannot read the prompt from %s: %v; check the path", name, pathErr.Err)
	case errors.Is(err, textfile.ErrTooLarge):
		return usageError("%w", problem.PromptTooLarge())
	}
	return usageError("%s: %v", name, err)
}
