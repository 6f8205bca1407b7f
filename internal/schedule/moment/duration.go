package moment

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Duration reads a length of time such as 90m, 1h30m, 1.5h, 2d or "2 weeks". A
// day is 24 hours.
func Duration(text string) (time.Duration, error) {
	var total float64
	for rest := strings.ToLower(strings.TrimSpace(text)); ; {
		var number, word string
		number, rest = cutRun(rest, "0123456789.")
		word, rest = cutRun(rest, "abcdefghijklmnopqrstuvwxyz")
		count, err := strconv.ParseFloat(number, 64)
		total += count * float64(unit(word))
		if err != nil || unit(word) == 0 || total >= math.MaxInt64 {
			return 0, fmt.Errorf("%.60q is not a duration; write it like 90m, 8h, 1h30m or 2d", text)
		}
		if rest == "" {
			return time.Duration(math.Round(total)), nil
		}
	}
}

// cutRun splits off the start of text that is made of chars, and the spaces after it.
func cutRun(text, chars string) (run, rest string) {
	rest = strings.TrimLeft(text, chars)
	return text[:len(text)-len(rest)], strings.TrimLeft(rest, " ")
}

func unit(word string) time.Duration {
	switch word {
	case "ms":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return day
	case "w", "week", "weeks":
		return 7 * day
	}
	return 0
}
