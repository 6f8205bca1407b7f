package task

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// A lander does the work in git for one round of a merge queue.
type lander struct {
	*checker
	round    taskrules.Round
	branch   string
	sessions map[string]session.State
}

// try builds the commit that the target would become, and runs the checks on exactly that. No ref moves.
func (l *lander) try(ctx context.Context, trial *taskrules.Trial) (err error) {
	if err := l.repo.Settle(ctx, l.branch); err != nil {
		return err
	}
	if trial.From, err = l.repo.Resolve(ctx, "refs/heads/"+l.branch); errors.Is(err, git.ErrUnknown) {
		return fmt.Errorf("there is no branch %s; name another with --onto", l.branch)
	} else if err != nil {
		return err
	}
	if trial.Tip, err = l.withRemote(ctx, trial.From); err != nil {
		return err
	}
	if err := l.build(ctx, trial); err != nil || len(trial.Parts) == 0 || trial.To == trial.From && !l.round.Push {
		return err
	}
	commands, err := l.commands(ctx, trial)
	if err != nil {
		return err
	}
	if trial.Failure, err = l.run(ctx, trial.To, commands); trial.Failure != nil && len(trial.Parts) == 1 {
		l.blame(ctx, trial, commands)
	}
	return err
}

// blame finds out whether the target was broken before the trial's one task came. A check that failed on the
// task's own base says nothing about that, since it may need the task's work, such as a test that it adds.
func (l *lander) blame(ctx context.Context, trial *taskrules.Trial, commands []command) {
	failed := commands[slices.IndexFunc(commands, func(c command) bool { return c.line == trial.Failure.Command })]
	task := l.round.Tasks[slices.IndexFunc(l.round.Tasks, func(task taskrules.State) bool { return trial.Parts[task.Name].Head != "" })]
	onTip := l.onBase(ctx, trial.Tip, failed)
	// A repair runs the check from the task's own folder.
	way, _ := filepath.Rel(commandIn(l.sessions[task.Name], "").dir, failed.dir) // Both are relative to the root.
	trial.Failure.Command = runIn(way, failed.line)
	if onTip != nil && !onTip.Passed && failed.line == task.Terms.Verify && !task.Landing.Revert {
		if onBase := l.onBase(ctx, task.Base, failed); onBase != nil && !onBase.Passed {
			return
		}
	}
	trial.Failure.Check.OnBase = onTip
}

// withRemote returns a tip with the remote's commits too, if the target is to be pushed.
func (l *lander) withRemote(ctx context.Context, tip string) (string, error) {
	if !l.round.Push {
		return tip, nil
	}
	remote, err := l.repo.PushRemote(ctx)
	if err != nil {
		return "", err
	}
	theirs, err := l.repo.Fetch(ctx, remote, "refs/heads/"+l.branch)
	if errors.Is(err, git.ErrUnknown) {
		return tip, nil
	} else if err != nil {
		return "", err
	}
	base, err := l.repo.MergeBase(ctx, theirs, tip)
	switch {
	case err != nil || base == theirs:
		return tip, err
	case base == tip:
		return theirs, nil
	}
	merged, conflicts, err := l.repo.Land(ctx, theirs, git.Landing{
		Span: git.Span{From: base, To: tip}, Strategy: drover.StrategyMerge, Message: fmt.Sprintf("Merge %s with %s/%[1]s\n", l.branch, remote),
	})
	if err == nil && (len(conflicts) > 0 || merged == theirs) {
		err = fmt.Errorf("your %s and that of %s have gone apart; pull first", l.branch, remote)
	}
	return merged, err
}

// build puts the round's tasks on the tip one by one. It leaves out each that does not fit, and all that build on that.
func (l *lander) build(ctx context.Context, trial *taskrules.Trial) error {
	dirty, err := l.repo.InTheWay(ctx, l.branch)
	if err != nil && !errors.Is(err, git.ErrRefused) { // The move will wait for the person's rebase.
		return err
	}
	trial.To, trial.Parts, trial.Conflicts, trial.InTheWay = trial.Tip, map[string]taskrules.Arrival{}, map[string][]string{}, map[string][]string{}
	leftOut := map[string]bool{}
	for _, task := range l.round.Tasks {
		if leftOut[task.Name] = true; !task.Landing.Revert && slices.ContainsFunc(task.After, func(name string) bool { return leftOut[name] }) {
			continue
		}
		if pushed, err := l.wasPushed(ctx, task, trial.Tip); err != nil {
			return err
		} else if pushed {
			trial.Parts[task.Name], leftOut[task.Name] = task.Landing.Pushed, false
			continue
		}
		landing, err := l.landingOf(ctx, task)
		if err != nil {
			return err
		}
		commit, conflicts, err := l.repo.Land(ctx, trial.To, landing)
		if err != nil {
			return err
		} else if len(conflicts) > 0 {
			if len(trial.Parts) == 0 { // Otherwise it may conflict only with a task that will fail its check.
				trial.Conflicts[task.Name] = conflicts
			}
			continue
		}
		if files, err := l.touches(ctx, trial.To, commit, dirty); err != nil {
			return err
		} else if len(files) > 0 {
			trial.InTheWay[task.Name] = files
			continue
		}
		part := taskrules.Arrival{Head: string(task.Head), Before: trial.To, After: commit, Commit: commit}
		if commit == trial.To { // Its work is there already.
			part.Before, part.After = landing.Span.From, landing.Span.To
		}
		trial.To, trial.Parts[task.Name], leftOut[task.Name] = commit, part, false
	}
	return nil
}

// wasPushed reports whether a tip has a task's work from an earlier round, after whose push the target could not follow.
// To merge that work again could conflict with what came after it, or bring back what that removed.
func (l *lander) wasPushed(ctx context.Context, task taskrules.State, tip string) (bool, error) {
	pushed := task.Landing.Pushed
	if pushed.Head != string(task.Head) || pushed.Commit == "" {
		return false, nil
	}
	has, err := l.repo.Contains(ctx, tip, pushed.Commit)
	if errors.Is(err, git.ErrUnknown) { // It was never pushed, and git has collected it.
		return false, nil
	}
	return has, err
}

func (l *lander) landingOf(ctx context.Context, task taskrules.State) (git.Landing, error) {
	messages, err := l.Store.LatestMessages(ctx, task.Name, messagesObserved)
	landing := git.Landing{Span: git.Span{From: task.Base, To: string(task.Head)}, Strategy: task.Terms.Strategy, Message: taskrules.CommitMessage(task, taskrules.Prompts(task, messages))}
	if task.Landing.Revert {
		landing.Span, landing.Strategy = git.Span{From: task.Arrival.After, To: task.Arrival.Before}, drover.StrategySquash
	}
	return landing, err
}

// touches returns those of some paths that differ between two commits, or lie above or below one that does.
func (l *lander) touches(ctx context.Context, from, to string, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	changes, err := l.repo.Changes(ctx, from, to)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return !slices.ContainsFunc(changes, func(change git.Change) bool {
			a, b := strings.TrimSuffix(path, "/")+"/", change.Path+"/"
			return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
		})
	}), err
}

// commands returns the checks that a trial must pass: the one that the target's settings name, and each task's and witness's own.
func (l *lander) commands(ctx context.Context, trial *taskrules.Trial) (commands []command, err error) {
	var cfg config.Config
	if l.round.Tasks[0].Parent == "" { // An agent writes the settings on a parent's branch, and the parent is checked as a whole.
		cfg, err = settingsAt(ctx, l.repo, trial.Tip, l.sandbox.Config())
	}
	if cfg.Task.Verify != "" {
		commands = []command{{cfg.Task.Verify, "."}}
	}
	for _, task := range slices.Concat(l.round.Tasks, l.round.Witnesses) {
		if _, in := trial.Parts[task.Name]; task.Landing == nil || in && !l.needsItsWork(ctx, task) {
			commands = append(commands, slices.DeleteFunc(commandsOf(task, l.sessions[task.Name]), func(c command) bool { return slices.Contains(commands, c) })...)
		}
	}
	return commands, err
}

// needsItsWork reports whether a task that is being reverted has a check that failed before its work was there.
func (l *lander) needsItsWork(ctx context.Context, task taskrules.State) bool {
	if !task.Landing.Revert || task.Terms.Verify == "" {
		return false
	}
	before := l.onBase(ctx, task.Arrival.Before, commandIn(l.sessions[task.Name], task.Terms.Verify))
	return before != nil && !before.Passed
}

// move pushes the commit that has passed, if that is asked for, and then brings the target forward to it.
func (l *lander) move(ctx context.Context) (result taskrules.MoveResult, _ error) {
	move := l.round.Move
	// Until it is known where the target is, the move must stay on record.
	tip, err := "", l.repo.Settle(ctx, l.branch)
	if err == nil {
		tip, err = l.repo.Resolve(ctx, "refs/heads/"+l.branch)
	}
	if err == nil {
		result.Done, err = l.repo.Contains(ctx, tip, move.To)
	}
	switch {
	case errors.Is(err, git.ErrUnknown):
		return result, nil
	case err != nil:
		return taskrules.MoveResult{Obstacle: gitLine(l.env, err)}, nil
	case l.round.OnlyLook || tip != move.From && !result.Done:
		return result, nil
	}
	if l.round.Push {
		remote, err := l.repo.PushRemote(ctx)
		if err == nil {
			err = l.repo.Push(ctx, remote, move.To, l.branch)
		}
		if errors.Is(err, git.ErrMoved) {
			return taskrules.MoveResult{}, l.mustHaveNews(ctx, remote, err)
		} else if err != nil {
			return taskrules.MoveResult{}, err
		}
	}
	if err = l.repo.FastForward(ctx, l.branch, move.From, move.To); err != nil && !errors.Is(err, git.ErrMoved) {
		return taskrules.MoveResult{Obstacle: gitLine(l.env, err)}, nil
	}
	return taskrules.MoveResult{Done: err == nil}, nil
}

// mustHaveNews returns a push's rejection, unless the remote shows a commit that another round could build on.
func (l *lander) mustHaveNews(ctx context.Context, remote string, rejection error) error {
	theirs, err := l.repo.Fetch(ctx, remote, "refs/heads/"+l.branch)
	if err != nil {
		return rejection
	}
	if known, err := l.repo.Contains(ctx, l.round.Move.To, theirs); err != nil || known {
		return rejection
	}
	return nil
}
