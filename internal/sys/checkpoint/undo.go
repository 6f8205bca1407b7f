package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
)

// A Refusal is an undo that would lose something, and that has changed nothing. It
// has one of its reasons.
type Refusal struct {
	// Collisions names what was changed again afterwards.
	Collisions []string
	// Beside ran in the same folder at the same time, so its changes would go too.
	Beside Subject
	// Unfinished has no checkpoint from after it, so all changes since would go too.
	Unfinished drover.MessageID
	// Unsaved names what it would overwrite and cannot save first. No force helps.
	Unsaved []string
}

func (r *Refusal) Error() string { return fmt.Sprintf("the undo is refused: %+v", *r) }

// An Undo takes back some messages of one session, or with Redo brings them back.
type Undo struct {
	Messages []drover.MessageID
	drover.UndoRequest
	Caps config.Undo
	// Idle must fail if a message works in the folder. None can begin once it is called.
	Idle func() error
}

// Undo saves the present, works out all that it will do, and notes that before it
// writes. So a repeat finishes one that was cut off, and otherwise does nothing.
func (s *Store) Undo(ctx context.Context, u Undo) (result drover.UndoResult, err error) {
	records, err := s.readAll(u.Messages)
	if err != nil {
		return result, err
	}
	roots := records[0].Roots
	err = s.use(ctx, roots, true, func(b *blobs) (err error) {
		if records, err = s.readAll(u.Messages); err == nil {
			err = u.Idle()
		}
		if err != nil {
			return err
		}
		plan := &undoPlan{Undo: u, blobs: b}
		known, err := b.foldersOf(records)
		if err == nil {
			plan.now, plan.at, err = b.take(ctx, records[0], known, u.Caps)
		}
		if err != nil {
			return err
		}
		now, whole := plan.now, step{Before: plan.at}
		if err := plan.make(records); err != nil {
			return err
		}
		if err := b.commit(ctx); err != nil {
			return err
		}
		whole.After = plan.at
		if err := s.writeAll(plan.records, whole); err != nil {
			return err
		}
		if err := b.restore(ctx, now, plan.now); err != nil {
			return err
		}
		result = plan.result(now)
		return s.writeAll(plan.records, step{})
	})
	return result, err
}

// foldersOf returns the folders that were read before any of some messages.
func (b *blobs) foldersOf(records []record) (snapshot, error) {
	all := snapshot{entries: map[string]entry{}}
	for _, r := range records {
		before, err := b.load(r.Before)
		if err != nil {
			return all, err
		}
		for path, e := range before.entries {
			if e.kind == folder {
				all.entries[path] = e
			}
		}
	}
	return all, nil
}

// ErrMoved means that the messages of a session have checkpoints of different
// folders, as after a `git init` in a folder above.
var ErrMoved = errors.New("the checkpoints are of different folders")

// readAll returns the records of one folder, with the latest first.
func (s *Store) readAll(ids []drover.MessageID) ([]record, error) {
	records := make([]record, len(ids))
	for i, id := range ids {
		var err error
		if records[i], err = s.read(id); err != nil {
			return nil, err
		}
		if !slices.Equal(records[i].Roots, records[0].Roots) {
			return nil, ErrMoved
		}
	}
	slices.SortFunc(records, func(a, b record) int { return b.Began.Compare(a.Began) })
	return records, nil
}

func (s *Store) writeAll(records []record, pending step) error {
	for _, r := range records {
		r.Pending = pending
		if err := s.write(r); err != nil {
			return err
		}
	}
	return nil
}

// An undoPlan reverts one message after another, in memory.
type undoPlan struct {
	Undo
	blobs *blobs
	// now is the folder after the steps so far, and at is its name in the store.
	now snapshot
	at  sum
	// records are those that the plan changes.
	records          []record
	collisions, left []string
}

func (p *undoPlan) make(records []record) error {
	if p.Redo {
		// The latest undo is the first to be taken back.
		slices.SortStableFunc(records, func(a, b record) int { return cmp.Or(b.LastAt.Compare(a.LastAt), a.Began.Compare(b.Began)) })
	}
	present, replayed, at := p.now, map[step]bool{{}: true}, time.Now()
	for _, r := range records {
		if !replayed[r.Pending] {
			replayed[r.Pending] = true
			if err := p.advance(r.Pending.Before, r.Pending.After, p.blobs.replay); err != nil {
				return err
			}
		}
	}
	for _, r := range records {
		if r.Undone == p.Redo {
			if err := p.revert(&r, records); err != nil {
				return err
			}
			r.Undone, r.LastAt = !p.Redo, at
		} else if r.Pending == (step{}) {
			continue
		}
		p.records = append(p.records, r)
	}
	if lost := unsavedLosses(present, p.now); len(lost) > 0 {
		return &Refusal{Unsaved: lost}
	}
	if p.collisions = sorted(p.collisions); len(p.collisions) > 0 && !p.Force {
		return &Refusal{Collisions: p.collisions}
	}
	return nil
}

// unsavedLosses names what no redo could bring back if now became next.
func unsavedLosses(now, next snapshot) (names []string) {
	for _, path := range changed(now, next) {
		if e := now.entries[path]; e.unsaved() && !e.sameContent(next.entries[path]) {
			names = append(names, now.name(path))
		}
	}
	return names
}

func (p *undoPlan) revert(r *record, together []record) error {
	if r.Last == (step{}) && !p.Force {
		if err := p.blobs.store.checkAlone(*r, together); err != nil {
			return err
		}
	}
	last, before := cmp.Or(r.Last, r.step), p.at
	err := p.advance(cmp.Or(last.After, p.at), last.Before, p.blobs.revert)
	r.Last = step{before, p.at}
	return err
}

func (p *undoPlan) advance(fromSum, toSum sum, work func(from, to, now snapshot) *reversal) error {
	from, err := p.blobs.load(fromSum)
	if err != nil {
		return err
	}
	to, err := p.blobs.load(toSum)
	if err != nil {
		return err
	}
	r := work(from, to, p.now)
	p.now, p.collisions, p.left = r.next, append(p.collisions, r.collisions...), append(p.left, r.left...)
	p.at, err = p.blobs.addBytes(p.now.encode())
	return err
}

// checkAlone refuses where a message's checkpoints hold changes that may be another's.
func (s *Store) checkAlone(r record, together []record) error {
	if r.After == "" {
		return &Refusal{Unfinished: r.Message}
	}
	all, err := s.records()
	for _, other := range all {
		meanwhile := other.Began.Before(r.Ended) && other.Ended.After(r.Began) && overlap(other.Roots, r.Roots)
		if meanwhile && !other.ReadOnly && !other.Undone && !slices.ContainsFunc(together, func(own record) bool { return own.Message == other.Message }) {
			return &Refusal{Beside: other.Subject}
		}
	}
	return err
}

func (p *undoPlan) result(before snapshot) drover.UndoResult {
	diff := p.blobs.diff(before, p.now, false)
	result := drover.UndoResult{Dir: diff.Dir, Files: diff.Files, Git: diff.Git, Overwritten: NamesOf(p.collisions), Left: NamesOf(sorted(p.left))}
	slices.SortFunc(p.records, func(a, b record) int { return a.Began.Compare(b.Began) })
	for _, r := range p.records {
		result.Messages = append(result.Messages, r.Message)
	}
	return result
}

func sorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
