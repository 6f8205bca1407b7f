package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

// findWork returns the message that ref names, or "" if it names a session. A name
// comes before the mere start of an id, and what could be either is refused.
func findWork(ctx context.Context, client *drover.Client, ref string) (drover.MessageID, error) {
	_, sessionErr := client.Session(ctx, ref)
	message, err := client.Message(ctx, drover.MessageID(ref))
	switch {
	case sessionErr == nil && string(message.ID) == ref && message.Session != ref:
		return "", usageError("%s is a session, and also a message of session %s; name one of the session's messages, or the start of that id", ref, message.Session)
	case sessionErr == nil:
		return "", nil
	case problem.Is(sessionErr, drover.ProblemNotFound) && problem.Is(err, drover.ProblemNotFound):
		return "", &drover.Problem{
			Status: 404, Code: drover.ProblemNotFound, Detail: fmt.Sprintf("No session or message is called %q; `drover status --all` lists them.", ref),
		}
	}
	return message.ID, err
}

func (a *app) diffCommand() *cobra.Command {
	var stat bool
	cmd := &cobra.Command{
		Use:   "diff (ID | SESSION)",
		Short: "Show what a message or a session changed",
		Long: `Show the files that a message changed, as a patch, and what it did to branches, the
stash and the index. For a session, show all its messages that are not undone. For
one with a worktree, that is what it added to its branch.`,
		Example:           "  drover diff k3q7\n  drover diff api --stat",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: fromStatus(sessionNames, messageIDs),
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) error {
			id, err := findWork(ctx, client, args[0])
			var diff drover.Diff
			if err == nil && id != "" {
				diff, err = client.Diff(ctx, id, stat)
			} else if err == nil {
				diff, err = client.DiffSession(ctx, args[0], stat)
			}
			return a.printResult(diff, err, func(out *stream) { a.printDiff(out, diff, stat) })
		}),
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "list the files and their sizes, without the patch")
	return cmd
}

// printDiff puts git's changes first, where `git apply` passes over them.
func (a *app) printDiff(out *stream, diff drover.Diff, stat bool) {
	printGitChanges(out, diff.Git)
	if stat {
		printFileChanges(out, diff.Files)
	}
	inHunk := false
	for line := range strings.Lines(diff.Patch) {
		line = strings.TrimSuffix(line, "\n")
		inHunk = strings.HasPrefix(line, "@@") || inHunk && !strings.HasPrefix(line, "diff ")
		lineTone := strong
		if inHunk {
			lineTone = map[string]tone{"@": active, "+": good, "-": bad}[line[:min(len(line), 1)]]
		}
		if out.terminal != nil { // Elsewhere the marks would break `git apply`.
			line = text.Marked(strings.TrimSuffix(line, "\r"))
		}
		out.line(out.paint(lineTone, line))
	}
	if len(diff.Files)+len(diff.Git) == 0 {
		a.screen.note("No changes.")
	}
	if sentence := words.Unsaved(diff.Unsaved); sentence != "" {
		a.screen.note(sentence)
	}
}

func printGitChanges(out *stream, changes []drover.GitChange) {
	short := func(value string) string {
		if name, isRef := strings.CutPrefix(value, "refs/heads/"); isRef {
			return name
		}
		return text.Line(value[:min(len(value), 12)], 12)
	}
	for _, change := range changes {
		detail := strings.Trim(short(change.From)+" → "+short(change.To), " →")
		out.line(out.paint(warning, fmt.Sprintf("%-9s", change.Status)) + out.paint(plain, withDetail(text.OneLine(change.Name), detail)))
	}
}

func printFileChanges(out *stream, files []drover.FileChange) {
	var total drover.Branch
	for _, file := range files {
		size := fmt.Sprintf("+%d -%d", file.Insertions, file.Deletions)
		if file.Omitted != "" {
			size = string(file.Omitted)
		}
		out.line(fmt.Sprintf("%-9s", clean(string(file.Status))) + clean(text.OneLine(file.Path)) + "  " + out.paint(quiet, size))
		total.Files, total.Insertions, total.Deletions = total.Files+1, total.Insertions+file.Insertions, total.Deletions+file.Deletions
	}
	if total.Files > 0 {
		out.line(words.Size(total))
	}
}

func (a *app) undoCommand() *cobra.Command {
	var request drover.UndoRequest
	var push bool
	cmd := &cobra.Command{
		Use:   "undo (ID | SESSION)",
		Short: "Take back what a message or a session changed",
		Long: `Put files, the index, branches and the stash back as they were before a message, or
before all messages of a session. What you changed afterwards is kept. Where the two
collide, nothing is changed. The present is saved first, so --redo takes an undo back.
If a message was meant to remove work of yours, --keep takes it off the report.

For a session with a worktree, the undo is a new commit on its branch. A task that has
landed is reverted through the merge queue, where the result must pass the check.`,
		Example:           "  drover undo k3q7\n  drover undo api --force\n  drover undo k3q7 --redo",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: fromStatus(sessionNames, messageIDs),
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) error {
			id, err := findWork(ctx, client, args[0])
			if err == nil && id == "" && !request.Keep {
				if task, _ := client.Task(ctx, args[0]); task.Landed != "" && (task.State == drover.TaskLanded || task.State == drover.TaskUndone || task.State == drover.TaskLanding) {
					if request.Redo || request.Force {
						return usageError("task %s has landed on %s, where --redo and --force do not apply; leave them out, or use `git revert` there", task.Name, task.Onto)
					}
					return a.undoTask(ctx, client, task.Name, push)
				}
			}
			if err == nil && push {
				return usageError("--push is for a task that has landed, and %s is none", args[0])
			}
			var result drover.UndoResult
			ref := args[0]
			if err == nil && id != "" {
				ref = string(id)
				result, err = client.Undo(ctx, id, request)
			} else if err == nil {
				result, err = client.UndoSession(ctx, ref, request)
			}
			return a.printResult(result, err, func(out *stream) {
				if request.Keep {
					printKept(out, result)
				} else {
					printUndo(out, result, ref, request.Redo)
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&request.Force, "force", false, "overwrite later changes that collide, after saving them")
	cmd.Flags().BoolVar(&request.Redo, "redo", false, "take an earlier undo back")
	cmd.Flags().BoolVar(&push, "push", false, "for a landed task, push the branch too")
	cmd.Flags().BoolVar(&request.Keep, "keep", false, "change nothing, and accept what it removed")
	return cmd
}

func printKept(out *stream, result drover.UndoResult) {
	if len(result.Messages) == 0 {
		out.line("Nothing to accept: it did no harm, or is undone or kept already.")
		return
	}
	out.say("Kept the changes of %s.", nameMessages(result.Messages))
}

func nameMessages(ids []drover.MessageID) string {
	if len(ids) == 1 {
		return "message " + string(ids[0])
	}
	return words.Count(len(ids), "message")
}

func printUndo(out *stream, result drover.UndoResult, ref string, redo bool) {
	did, nothing, back := "Undid", "Nothing to undo: it changed nothing, or is undone already.", "drover undo "+ref+" --redo"
	if redo {
		did, nothing, back = "Redid", "Nothing to redo: it is not undone.", "drover undo "+ref
	}
	if len(result.Messages) == 0 {
		out.line(nothing)
		return
	}
	printGitChanges(out, result.Git)
	printFileChanges(out, result.Files)
	if result.Overwritten.Count > 0 {
		out.line(out.paint(warning, "Later changes were overwritten: "+words.Names(result.Overwritten)+"."))
	}
	if result.Left.Count > 0 {
		out.line(out.paint(warning, "Left as it is, since no checkpoint has it: "+words.Names(result.Left)+"."))
	}
	where := "in " + shortPath(result.Dir)
	if result.Commit != "" {
		where = fmt.Sprintf("by commit %.12s on %s", result.Commit, result.Branch)
	}
	out.say("%s %s %s. `%s` takes that back.", did, nameMessages(result.Messages), where, back)
}

// describeChanges has the lines about a message's harm, and about what could not be saved before it.
func describeChanges(out *stream, m drover.Message) (lines []string) {
	if harms := words.Harms(m.Changes); harms != "" {
		lines = append(lines, out.paint(bad, harms))
		lines = append(lines, clean(fmt.Sprintf("`drover diff %s` shows what it did, and `drover undo %[1]s` takes that back.", m.ID)))
	}
	if c := m.Changes; c != nil && c.Unsaved.Count > 0 && (c.Files > 0 || len(c.Harms) > 0) {
		lines = append(lines, out.paint(quiet, words.Unsaved(c.Unsaved)))
	}
	return lines
}
