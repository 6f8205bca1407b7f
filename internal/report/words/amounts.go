// Package words has the phrases that the command, the page and the reports share.
// What they quote is as untrusted as it came.
package words

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/drover-sh/drover"
)

// Separator stands between the facts of one line.
const Separator = " · "

// Facts joins those that are not empty.
func Facts(facts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(facts), func(fact string) bool { return fact == "" }), Separator)
}

// List names the first few of some things, and counts the rest.
func List(first []string, total int) string {
	if more := total - len(first); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(first, ", "), more)
	}
	return strings.Join(first, ", ")
}

// Sentence makes one of a phrase.
func Sentence(phrase string) string {
	first, size := utf8.DecodeRuneInString(phrase)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(phrase[size:], ".") + "."
}

// Span reads in seconds below 2 minutes, in minutes below 2 hours, and then in
// hours and minutes.
func Span(d time.Duration) string {
	d = max(d, 0).Round(time.Second)
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	}
	return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
}

// Millis is [Span] for a count of milliseconds.
func Millis(ms int64) string { return Span(time.Duration(ms) * time.Millisecond) }

// Clock names a moment in the zone of now, with the date if that differs.
func Clock(moment, now time.Time) string {
	moment = moment.In(now.Location())
	if moment.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return moment.Format("15:04")
	}
	return moment.Format("Mon Jan 2 15:04")
}

// Until says when something will happen, by the clock and from now.
func Until(verb string, moment, now time.Time) string {
	if !moment.After(now) {
		return verb + " as soon as it can"
	}
	return fmt.Sprintf("%s at %s (in %s)", verb, Clock(moment, now), Span(moment.Sub(now)))
}

// Usage lists what is not zero.
func Usage(usage drover.Usage) []string {
	var parts []string
	if usage.Tokens > 0 {
		parts = append(parts, Tokens(usage.Tokens)+" tokens")
	}
	if usage.CostMicroUSD > 0 {
		parts = append(parts, Dollars(usage.CostMicroUSD))
	}
	if usage.ToolCalls > 0 {
		parts = append(parts, Count(int(usage.ToolCalls), "tool call"))
	}
	return parts
}

// Tokens reads like 950, 1.2k or 3.4M.
func Tokens(n int64) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 999_950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return fmt.Sprintf("%.1fM", float64(n)/1e6)
}

// Dollars rounds to cents, but never rounds something to nothing.
func Dollars(micro int64) string {
	if micro > 0 && micro < 5000 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", float64(micro)/1e6)
}

// Count is for nouns whose plural ends in s.
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
