package bench

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/store/pgtest"
)

const (
	fleetSessions = 12
	fleetSpell    = 10 * time.Second
)

// A farm is some hosts on one PostgreSQL, which syncs every commit.
type farm struct {
	*testing.B
	server   *pgtest.Server
	database string
	hosts    []*rig
}

func newFarm(b *testing.B, hosts int) *farm {
	f := &farm{B: b, server: pgtest.Start(b, "fsync=on", "shared_buffers=128MB", "shared_preload_libraries=pg_stat_statements")}
	f.database = f.server.NewDatabase()
	f.server.Exec("postgres", `CREATE EXTENSION pg_stat_statements`)
	for i := range hosts {
		f.hosts = append(f.hosts, newRig(b, fmt.Sprintf("max_parallel = 100\nfleet = { database = %q, name = 'h%d' }", pgtest.URL(f.server.Address, f.database), i)))
	}
	return f
}

// A spell is what some load came to.
type spell struct {
	perSecond float64
	// These are for each unit of work. A turn is one host's hold on the journal's lock.
	statements, turns, bytes, serverMs float64
}

// measure has each worker repeat its work, once unmeasured, and then for some time.
func measure(length time.Duration, workers int, work func(worker int), warm func()) (units int, took time.Duration) {
	repeat := func(until time.Time) (total int) {
		counts := make([]int, workers)
		var all sync.WaitGroup
		for worker := range workers {
			all.Go(func() {
				for ; counts[worker] == 0 || time.Now().Before(until); counts[worker]++ {
					work(worker)
				}
			})
		}
		all.Wait()
		for _, count := range counts {
			total += count
		}
		return total
	}
	repeat(time.Time{})
	warm()
	began := time.Now()
	return repeat(began.Add(length)), time.Since(began)
}

// run counts every statement that the server is sent: BEGIN and COMMIT, River's and the leases' too.
func (f *farm) run(workers, unitsPerWork int, work func(worker int)) spell {
	size := func() int { return f.server.Count(f.database, `SELECT pg_database_size(current_database())`) }
	var before int
	works, took := measure(fleetSpell, workers, work, func() {
		before = size()
		f.server.Exec("postgres", `SELECT pg_stat_statements_reset()`)
	})
	units := float64(works * unitsPerWork)
	calls := func(like string) float64 {
		return float64(f.server.Count("postgres", `SELECT coalesce(sum(calls), 0)::bigint FROM pg_stat_statements WHERE query LIKE $1`, like)) / units
	}
	const lock = "SELECT FROM journal FOR UPDATE"
	worked := f.server.Count("postgres", `SELECT sum(total_exec_time)::bigint FROM pg_stat_statements WHERE query <> $1`, lock)
	return spell{units / took.Seconds(), calls("%"), calls(lock), float64(size()-before) / units, float64(worked) / units}
}

// ask returns the work of one session, which is on one host and is sent to through the same or the next.
func ask(hosts []*rig, hop int, prompt string) func(worker int) {
	return func(worker int) {
		home, door := worker%len(hosts), hosts[(worker+hop)%len(hosts)]
		request := drover.Request{Session: fmt.Sprint("s", worker), Prompt: prompt}
		if len(hosts) > 1 {
			request.Labels = drover.Labels{"host": fmt.Sprint("h", home)}
		}
		door.completed(door.send(request).ID)
	}
}

func (s spell) figures(what string, baseline float64) []figure {
	return []figure{
		{what: what, unit: "/s", drover: s.perSecond, baseline: baseline},
		{what: "  statements for each", drover: s.statements},
		{what: "  turns for each", drover: s.turns},
		{what: "  stored for each", unit: "kB", drover: s.bytes / 1000},
		{what: "  the server's time in them", unit: "ms", drover: s.serverMs},
	}
}

// BenchmarkFleet has one machine on SQLite as its baseline.
func BenchmarkFleet(b *testing.B) {
	const calls = 20
	var steps strings.Builder
	for i := range calls {
		fmt.Fprintf(&steps, "!usage 1000 0.001\n!say step %d\n!tool read file%[1]d => %[1]d\n", i)
	}
	tools := steps.String()
	var messages, toolCalls float64
	b.Run("SQLite", func(b *testing.B) {
		alone := []*rig{newRig(b, "max_parallel = 100")}
		rate := func(prompt string) float64 {
			units, took := measure(fleetSpell, fleetSessions, ask(alone, 0, prompt), func() {})
			return float64(units) / took.Seconds()
		}
		messages, toolCalls = rate("hello"), calls*rate(tools)
		report(b)
	})
	for hosts := 1; hosts <= 3; hosts++ {
		b.Run(fmt.Sprint(hosts, "hosts"), func(b *testing.B) {
			f := newFarm(b, hosts)
			figures := slices.Concat(
				f.run(fleetSessions, 1, ask(f.hosts, 0, "hello")).figures("messages", messages),
				f.run(fleetSessions, calls, ask(f.hosts, 0, tools)).figures("tool calls", toolCalls),
			)
			if hosts > 1 {
				figures = append(figures, f.run(fleetSessions, 1, ask(f.hosts, 1, "hello")).figures("messages through another host", messages)...)
			} else {
				figures = append(figures, f.run(1, calls, ask(f.hosts, 0, tools)).figures("tool calls of one session", 0)...)
			}
			idle := f.run(1, 1, func(int) { time.Sleep(time.Second) })
			report(b, append(figures, figure{what: "statements of an idle host", unit: "/s", drover: idle.statements * idle.perSecond / float64(hosts)})...)
		})
	}
}
