package schedulerules_test

import (
	"encoding/json"
	"flag"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
)

// Pass -rapid.seed=0 for a fresh seed, and -rapid.checks for a longer search.
func init() {
	for name, value := range map[string]string{"rapid.seed": "20270105", "rapid.checks": "100", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// slotsByHand works out the slots of the cron expression below with none of the
// rules' code: a reading is due when the clock first reaches or passes it.
func slotsByHand(from, to time.Time, zone *time.Location) (slots []time.Time) {
	wall := func(t time.Time) time.Time {
		_, offset := t.In(zone).Zone()
		return t.Add(time.Duration(offset) * time.Second)
	}
	const grain = 15 * time.Minute
	reached := wall(from)
	for t := from.Add(grain); !t.After(to); t = t.Add(grain) {
		due := false
		for ; reached.Before(wall(t)); reached = reached.Add(grain) {
			next := reached.Add(grain)
			due = due || next.Minute() == 15 && (next.Hour()%2 == 1 || next.Hour() == 2)
		}
		if due {
			slots = append(slots, t)
		}
	}
	return slots
}

// Whatever the clock, admission, runs and people do, each slot that has come is
// accounted for exactly once, no id is used twice and no two runs are open.
func TestPromisesHoldInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		place := rapid.SampledFrom([][2]string{
			{"America/New_York", "2027-03-14T00:00:00Z"},
			{"America/New_York", "2027-11-07T00:00:00Z"},
			{"Europe/Berlin", "2027-03-27T20:00:00Z"},
			{"Europe/Berlin", "2027-10-30T20:00:00Z"},
			{"Australia/Lord_Howe", "2027-10-02T10:00:00Z"},
		}).Draw(t, "place")
		deadline := rapid.SampledFrom([]string{"", "", "3m", "07:00"}).Draw(t, "deadline")
		s := newStory(t, request{Cron: "15 1-23/2,2 * * *", Zone: place[0], Deadline: deadline}, place[1])
		zone, _ := time.LoadLocation(place[0])
		slots := slotsByHand(s.now, s.now.AddDate(0, 0, 14), zone)
		recorded := map[time.Time]int{}
		ids := map[drover.MessageID]bool{}
		ran := map[time.Time]bool{}

		for range 40 {
			wasOpen, wasPaused := s.Open() != "", s.Paused
			s.answer = rapid.SampledFrom([]drover.Disposition{"run", "run", "queued", "ignore", "blocked", "error"}).Draw(t, "answer")
			switch rapid.IntRange(0, 9).Draw(t, "action") {
			case 0:
				s.do(schedulerules.Pause{})
			case 1, 2:
				s.do(schedulerules.Resume{})
			case 3, 4:
				if wasOpen {
					wasOpen = false
					s.ends(rapid.SampledFrom([]drover.Outcome{"completed", "failed", "stopped"}).Draw(t, "outcome"))
				}
			default:
				s.jump(time.Duration(rapid.SampledFrom([]int{1, 1, 15, 60, 120, 480, -90}).Draw(t, "minutes")) * time.Minute)
				if wake := s.Wake(s.now); !s.Paused && !wake.After(s.now) {
					t.Fatalf("a tick left it due at %s", wake)
				}
			}

			for _, try := range s.tries {
				if ids[try.ID] || wasOpen || wasPaused || s.Open() != "" && ran[s.Current.Slot] {
					t.Fatalf("it sent %s for %s; open: %t, paused: %t", try.ID, s.Current.Slot, wasOpen, wasPaused)
				}
				ids[try.ID], ran[s.Current.Slot] = true, s.Open() != ""
			}
			s.tries = nil

			accounted := 0
			for _, run := range s.Runs {
				recorded[run.Slot] = max(run.Missed, 1)
			}
			for _, slots := range recorded {
				accounted += slots
			}
			if !s.Current.Slot.IsZero() {
				accounted++
			}
			if !slots[accounted].Equal(s.Next) {
				t.Fatalf("%d slots are accounted for and the next is %s, but they are %s", accounted, s.Next, slots[:accounted+1])
			}

			// A restart keeps nothing but the record.
			data, err := json.Marshal(s.State)
			if s.Change = (schedulerules.Change{}); err != nil || json.Unmarshal(data, &s.State) != nil {
				t.Fatalf("the state cannot be stored: %v", err)
			}
		}
	})
}
