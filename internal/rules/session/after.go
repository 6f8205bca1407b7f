package session

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/rules/admission"
)

// Waits cannot form a cycle, because a message waits only for messages that were sent before it, and a
// message that waits never jumps the queue.

// Predecessors holds the messages that others come after, keyed by the id that the follower named. Each
// value is the latest retry of that message, as [AsPredecessor] returns it.
type Predecessors map[drover.MessageID]drover.Message

// AsPredecessor returns a message as its followers see it. A feature may keep the view open
// for longer, move its branch, or add a Warning for the followers. If it ends them, that says why.
func AsPredecessor(m Message) drover.Message {
	view := m.Message
	view.ID, view.Warning = m.Root, ""
	return view
}

// of returns a message's predecessors, or nil if it has none or one of them is not in p.
func (p Predecessors) of(message *Message) (all []drover.Message) {
	for _, id := range message.SentWith().Predecessors() {
		before, known := p[id]
		if !known {
			return nil
		}
		all = append(all, before)
	}
	return all
}

// decisive returns the predecessor that decides a follower's fate: one that ended without completing, or
// else one that is open, or else the first.
func decisive(all []drover.Message) *drover.Message {
	if len(all) == 0 {
		return nil
	}
	i := slices.IndexFunc(all, func(m drover.Message) bool { return !m.Open() && m.Outcome != drover.OutcomeCompleted })
	if i < 0 {
		i = max(slices.IndexFunc(all, drover.Message.Open), 0)
	}
	return &all[i]
}

func (in Preceded) apply(s *step) {
	for _, message := range slices.Clone(s.Queue) {
		all := in.Latest.of(message)
		switch before := decisive(all); {
		case !message.Awaits || before == nil:
		case !before.Open() && before.Outcome != drover.OutcomeCompleted:
			s.edit(message).After = before.ID
			s.turnAway(message, admission.Decide(admission.Facts{After: before}))
		default:
			s.follow(s.edit(message), all)
		}
	}
}

// follow makes a message wait for its predecessors, each of which is open or has completed. Once all have
// completed, a worktree that is not made yet starts from their branches.
func (s *step) follow(message *Message, all []drover.Message) {
	before := decisive(all)
	message.After, message.Awaits = before.ID, before.Open()
	if before.Open() || s.Front().ID != message.ID {
		return
	}
	s.Branch = "" // The predecessor may have switched branches, and this message should follow it there.
	unmade := s.Worktree != nil && s.Worktree.Base == "" && s.Worktree.Ref == ""
	var heads []string
	for _, before := range all {
		s.warn(message, before.Warning)
		if before.Branch == nil || !unmade {
			continue
		}
		heads = append(heads, before.Branch.Head)
		if off := words.OffBranch(before.LeftOut); len(off) > 0 {
			s.warn(message, fmt.Sprintf("The worktree lacks what %s left out of its branch: %s.", before.ID, words.LeftOut(off)))
		}
		if s.Need != nil && before.Host != "" {
			s.Need = new(s.Need.On(before.Host)) // Only that host's clone has the commit.
		}
	}
	if len(heads) == 1 {
		s.base(heads[0])
	} else if unmade {
		s.Bases = heads
	}
}

func (s *step) warn(message *Message, sentence string) {
	if sentence != "" {
		message.Warning = strings.TrimSpace(message.Warning + " " + sentence)
		s.notice(sentence)
	}
}

func (m Message) afterWait() *drover.Wait {
	return &drover.Wait{Cause: drover.WaitAfter, Label: fmt.Sprintf("after %s", m.After), Behind: m.After}
}
