package web

import (
	"fmt"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

const (
	chartRows = 40
	// chartTicks is the most that a phone has room for.
	chartTicks = 5
	// thinnest keeps a short span in sight, in percent of the axis.
	thinnest = 0.4
)

// A chart is timelines and spend over one axis. Places are percentages, since the
// content policy allows no inline style and the page has any width.
type chart struct {
	Rows    []chartRow
	LeftOut int
	Ticks   []tick
	// Line is a path in a box of 100 by 100, and Total the figure at its end.
	Line, Total string
	Effort      drover.Effort
}

type chartRow struct {
	Label, Path, Summary string
	Bars                 []bar
}

type bar struct {
	X, Width     string
	Class, Label string
}

type tick struct {
	X    string
	Time time.Time
	// Unit is the least that its label must show: "second", "minute" or "day".
	Unit string
}

// An axis reaches from the first activity to the last.
type axis struct{ from, to time.Time }

func (a axis) at(t time.Time) float64 {
	return min(max(100*float64(t.Sub(a.from))/float64(a.to.Sub(a.from)), 0), 100)
}

func percent(place float64) string { return fmt.Sprintf("%.2f%%", place) }

// A rowChoice names the row that a timeline goes in, and the page that the row leads to.
type rowChoice func(drover.Timeline) (label, path string)

func rowPerSession(line drover.Timeline) (label, path string) {
	return strings.TrimPrefix(line.Session, string(line.Review)+"."), pathOf("sessions", line.Session)
}

// rowPerTask puts all the sessions of a review in one.
func rowPerTask(line drover.Timeline) (label, path string) {
	if line.Review != "" {
		return "review", pathOf("reviews", line.Review)
	}
	return rowPerSession(line)
}

func newChart(r drover.Recap, choose rowChoice) chart {
	c := chart{Effort: r.Effort}
	if len(r.Timelines) == 0 {
		return c
	}
	a := axis{from: r.Timelines[0].Spans[0].From}
	for _, line := range r.Timelines {
		if end := line.Spans[len(line.Spans)-1].To; end.After(a.to) {
			a.to = end
		}
	}
	a.to = a.to.Add(a.to.Sub(a.from) / 50) // Room for the last step of the plot.
	rowAt := map[string]int{}
	for _, line := range r.Timelines {
		row := a.row(line)
		row.Label, row.Path = choose(line)
		if i, shared := rowAt[row.Path]; shared {
			c.Rows[i].Bars, c.Rows[i].Summary = append(c.Rows[i].Bars, row.Bars...), "in several sessions"
		} else {
			rowAt[row.Path], c.Rows = len(c.Rows), append(c.Rows, row)
		}
	}
	c.LeftOut = max(len(c.Rows)-chartRows, 0)
	c.Rows, c.Ticks = c.Rows[c.LeftOut:], a.ticks()
	c.Line, c.Total = a.plot(r.Spend)
	return c
}

func (a axis) row(line drover.Timeline) chartRow {
	row := chartRow{Summary: "worked " + words.Millis(line.WorkMs)}
	if _, causes := words.Waited(line.Effort); causes != "" {
		row.Summary += ", waited " + causes
	}
	for _, span := range line.Spans {
		width := max(a.at(span.To)-a.at(span.From), thinnest)
		b := bar{X: percent(min(a.at(span.From), 100-width)), Width: percent(width), Class: string(span.State), Label: string(span.State)}
		switch span.State {
		case drover.SessionRunning:
			b.Label = "working"
		case drover.SessionWaiting:
			b.Label = "waiting for " + words.Cause(span.Cause)
		default:
		}
		if span.Cause == drover.WaitApproval {
			b.Class = string(drover.SessionPaused)
		}
		b.Label = words.Facts(b.Label, words.Span(span.To.Sub(span.From)))
		// Of many spans that are thinner than a bar, one of each kind will do.
		if n := len(row.Bars); n >= 2 && row.Bars[n-2].X == b.X && row.Bars[n-2].Class == b.Class && width == thinnest {
			continue
		}
		row.Bars = append(row.Bars, b)
	}
	return row
}

// ticks are at round times of the daemon's zone, and keep clear of the edges.
func (a axis) ticks() (ticks []tick) {
	const day = 24 * time.Hour
	length, step := a.to.Sub(a.from), time.Second
	for _, step = range []time.Duration{
		time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute,
		10 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, day, (length/chartTicks/day + 1) * day,
	} {
		if length <= step*chartTicks {
			break
		}
	}
	unit := "day"
	if step < time.Minute {
		unit = "second"
	} else if step < day {
		unit = "minute"
	}
	_, seconds := a.from.Local().Zone()
	offset := time.Duration(seconds) * time.Second
	for t := a.from.Add(offset).Truncate(step).Add(step - offset); t.Before(a.to); t = t.Add(step) {
		if place := a.at(t); place > 7 && place < 93 {
			ticks = append(ticks, tick{percent(place), t, unit})
		}
	}
	return ticks
}

// plot shows cost, or tokens where no agent reports a cost.
func (a axis) plot(points []drover.SpendPoint) (line, total string) {
	if len(points) == 0 {
		return "", ""
	}
	amount, last := func(p drover.SpendPoint) int64 { return p.CostMicroUSD }, points[len(points)-1]
	if total = words.Dollars(last.CostMicroUSD); last.CostMicroUSD == 0 {
		amount, total = func(p drover.SpendPoint) int64 { return p.Tokens }, words.Tokens(last.Tokens)+" tokens"
	}
	if amount(last) == 0 {
		return "", ""
	}
	var path strings.Builder
	path.WriteString("M0 100")
	for _, point := range points {
		fmt.Fprintf(&path, "H%.2fV%.2f", a.at(point.Time), 100-96*float64(amount(point))/float64(amount(last)))
	}
	return path.String() + "H100", total
}
