package web

import (
	"context"
	"fmt"
	"net/http"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/report/words"
)

type schedulesContent struct{ Schedules []shownSchedule }

func (schedulesContent) Title() string { return "Schedules" }

type shownSchedule struct {
	drover.Schedule
	// Shown has the current run and then the earlier ones.
	Shown  []shownRun
	Offers offers
}

// A shownRun has the run's message and the review of its work, as far as they are still on record.
type shownRun struct {
	drover.ScheduleRun
	Work   drover.Message
	Review drover.Review
}

// Badge is good only if all that the run asked for went well.
func (r shownRun) Badge() badge {
	switch {
	case r.Missed > 0:
		return badge{fmt.Sprint(r.Missed, " missed"), words.Warning}
	case r.TryAt != nil:
		return badge{"turned away", words.Warning}
	case r.Work.Wait != nil && r.Work.Wait.Approval != "":
		return badge{"needs you", words.Warning}
	case r.Work.Question:
		return badge{"question", words.Warning}
	case r.Work.Outcome == drover.OutcomeCompleted && r.Review.Verdict != drover.VerdictClean && (len(r.Review.Workers) > 0 || r.Review.Remedy != "" || r.Review.ID != "" && r.Review.Open()):
		review := reviewStanding(r.Review)
		return badge{"review: " + review.Text, review.Tone}
	case r.Work.ID != "":
		return standing(r.Work)
	case r.Outcome == "":
		return badge{"running", words.Active}
	}
	return newBadge(string(r.Outcome), words.OutcomeTone(r.Outcome, nil, nil))
}

func (s *Service) scheduleList(*http.Request) (page, error) {
	return page{template: "schedules", section: "schedules", load: func(ctx context.Context) (content, error) {
		all, err := s.Schedules.List(ctx)
		c := schedulesContent{make([]shownSchedule, len(all))}
		for i := 0; i < len(all) && err == nil; i++ {
			c.Schedules[i], err = s.showSchedule(ctx, all[i])
		}
		return c, err
	}}, nil
}

func (s *Service) showSchedule(ctx context.Context, schedule drover.Schedule) (shown shownSchedule, err error) {
	runs := schedule.Runs
	if schedule.Current != nil {
		runs = append([]drover.ScheduleRun{*schedule.Current}, runs...)
	}
	for _, run := range runs {
		r := shownRun{ScheduleRun: run}
		if run.Message != "" {
			r.Work, err = s.Engine.Message(ctx, string(run.Message))
		}
		if r.Work.Review != "" {
			r.Review, err = s.Reviews.Review(ctx, string(r.Work.Review))
		}
		if err != nil && !problem.Is(err, drover.ProblemNotFound) { // It may have been pruned.
			return shown, err
		}
		shown.Shown = append(shown.Shown, r)
	}
	shown.Schedule = schedule
	shown.Offers, err = s.scheduleOffers(ctx, schedule.Name)
	return shown, err
}

func (s *Service) scheduleOffers(ctx context.Context, name string) (offers, error) {
	state, err := s.Store.Schedule(ctx, name)
	at := pathOf("schedules", name)
	steer := offer{Label: "Pause", Action: at + "/pause"}
	if state.RunsOnResume(s.Engine.Now()) {
		steer = offer{Label: "Run now", Action: at + "/resume", Confirm: fmt.Sprintf("The time of schedule %s has passed. Run it now?", name)}
	} else if state.Paused {
		steer = offer{Label: "Resume", Action: at + "/resume"}
	}
	return offers{steer, {Label: "Remove", Action: at + "/remove", Confirm: fmt.Sprintf("Remove schedule %s?", name), Minor: true}}, problem.Store(err)
}
