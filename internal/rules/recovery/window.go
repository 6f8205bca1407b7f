package recovery

import (
	"slices"
	"time"
)

// resetGrace is how long after a named reset a limit may still be lifting,
// since clocks differ and texts round their times.
const resetGrace = time.Hour

func justPassed(t, now time.Time) bool { return !t.After(now) && now.Sub(t) < resetGrace }

func (w Window) spentAt(now time.Time) bool { return w.Used >= 1 && w.ResetsAt.After(now) }

// blockingWindow returns the spent window that resets last, or else the
// fullest. The fullest may have no reset, or one that just passed: it is still
// the likely cause, and an emptier window's reset could be days away.
func blockingWindow(windows []Window, now time.Time) Window {
	var fullest, last Window
	for _, w := range windows {
		if w.spentAt(now) && w.ResetsAt.After(last.ResetsAt) {
			last = w
		}
		stale := !w.ResetsAt.IsZero() && now.Sub(w.ResetsAt) >= resetGrace
		if !stale && (fullest == Window{} || w.Used > fullest.Used) {
			fullest = w
		}
	}
	if last.spentAt(now) {
		return last
	}
	return fullest
}

// Google gives a delay below a minute even with a quota that lasts all day.
var googleDailyQuota = lazyRegexp(`\bquota id: [a-z ]*per day\b`)

// resetOf returns when a usage limit lifts, or else whether it just did.
func resetOf(window Window, said statement, now time.Time) (at time.Time, justReset bool) {
	times := slices.Concat([]time.Time{window.ResetsAt}, said.times.resets)
	if !googleDailyQuota().MatchString(said.words) {
		times = append(times, said.times.retries...)
	}
	if at, ok := firstAfter(now, times); ok {
		return at.UTC(), false
	}
	return time.Time{}, slices.ContainsFunc(times, func(t time.Time) bool { return justPassed(t, now) })
}

const (
	fiveHours = `(5|five) ?(h|hr|hours?)`
	oneWeek   = `(weekly|week|(7|seven) ?(d|days?))`
)

var (
	fiveHourLimit = lazyRegexp(limitNamed(`(session|` + fiveHours + `)`))
	weeklyLimit   = lazyRegexp(limitNamed(oneWeek))
)

func limitNamed(period string) string {
	return `\b` + period + `( \w+){0,2} (limit|rate_limit|quota|cap)\b|\blimit (reached )?for ` + period + `\b`
}

// limitLabel names the limit after a spent window, else the text, else the
// fullest window.
func limitLabel(window Window, words string) string {
	sources := []string{words, wordsOf(window.Name) + " limit"}
	if window.Used >= 1 {
		slices.Reverse(sources)
	}
	for _, source := range sources {
		switch {
		case weeklyLimit().MatchString(source):
			return "weekly usage limit"
		case fiveHourLimit().MatchString(source):
			return "5h usage limit"
		}
	}
	return causeUsageLimit.label
}

// To take a limit of the account for a model's costs each other model one refused
// turn. The opposite mistake costs days, so any mention of a model counts.
var namesModel = lazyRegexp(`\b(opus|sonnet|haiku|fable|(gpt|gemini) \d|(this|that|selected|another|different|switch|per|for|free) models?\b)`)
