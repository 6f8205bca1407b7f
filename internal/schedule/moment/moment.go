// Package moment reads the times and durations that people type. It is strict:
// a text that could mean two things is an error.
package moment

import (
	"fmt"
	"strings"
	"time"
)

// Layout shows a person how a time was read.
const Layout = "Mon 2006-01-02 15:04:05 MST"

// Parse reads a time that is yet to come, in now's zone. It takes a time of day
// (the next one), a date (its start), "today" or "tomorrow", a day with a time
// of day, RFC 3339, and a [Duration] from now, with or without "in".
func Parse(text string, now time.Time) (time.Time, error) {
	at, ok := read(strings.ToLower(strings.Join(strings.Fields(text), " ")), now)
	switch at = at.In(now.Location()); {
	case !ok || at.UTC().Year() > 9999:
		return time.Time{}, fmt.Errorf("%.60q is not a time; write it like 02:30, 2:30pm, tomorrow 9:00, %d-01-05 9:00, 8h or RFC 3339", text, now.Year()+1)
	case !at.After(now):
		return time.Time{}, fmt.Errorf("%.60q is in the past: it means %s; give a time after %s", text, at.Format(Layout), now.Format(Layout))
	}
	return at, nil
}

// Past is [Parse] for a time that has been: a time of day is the last one, a
// duration counts back, with or without "ago", and a day may be "yesterday".
func Past(text string, now time.Time) (time.Time, error) {
	spelled := strings.ToLower(strings.Join(strings.Fields(text), " "))
	if span, err := Duration(strings.TrimSuffix(spelled, " ago")); err == nil {
		return now.Add(-span), nil
	}
	today := Reading(now).Truncate(day)
	at, ok := read(strings.Replace(spelled, "yesterday", today.Add(-day).Format(time.DateOnly), 1), now)
	if clock, isClock := readClock(spelled); isClock {
		if at, _ = Instants(today.Add(clock), now.Location()); at.After(now) {
			at, _ = Instants(today.Add(clock-day), now.Location())
		}
	}
	switch {
	case !ok:
		return time.Time{}, fmt.Errorf("%.60q is not a time; write it like 12h, 7d, 22:00, yesterday, %d-01-05 9:00 or RFC 3339", text, now.Year())
	case at.After(now):
		return time.Time{}, fmt.Errorf("%.60q is yet to come: it means %s; give a time before %s", text, at.In(now.Location()).Format(Layout), now.Format(Layout))
	}
	return at, nil
}

func read(text string, now time.Time) (time.Time, bool) {
	if span, err := Duration(strings.TrimPrefix(text, "in ")); err == nil {
		return now.Add(span), true
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if at, err := time.Parse(layout, strings.ToUpper(strings.Replace(text, " ", "T", 1))); err == nil {
			return at, true
		}
	}
	today := Reading(now).Truncate(day)
	if clock, ok := readClock(text); ok {
		if at := upcoming(today.Add(clock), now); at.After(now) {
			return at, true
		}
		return upcoming(today.Add(day+clock), now), true
	}

	dayText, clockText, hasClock := strings.Cut(text, " ")
	date, ok := readDay(dayText, today)
	if !ok {
		dayText, clockText, hasClock = strings.Cut(text, "t")
		date, ok = readDay(dayText, today)
	}
	var clock time.Duration
	if ok && hasClock {
		clock, ok = readClock(strings.TrimPrefix(clockText, "at "))
	}
	return upcoming(date.Add(clock), now), ok
}

func readDay(text string, today time.Time) (time.Time, bool) {
	switch text {
	case "today":
		return today, true
	case "tomorrow":
		return today.Add(day), true
	}
	date, err := time.Parse("2006-1-2", text)
	return date, err == nil
}

// readClock returns a time of day, as the time since midnight.
func readClock(text string) (time.Duration, bool) {
	for _, layout := range []string{"15:04", "15:04:05", "3pm", "3 pm", "3:04pm", "3:04 pm", "3:04:05pm", "3:04:05 pm"} {
		if clock, err := time.Parse(layout, text); err == nil {
			return clock.Sub(clock.Truncate(day)), true
		}
	}
	return 0, false
}

// upcoming returns when the clock shows a reading. If a change of the clocks repeats the reading, and its
// first time has passed, that is its second time.
func upcoming(reading, now time.Time) time.Time {
	first, last := Instants(reading, now.Location())
	if first.After(now) {
		return first
	}
	return last
}
