package recovery

import (
	"regexp"
	"strings"
	"sync"
	"time"
)

// readCalendar reads the date, the time of day or both at the start of s. Their
// parts may come in any order, and one that is impossible or ambiguous spoils
// the whole.
func readCalendar(s string, now time.Time) (time.Time, bool) {
	w := wallTime{now: now}
	for {
		part, m := nextCalendarPart(s, &w)
		if m == nil {
			return w.instant()
		}
		if !part.read(&w, m) {
			return time.Time{}, false
		}
		s = s[len(m[0]):]
	}
}

func nextCalendarPart(s string, w *wallTime) (calendarPart, []string) {
	for _, part := range calendarParts() {
		if m := part.pattern.FindStringSubmatch(s); m != nil && part.wanted(w) {
			return part, m
		}
	}
	return calendarPart{}, nil
}

// A calendarPart is one way to write a date, a day, a time of day or a zone.
type calendarPart struct {
	pattern *regexp.Regexp
	// wanted is false once the part is known, which ends the reading there.
	wanted func(*wallTime) bool
	read   func(w *wallTime, match []string) bool
}

const (
	monthName   = `(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?`
	weekdayName = `(sun|mon|tue|wed|thu|fri|sat)(?:s|r|rs|day|sday|nesday|rsday|urday)?\b\.?`
	dayNumber   = `(\d\d?)(?:st|nd|rd|th)?`
	yearNumber  = `([12]\d{3})`
	laterYear   = `(?:,?[ -]` + yearNumber + `\b)?`
	// A dash or a dot may lead to a time of day. Before all else it ends the date.
	clockHour = `(?:[-·•|] )?(\d\d?)`
)

var calendarParts = sync.OnceValue(func() []calendarPart {
	part := func(pattern string, wanted func(*wallTime) bool, read func(*wallTime, []string) bool) calendarPart {
		return calendarPart{regexp.MustCompile(`(?i)^(?:[ ,@]|\b(?:at|on|the) )*(?:` + pattern + `)`), wanted, read}
	}
	noDate := func(w *wallTime) bool { return w.month == 0 }
	noDay := func(w *wallTime) bool { return w.isDay == nil }
	noClock := func(w *wallTime) bool { return !w.hasClock }
	noZone := func(w *wallTime) bool { return w.zone == nil && (w.hasClock || w.month != 0) }

	return []calendarPart{
		part(yearNumber+`[-/.](\d\d?)[-/.](\d\d?)(?:T|\b)`, noDate, func(w *wallTime, m []string) bool {
			return w.setDate(digits(m[1]), digits(m[2]), digits(m[3]))
		}),
		part(monthName+` ?`+dayNumber+`\b`+laterYear, noDate, func(w *wallTime, m []string) bool {
			return w.setDate(digits(m[3]), monthNumber(m[1]), digits(m[2]))
		}),
		part(dayNumber+`(?: of |[ -]|\. )`+monthName+laterYear, noDate, func(w *wallTime, m []string) bool {
			return w.setDate(digits(m[3]), monthNumber(m[2]), digits(m[1]))
		}),
		part(`(\d\d?)\.(\d\d?)\.`+yearNumber+`\b`, noDate, func(w *wallTime, m []string) bool {
			return w.setDate(digits(m[3]), digits(m[2]), digits(m[1]))
		}),
		part(`(\d\d?)[/-](\d\d?)(?:[/-](\d{4}|\d\d))?\b`, noDate, readEitherOrderDate),
		part(`(next )?`+weekdayName, noDay, readWeekday),
		part(`(today|tonight|tomorrow)\b`, noDay, readNearDay),
		part(clockHour+`(?:[:.](\d\d)(?::(\d\d))?)? ?([ap])(?:m\b|\.m\b\.?)`, noClock, readTwelveHourClock),
		part(clockHour+`:(\d\d)(?::(\d\d)(?:[.,]\d+)?)?(?:(Z)|\b)`, noClock, func(w *wallTime, m []string) bool {
			if m[4] != "" {
				w.zone = time.UTC
			}
			return w.setClock(digits(m[1]), digits(m[2]), digits(m[3]))
		}),
		part(`(?:12 )?noon\b`, noClock, func(w *wallTime, _ []string) bool { return w.setClock(12, 0, 0) }),
		part(`(?:12 )?midnight\b`, noClock, func(w *wallTime, _ []string) bool { return w.setClock(0, 0, 0) }),
		part(zonePattern, noZone, func(w *wallTime, m []string) (ok bool) {
			w.zone, ok = readZone(strings.Join(m[1:], ""), w.now)
			return ok
		}),
	}
})

func monthNumber(name string) int {
	return strings.Index("jan feb mar apr may jun jul aug sep oct nov dec", strings.ToLower(name)[:3])/4 + 1
}

// readEitherOrderDate takes 13/01 and 01/13, but does not guess at 02/01.
func readEitherOrderDate(w *wallTime, m []string) bool {
	month, day := min(digits(m[1]), digits(m[2])), max(digits(m[1]), digits(m[2]))
	year := digits(m[3])
	if len(m[3]) == 2 {
		year += 2000
	}
	return (day > 12 || day == month) && year < 3000 && w.setDate(year, month, day)
}

func readWeekday(w *wallTime, m []string) bool {
	w.isDay = func(day time.Time) bool {
		return strings.EqualFold(day.Weekday().String()[:3], m[2]) && (m[1] == "" || day.After(w.today()))
	}
	return true
}

func readNearDay(w *wallTime, m []string) bool {
	w.isDay = func(day time.Time) bool {
		if strings.EqualFold(m[1], "tomorrow") {
			day = day.AddDate(0, 0, -1)
		}
		return day.Equal(w.today())
	}
	return true
}

func readTwelveHourClock(w *wallTime, m []string) bool {
	hour := digits(m[1])
	if hour > 12 {
		return false
	}
	if hour %= 12; strings.EqualFold(m[4], "p") {
		hour += 12
	}
	return w.setClock(hour, digits(m[2]), digits(m[3]))
}
