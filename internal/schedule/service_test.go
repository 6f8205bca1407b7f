package schedule_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// The daemon dies before and after each commit of a firing in turn, from taking
// the slot to recording the outcome.
func TestACrashAtEachStepOfAFiring(t *testing.T) {
	step := int64(1)
	for died := true; died; step++ {
		withRig(t, func(r *rig) {
			r.add(drover.ScheduleRequest{Every: "10s"})
			r.store.fuse.Store(step)
			r.after(10 * time.Second)
			died = r.store.dead.Load()
			r.store.fuse.Store(0)
			r.crash()
			r.after(9 * time.Second)

			view, sent := r.view(), 0
			for _, event := range r.events(drover.EventAdmission) {
				if event.Origin == drover.OriginSchedule {
					sent++
				}
			}
			assert.Equal(r, []any{step, 1, 1, (*drover.ScheduleRun)(nil)}, []any{step, sent, len(view.Runs), view.Current})
			// This agent keeps no history, so a hand-over without a receipt stays unknown.
			outcome, arrivals := view.Runs[0].Outcome, len(r.agent.received())
			if arrivals > 1 || outcome != drover.OutcomeUnknown && (outcome != drover.OutcomeCompleted || arrivals != 1) {
				r.Fatalf("step %d: the run is %s, and arrived %d times", step, outcome, arrivals)
			}
			r.after(time.Second)
			assert.Equal(r, drover.OutcomeCompleted, r.view().Runs[0].Outcome)
			assert.Equal(r, arrivals+1, len(r.agent.received()))
		})
	}
	if step < 10 {
		t.Fatalf("a firing had only %d steps", step)
	}
}

// A commit may fail and be on disk all the same. What rests on the state before it
// would take its slot a second time.
func TestAStepFromAStaleStateIsRefused(t *testing.T) {
	withRig(t, func(r *rig) {
		r.add(drover.ScheduleRequest{Every: "10s"})
		stale, err := r.Store.Schedule(r.Context(), "n")
		r.settle(err)
		r.after(10 * time.Second)
		if err := r.Keep(r.Context(), schedulerules.Change{State: stale}); err == nil {
			r.Fatal("a stale state was stored")
		}
		r.after(time.Second)
		assert.Equal(r, []string{"person: work"}, r.agent.received())
	})
}

func TestASleepOfEightHoursAndAClockSetBack(t *testing.T) {
	withRig(t, func(r *rig) {
		r.add(drover.ScheduleRequest{Cron: "@hourly"})
		r.skew.Store(int64(8*time.Hour + 30*time.Minute))
		r.after(5 * time.Second)
		late := "person: work\n\n[From drover: this scheduled run was due at Sat 2000-01-01 08:00 UTC, and is 30m5s late. It also stands in for 7 missed before it.]"
		assert.Equal(r, []string{late}, r.agent.received())
		runs := r.view().Runs
		assert.Equal(r, []any{drover.OutcomeCompleted, 7}, []any{runs[0].Outcome, runs[1].Missed})
		assert.Equal(r, drover.Actor("schedule:n"), r.events(drover.EventAdmission)[0].Actor)

		r.skew.Add(int64(-31 * time.Minute))
		r.crash()
		r.after(59 * time.Minute)
		assert.Equal(r, []string{late}, r.agent.received())
		r.after(2 * time.Minute)
		assert.Equal(r, []string{late, "person: work"}, r.agent.received())
	})
}

func TestNightsOnWhichTheClocksChange(t *testing.T) {
	for night, want := range map[string][]string{"2027-03-28": {"03:00 +0200"}, "2027-10-31": {"02:30 +0200"}} {
		withRig(t, func(r *rig) {
			berlin, err := time.LoadLocation("Europe/Berlin")
			r.settle(err)
			midnight, err := time.ParseInLocation(time.DateOnly, night, berlin)
			r.settle(err)
			r.skew.Store(int64(time.Until(midnight)))
			r.add(drover.ScheduleRequest{Cron: "30 2 * * *", Zone: "Europe/Berlin"})
			r.after(5 * time.Hour)
			var got []string
			for _, event := range r.events(drover.EventAdmission) {
				got = append(got, event.Time.In(berlin).Format("15:04 -0700"))
			}
			assert.Equal(r, want, got)
		})
	}
}

func TestRunsThatAreTurnedAway(t *testing.T) {
	for cause, spoil := range map[string]func(r *rig) error{
		"closed": func(r *rig) error {
			_, err := r.Engine.Close(r.Context(), "s")
			return err
		},
		"no_such_key": func(r *rig) error { return os.WriteFile(r.Home.Config, []byte("no_such_key = 1\n"+settings), 0o600) },
		"environment": func(r *rig) error { return os.RemoveAll(r.Home.Schedules()) },
	} {
		withRig(t, func(r *rig) {
			r.add(drover.ScheduleRequest{Every: "10m", Request: drover.Request{Session: "s"}})
			r.after(10 * time.Minute)
			r.settle(spoil(r))
			r.after(15*time.Minute - time.Second)
			assert.Equal(r, []int{5, 0}, []int{r.view().Current.Tries, len(r.events(drover.EventSchedule))})
			r.crash()
			r.after(time.Second)
			told := r.events(drover.EventSchedule)
			assert.Equal(r, []any{1, "n", "not_admitted"}, []any{len(told), told[0].Schedule, told[0].Rule})
			if !strings.Contains(told[0].Text, cause) {
				r.Fatalf("%q is missing from %q", cause, told[0].Text)
			}
			assert.Equal(r, []string{"person: work"}, r.agent.received())
		})
	}
}

func TestAFullDiskDelaysARunAndLosesNone(t *testing.T) {
	withRig(t, func(r *rig) {
		r.add(drover.ScheduleRequest{At: "1m"})
		r.store.dead.Store(true)
		r.after(10*time.Minute + time.Second)
		assert.Equal(r, true, strings.Contains(fmt.Sprint(r.Warnings()), "is full"))
		r.store.dead.Store(false)
		r.after(time.Minute)
		assert.Equal(r, []int{1, 0}, []int{len(r.agent.received()), len(r.Warnings())})
	})
}

func TestEnvironmentsLastOnlyAsLongAsTheirSchedules(t *testing.T) {
	withRig(t, func(r *rig) {
		files := func() int {
			entries, err := os.ReadDir(r.Home.Schedules())
			r.settle(err)
			return len(entries)
		}
		r.add(drover.ScheduleRequest{At: "1m"})
		r.settle(os.WriteFile(filepath.Join(r.Home.Schedules(), "left-by-a-crash"), nil, 0o600))
		r.crash()
		assert.Equal(r, 1, files())
		r.after(time.Minute)
		all, err := r.List(r.Context())
		r.settle(err)
		assert.Equal(r, []any{[]string{"person: work"}, 0, 0}, []any{r.agent.received(), len(all), files()})
	})
}
