package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/checkpoint"
	"github.com/drover-sh/drover/internal/sys/git"
)

// spans returns the chosen messages that added to the branch, and what they added.
// What lies between two spans is the person's.
func (chosen selection) spans() (messages []*session.Message, spans []git.Span) {
	head := chosen.Worktree.Base
	for _, m := range chosen.all {
		if m.Open() || m.Branch == nil || m.Branch.Head == "" {
			continue
		}
		span := git.Span{From: cmp.Or(m.BeganAt, head), To: m.Branch.Head}
		if head = span.To; span.From == span.To || !slices.Contains(chosen.messages, m) {
			continue
		}
		messages = append(messages, m)
		if last := len(spans) - 1; last >= 0 && spans[last].To == span.From {
			spans[last].To = span.To
		} else {
			spans = append(spans, span)
		}
	}
	return messages, spans
}

// ownParts takes out of each span what it merged from other branches. To undo that would undo it
// on those too, once the branch is merged. It names the files in which such a merge had a conflict.
func (chosen selection) ownParts(ctx context.Context, repo *git.Repo, messages []*session.Message, spans []git.Span) (collisions []string, err error) {
	for i, span := range spans {
		last := messages[slices.IndexFunc(messages, func(m *session.Message) bool { return m.Branch.Head == span.To })]
		if last.Branch.Base == chosen.Worktree.Base {
			continue
		}
		var more []string
		if spans[i], more, err = repo.OwnPart(ctx, span, last.Branch.Base); err != nil {
			return nil, err
		}
		collisions = append(collisions, more...)
	}
	return collisions, nil
}

func (s *Service) openSource(ctx context.Context, chosen selection) (*git.Repo, error) {
	how := s.Engine.Git(chosen.State)
	return git.Open(ctx, chosen.Worktree.From, how.Env, how.Sandbox)
}

func branchProblem(tree *drover.Worktree, err error) error {
	if err == nil {
		return nil
	}
	return problem.New(drover.ProblemConflict, "That cannot be done on branch %s in %s: %v.", tree.Branch, tree.From, err)
}

func (s *Service) diffBranch(ctx context.Context, chosen selection, stat, withFixes bool) (drover.Diff, error) {
	tree := chosen.Worktree
	messages, spans := chosen.spans()
	diff := drover.Diff{Dir: tree.From, Branch: tree.Branch, Messages: idsOf(messages)}
	if len(spans) == 0 {
		if slices.ContainsFunc(chosen.messages, (*session.Message).Open) {
			return diff, problem.New(drover.ProblemConflict, "Its work is not committed yet; look in %s, or use `drover wait %s` first.", tree.Path, chosen.Work.Root)
		}
		return diff, nil
	}
	repo, err := s.openSource(ctx, chosen)
	if err == nil && withFixes {
		err = s.addFixes(ctx, repo, chosen)
		messages, spans = chosen.spans()
	}
	if err == nil {
		_, err = chosen.ownParts(ctx, repo, messages, spans)
	}
	if err != nil {
		return diff, branchProblem(tree, err)
	}
	diff.Dir = repo.Root
	diff.Files, err = measure(ctx, repo, spans...)
	for _, span := range spans {
		if err == nil && !stat {
			var patch string
			patch, err = repo.Diff(ctx, span.From, span.To)
			diff.Patch += patch
		}
	}
	return diff, branchProblem(tree, err)
}

// addFixes counts as a message's work what its review has added to the task's branch, since that lands with it.
func (s *Service) addFixes(ctx context.Context, repo *git.Repo, chosen selection) error {
	task, err := s.Store.Task(ctx, chosen.Name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	for _, m := range chosen.all {
		id := m.Review
		for _, own := range task.OwnReviews {
			if own.After == m.ID {
				id = own.ID
			}
		}
		if id == "" || m.Branch == nil {
			continue
		}
		review, err := s.Store.Review(ctx, id)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		// Git fails here if the review or its commit is gone.
		fixed := review.View().Head
		builds, _ := repo.Contains(ctx, fixed, m.Branch.Head)
		if applied, _ := repo.Contains(ctx, string(task.Head), fixed); builds && applied {
			m.Branch.Head = fixed
		}
	}
	return nil
}

// measure adds up the changes to each file.
func measure(ctx context.Context, repo *git.Repo, spans ...git.Span) (files []drover.FileChange, err error) {
	byPath := map[string]git.FileSize{}
	for _, span := range spans {
		sizes, err := repo.FileSizes(ctx, span)
		if err != nil {
			return nil, err
		}
		for _, size := range sizes {
			if earlier, known := byPath[size.Path]; known {
				size.Before, size.Insertions, size.Deletions = earlier.Before, size.Insertions+earlier.Insertions, size.Deletions+earlier.Deletions
			}
			byPath[size.Path] = size
		}
	}
	for path, size := range byPath {
		file := drover.FileChange{Path: path, Status: drover.FileModified, Insertions: size.Insertions, Deletions: size.Deletions}
		if size.After == "" {
			file.Status = drover.FileDeleted
		} else if size.Before == "" {
			file.Status = drover.FileAdded
		}
		if size.Binary {
			file.Omitted = drover.OmittedBinary
		}
		files = append(files, file)
	}
	slices.SortFunc(files, func(a, b drover.FileChange) int { return strings.Compare(a.Path, b.Path) })
	return files, nil
}

// undoBranch commits as the person would, so the next turn builds on it. A repeat
// after a crash finds the changes gone, and commits nothing.
func (s *Service) undoBranch(ctx context.Context, chosen selection, request drover.UndoRequest) (drover.UndoResult, []*session.Message, error) {
	tree := chosen.Worktree
	result := drover.UndoResult{Dir: tree.From, Branch: tree.Branch}
	if err := s.refuseWhileWorking(ctx, func(other session.State) bool { return other.Name == chosen.Name }); err != nil {
		return result, nil, err
	}
	chosen.messages = slices.DeleteFunc(chosen.messages, func(m *session.Message) bool { return m.IsUndone() != request.Redo })
	messages, spans := chosen.spans()
	if len(spans) == 0 {
		return result, nil, nil
	}
	repo, err := s.openSource(ctx, chosen)
	var tip, commit string
	var conflicted, collisions []string
	if err == nil {
		conflicted, err = chosen.ownParts(ctx, repo, messages, spans)
	}
	if !request.Redo {
		slices.Reverse(spans)
		for i, span := range spans {
			spans[i] = git.Span{From: span.To, To: span.From}
		}
	}
	if err == nil {
		tip, err = repo.Resolve(ctx, "refs/heads/"+tree.Branch)
	}
	if err == nil {
		commit, collisions, err = repo.Apply(ctx, tip, spans, commitMessage(messages, request.Redo))
	}
	if !request.Redo && commit != tip { // Those files would lose what earlier messages wrote, too.
		collisions = slices.Compact(slices.Sorted(slices.Values(append(collisions, conflicted...))))
	}
	if len(collisions) > 0 && !request.Force {
		return result, nil, collided(collisions)
	}
	if err == nil && commit != tip {
		if result.Files, err = measure(ctx, repo, git.Span{From: tip, To: commit}); err == nil {
			result.Commit, err = commit, repo.FastForward(ctx, tree.Branch, tip, commit)
		}
	}
	result.Messages, result.Overwritten = idsOf(messages), checkpoint.NamesOf(collisions)
	return result, messages, branchProblem(tree, err)
}

func commitMessage(messages []*session.Message, redo bool) string {
	verb := "Undo"
	if redo {
		verb = "Redo"
	}
	var text strings.Builder
	if len(messages) == 1 {
		fmt.Fprintf(&text, "%s: %s\n\n", verb, messages[0].Title)
	} else {
		fmt.Fprintf(&text, "%s %d messages\n\n", verb, len(messages))
	}
	for _, m := range messages {
		fmt.Fprintf(&text, "Drover-%s: %s\n", verb, m.ID)
	}
	return text.String()
}
