package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

// landedShown is how many of the last day's landed tasks have a card. The overview lists them all.
const landedShown = 20

type boardContent struct {
	Needs []card
	Lanes []lane
}

// A lane has the tasks of some states.
type lane struct {
	ID, Title string
	Cards     []card
	// More counts those that are left out.
	More int
}

// Title shows in a tab that is in the background.
func (c boardContent) Title() string { return counted(len(c.Needs), "Tasks") }

func counted(needs int, title string) string {
	if needs > 0 {
		return fmt.Sprintf("(%d) %s", needs, title)
	}
	return title
}

// laneOf is for a task that is no need.
func laneOf(task drover.Task) string {
	switch state := task.State; {
	case state == drover.TaskLanded || state == drover.TaskUndone:
		return "landed"
	case state.Ended():
		return ""
	case task.Pull != nil && (state == drover.TaskOpen || state.InHand()):
		return "open"
	case state.InHand():
		return "working"
	case state == drover.TaskReady:
		return "ready"
	}
	return "aside"
}

func (s *Service) board(*http.Request) (page, error) {
	return page{template: "board", section: "tasks", load: func(ctx context.Context) (content, error) {
		recap, err := s.Recaps.Recap(ctx, time.Time{})
		if err != nil {
			return nil, err
		}
		r, err := s.newReader(ctx)
		if err != nil {
			return nil, err
		}
		c := boardContent{Lanes: []lane{
			{ID: "working", Title: "Working"},
			{ID: "ready", Title: "Ready"},
			{ID: "open", Title: "In a pull request"},
			{ID: "landed", Title: "Landed"},
			{ID: "aside", Title: "Set aside"},
		}}
		if c.Needs, err = r.cards(ctx, recap.Needs); err != nil {
			return nil, err
		}
		return c, r.fill(ctx, c.Lanes, recap)
	}}, nil
}

// fill gives each task that is no need a card, and also all other work that is under way.
func (r *reader) fill(ctx context.Context, lanes []lane, recap drover.Recap) error {
	tasks := slices.DeleteFunc(slices.Clone(recap.Tasks), func(task drover.Task) bool {
		return slices.ContainsFunc(recap.Needs, func(need drover.Need) bool {
			return need.Session == task.Name && (need.Approval != nil || words.StandsForTask(need))
		})
	})
	// The latest landings come first. All else keeps its order, so that cards seldom move.
	slices.SortStableFunc(tasks, func(a, b drover.Task) int { return endOf(b).Compare(endOf(a)) })
	for _, task := range tasks {
		i := slices.IndexFunc(lanes, func(l lane) bool { return l.ID == laneOf(task) })
		if i < 0 {
			continue
		} else if task.State.Ended() && len(lanes[i].Cards) == landedShown {
			lanes[i].More++
			continue
		}
		c, err := r.taskCard(ctx, task)
		if err != nil {
			return err
		}
		lanes[i].Cards = append(lanes[i].Cards, c)
	}
	listed := words.Listed(recap)
	for _, m := range slices.Concat(listed.Running, listed.Waiting) {
		c, err := r.card(ctx, drover.Need{Session: m.Session, Message: m.ID, Title: m.Title})
		if err != nil {
			return err
		}
		lanes[0].Cards = append(lanes[0].Cards, c)
	}
	return nil
}

func endOf(task drover.Task) time.Time {
	if task.State.Ended() {
		return task.UpdatedAt
	}
	return time.Time{}
}
