package config

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Undo bounds the checkpoints of the person's folders.
type Undo struct {
	Enabled bool
	// MaxSize is the bytes and MaxFiles the files of one checkpoint.
	MaxSize  int64
	MaxFiles int
	// MaxTotal is the bytes of all of them, which share what they have in common.
	MaxTotal int64
	MaxAge   time.Duration
}

func (u *Undo) keys() table {
	return table{
		"enabled":   boolean(&u.Enabled),
		"max_size":  byteSize(&u.MaxSize),
		"max_files": integer(&u.MaxFiles, 1, 10_000_000),
		"max_total": byteSize(&u.MaxTotal),
		"max_age":   duration(&u.MaxAge, time.Millisecond, year),
	}
}

// settle keeps MaxSize at most MaxTotal. A default yields to a set value.
func (u *Undo) settle(e entry) error {
	_, sizeSet := e.child("max_size")
	total, totalSet := e.child("max_total")
	switch {
	case u.MaxSize <= u.MaxTotal:
	case !totalSet:
		u.MaxTotal = u.MaxSize
	case !sizeSet:
		u.MaxSize = u.MaxTotal
	default:
		return total.errorf("%s must be at least max_size", total)
	}
	return nil
}

func byteSize(into *int64) value {
	units := map[string]float64{"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40}
	return func(e entry) error {
		written, isText := e.value.(string)
		unit := strings.TrimLeft(written, "0123456789.")
		n, err := strconv.ParseFloat(strings.TrimSuffix(written, unit), 64)
		if n *= units[strings.ToLower(strings.TrimSpace(unit))]; err != nil || n < 1 || n > math.MaxInt64/2 {
			return e.mustBe(`a size in kB, MB, GB or TB, such as "500MB"`, isText)
		}
		*into = int64(n)
		return nil
	}
}
