package web

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// A reader gathers what one rendering of a page offers, and reads what its parts share only once.
type reader struct {
	*Service
	spentToday map[string]bool
	// agents has, by folder, those that could work there.
	agents map[string][]string
}

func (s *Service) newReader(ctx context.Context) (*reader, error) {
	spent, err := s.Recaps.SpentToday(ctx)
	return &reader{s, spent, map[string][]string{}}, problem.Store(err)
}

// A card is a task, a need, or both.
type card struct {
	drover.Need
	// Stands is the message that it rests on or works on, and Queue has those that wait behind that.
	Stands drover.Message
	Queue  []drover.Message
	Offers offers
}

// ID stays the same while a task changes lanes.
func (c card) ID() string {
	_, subject := words.Need(c.Need)
	switch {
	case c.Approval != nil:
		return "approval-" + string(c.Approval.ID)
	case c.IsTask():
		return "task-" + subject
	}
	return "need-" + string(c.Kind) + "-" + subject + "-" + string(c.Message)
}

// IsTask reports whether the card stands for a whole task.
func (c card) IsTask() bool { return c.Kind == "" && c.Task != nil || words.StandsForTask(c.Need) }

// Badge is the card's state.
func (c card) Badge() badge {
	switch {
	case c.IsTask():
		return newBadge(words.TaskStanding(*c.Task))
	case c.Kind == "":
		return standing(c.Stands)
	}
	kind, _ := words.Need(c.Need)
	return badge{kind, words.NeedTone(c.Need)}
}

func (r *reader) taskCard(ctx context.Context, task drover.Task) (card, error) {
	return r.card(ctx, drover.Need{Session: task.Name, Message: task.Message, Title: task.Title, Text: task.Detail, Task: &task})
}

// card is for a need, or with no Kind for any session.
func (r *reader) card(ctx context.Context, need drover.Need) (c card, err error) {
	c = card{Need: need}
	switch {
	case need.Approval != nil:
		return c, nil
	case need.Kind == drover.NeedUndo && !c.IsTask():
		c.Offers = offers{{Label: "Undo", Action: pathOf("messages", need.Message, "undo"), Confirm: "Take back all that this message of " + need.Session + " changed?"}}
	case need.Kind == drover.NeedLeftOut && !c.IsTask():
		c.Offers = offers{{Label: "Close", Action: pathOf("sessions", need.Session, "close"), Confirm: "Close " + need.Session + " for good? Its files are kept for 14 days."}}
	case need.Session != "":
		var s situation
		s, err = r.situation(ctx, need)
		c.Stands, c.Offers = s.Message, s.offers()
		for _, queued := range s.Queue {
			if queued.ID != s.Message.ID {
				c.Queue = append(c.Queue, queued.Message)
			}
		}
	case need.Account != "":
		c.Offers = offers{{Label: "Try now", Action: pathOf("accounts", need.Account, "resume")}}
	case need.Schedule != "":
		c.Offers, err = r.scheduleOffers(ctx, need.Schedule)
	case need.Review != "":
		var review drover.Review
		review, err = r.Reviews.Review(ctx, string(need.Review))
		c.Offers = reviewOffers(review)
	}
	if _, subject := words.Need(need); need.Kind != "" {
		if !c.IsTask() {
			subject = cmp.Or(string(need.Message), subject)
		}
		c.Offers = append(c.Offers, offer{Label: "Dismiss", Action: pathOf("needs", subject, "dismiss"), Minor: len(c.Offers.Major()) > 0})
	}
	return c, err
}

func (r *reader) cards(ctx context.Context, needs []drover.Need) (cards []card, err error) {
	cards = make([]card, len(needs))
	for i := 0; i < len(needs) && err == nil; i++ {
		cards[i], err = r.card(ctx, needs[i])
	}
	return cards, err
}

func (r *reader) situation(ctx context.Context, about drover.Need) (s situation, err error) {
	// A message that was turned away may have opened no session.
	stored, err := r.Store.Session(ctx, about.Session)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return s, problem.Store(err)
	}
	s.State, s.DaySpent = stored.State, r.spentToday[stored.Agent]
	if front := s.Front(); front != nil && !s.Paused() && about.Kind == "" {
		s.Message, err = r.Engine.Message(ctx, string(front.Root))
	} else if err = nil; about.Message != "" {
		s.Message, err = r.Store.LastAttempt(ctx, about.Message)
		s.Message.ID, err = about.Message, problem.Store(err)
	}
	if task := about.Task; err == nil && task != nil && (about.Kind == "" || words.StandsForTask(about)) {
		s.Task = *task
		if s.Choices, err = r.Tasks.Choices(ctx, task.Name); err == nil && task.Review != "" && !task.State.Ended() {
			s.Review, err = r.Reviews.Review(ctx, string(task.Review))
		}
	}
	if err == nil && s.Name != "" && s.movable() {
		s.Agents = slices.DeleteFunc(slices.Clone(r.agentsFor(s.State)), func(agent string) bool { return agent == s.Agent || r.spentToday[agent] })
	}
	return s, err
}

func (r *reader) agentsFor(state session.State) []string {
	dir := state.Dir
	if state.Worktree != nil {
		dir = state.Worktree.From
	}
	if _, known := r.agents[dir]; !known {
		r.agents[dir] = r.agentsIn(dir)
	}
	return r.agents[dir]
}

// agentsIn names the agents that could start in a folder with the daemon's environment.
func (s *Service) agentsIn(dir string) []string {
	return slices.DeleteFunc(s.Settings().AgentNames(), func(agent string) bool {
		_, err := s.Engine.CheckAgent(agent, dir, s.Env, drover.Budget{})
		return err != nil
	})
}
