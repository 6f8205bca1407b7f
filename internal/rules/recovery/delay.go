package recovery

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// longestDelay is far beyond any plan's window, and far from overflow.
const longestDelay = 10 * 365 * 24 * time.Hour

var (
	delayHedge = lazyRegexp(`(?i)^(less than|under|up to|another|<) ?`)
	delayTerm  = lazyRegexp(`(?i)^(?:,? and |,? )?(?:(\d+(?:,\d{3})*(?:\.\d+)?) ?|(half an?|[a-z]+ty[- ](?:one|two|three|four|five|six|seven|eight|nine)|[a-z]+) )(?:more )?([a-z]+)(?:\(s\))?`)
	// What follows shows that it was no delay: "17h30", "2 hours ago".
	notDelayAfter = lazyRegexp(`(?i)^(\d| ago\b)`)
	countdown     = lazyRegexp(`^(\d{1,3}):(\d\d):(\d\d)\b`)
)

// readDelay reads the span of time at the start of s: "3h12m9s", "1.5 hours",
// "two days and an hour".
func readDelay(s string) (time.Duration, bool) {
	s = delayHedge().ReplaceAllString(s, "")
	total, found := 0.0, false
	for {
		m := delayTerm().FindStringSubmatch(s)
		if m == nil {
			break
		}
		count, isCount := readCount(strings.ToLower(m[1] + m[2]))
		unit, isUnit := readUnit(strings.ToLower(m[3]))
		if !isCount || !isUnit {
			break
		}
		total, found, s = total+count*float64(unit), true, s[len(m[0]):]
		if rest, ok := strings.CutPrefix(s, " and a half"); ok {
			total, s = total+float64(unit)/2, rest
		}
	}
	if !found || total > float64(longestDelay) || notDelayAfter().MatchString(s) {
		return 0, false
	}
	return time.Duration(math.Round(total)), true
}

// readCountdown reads the span of time at the start of s, as in "01:30:00".
func readCountdown(s string) (time.Duration, bool) {
	m := countdown().FindStringSubmatch(s)
	if m == nil {
		return 0, false
	}
	return readDelay(m[1] + "h" + m[2] + "m" + m[3] + "s")
}

func readCount(s string) (float64, bool) {
	switch {
	case s[0] >= '0' && s[0] <= '9':
		n, err := strconv.ParseFloat(strings.ReplaceAll(s, ",", ""), 64)
		return n, err == nil
	case s == "a", s == "an":
		return 1, true
	case strings.HasPrefix(s, "half "):
		return 0.5, true
	}
	ones := strings.Fields("one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
	tens := strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety")
	n := 0
	for word := range strings.FieldsSeq(strings.ReplaceAll(s, "-", " ")) {
		if i := slices.Index(ones, word); i >= 0 {
			n += i + 1
		} else if i := slices.Index(tens, word); i >= 0 {
			n += (i + 2) * 10
		} else {
			return 0, false
		}
	}
	return float64(n), true
}

func readUnit(s string) (time.Duration, bool) {
	switch s {
	case "ms", "millisecond", "milliseconds":
		return time.Millisecond, true
	case "s", "sec", "secs", "second", "seconds":
		return time.Second, true
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute, true
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour, true
	case "d", "day", "days":
		return 24 * time.Hour, true
	case "w", "week", "weeks":
		return 7 * 24 * time.Hour, true
	default:
		return 0, false
	}
}
