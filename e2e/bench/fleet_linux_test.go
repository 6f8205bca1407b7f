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
	fleetSpell    = 5 * time.Second
	takesLock     = "SELECT pg_advisory_xact_lock($1::bigint)"
)

// A farm is some hosts on one PostgreSQL, which syncs every commit.
type farm struct {
	*testing.B
	server   *pgtest.Server
	database string
	hosts    []*rig
}

// newFarm puts a delay between each host and the database, unless that is zero.
func newFarm(b *testing.B, hosts int, delay time.Duration, settings ...string) *farm {
	f := &farm{B: b, server: pgtest.Start(b, "fsync=on", "shared_buffers=128MB", "max_connections=3000", "shared_preload_libraries=pg_stat_statements")}
	f.database = f.server.NewDatabase()
	f.server.Exec("postgres", `CREATE EXTENSION pg_stat_statements`)
	for i := range hosts {
		address := f.server.Address
		if delay > 0 {
			address = f.server.SlowLink(b, delay).Address
		}
		f.hosts = append(f.hosts, startRig(b, fmt.Sprintf("max_parallel = 100\nfleet = { database = %q, name = 'h%d' }\n%s",
			pgtest.URL(address, f.database), i, strings.Join(settings, "\n"))))
	}
	time.Sleep(configSettles)
	return f
}

// calls counts the statements of some form since the last reset.
func (f *farm) calls(like string) float64 {
	return float64(f.server.Count("postgres", `SELECT coalesce(sum(calls), 0)::bigint FROM pg_stat_statements WHERE query LIKE $1`, like))
}

func (f *farm) connections() float64 {
	return float64(f.server.Count("postgres", `SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE 'drover %'`))
}

// A spell is what some load came to.
type spell struct {
	perSecond float64
	// These are for each unit of work. locks counts the transactions that took the fleet's lock.
	statements, commits, locks, bytes, serverMs float64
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
	calls := func(like string) float64 { return f.calls(like) / units }
	worked := f.server.Count("postgres", `SELECT sum(total_exec_time)::bigint FROM pg_stat_statements`)
	return spell{units / took.Seconds(), calls("%"), calls("WITH sealed%"), calls(takesLock), float64(size()-before) / units, float64(worked) / units}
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
		{what: "  commits for each", drover: s.commits},
		{what: "  of those, with the fleet's lock", drover: s.locks},
		{what: "  stored for each", unit: "kB", drover: s.bytes / 1000},
		{what: "  the server's time in them", unit: "ms", drover: s.serverMs},
	}
}

const toolCalls = 20

// toolPrompt has the scripted agent make tool calls, each with text and usage.
func toolPrompt() string {
	var steps strings.Builder
	for i := range toolCalls {
		fmt.Fprintf(&steps, "!usage 1000 0.001\n!say step %d\n!tool read file%[1]d => %[1]d\n", i)
	}
	return steps.String()
}

// BenchmarkFleetFar has one busy session on each host, and 2 ms each way to the database.
func BenchmarkFleetFar(b *testing.B) {
	const delay = 2 * time.Millisecond
	for name, settings := range map[string]string{"NoBudget": "", "DayBudget": "budget.day = { max_time = '1000h', max_tools = 1000000 }"} {
		b.Run(name, func(b *testing.B) {
			f := newFarm(b, 4, delay, settings)
			one, four := f.run(1, 1, ask(f.hosts, 0, "hello")), f.run(4, 1, ask(f.hosts, 0, "hello"))
			message := ask(f.hosts, 0, "hello")
			times := inTurns(50, func() { message(0) }, f.server.RoundTrip(f.server.SlowLink(b, delay)))
			report(b, figure{what: "messages on four hosts, and on one", unit: "/s", drover: four.perSecond, baseline: one.perSecond, atLeast: 3},
				figure{what: "a message, and a round trip, p50", unit: "ms", drover: times[0].median(), baseline: times[1].median(), atMost: 10},
				figure{what: "commits for each message", drover: one.commits})
		})
	}
}

// BenchmarkFleetNear has the same number of sessions at work on one machine's store, on one host and on three.
func BenchmarkFleetNear(b *testing.B) {
	alone, tools := []*rig{newRig(b, "max_parallel = 100")}, toolPrompt()
	rate := func(prompt string) float64 {
		units, took := measure(fleetSpell, fleetSessions, ask(alone, 0, prompt), func() {})
		return float64(units) / took.Seconds()
	}
	one, three := newFarm(b, 1, 0), newFarm(b, 3, 0)
	var figures []figure
	for _, load := range []struct {
		what, prompt string
		units        int
	}{{"messages", "hello", 1}, {"tool calls", tools, toolCalls}} {
		onOne := one.run(fleetSessions, load.units, ask(one.hosts, 0, load.prompt))
		onThree := three.run(fleetSessions, load.units, ask(three.hosts, 0, load.prompt)).figures(load.what+" on three hosts, and on one", onOne.perSecond)
		onThree[0].atLeast = 0.85
		figures = slices.Concat(figures, onThree, onOne.figures(load.what+" on one host, and on SQLite", float64(load.units)*rate(load.prompt)))
	}
	idle := one.run(1, 1, func(int) { time.Sleep(time.Second) })
	report(b, slices.Concat(figures,
		three.run(fleetSessions, 1, ask(three.hosts, 1, "hello")).figures("messages through another host", 0),
		one.run(1, toolCalls, ask(one.hosts, 0, tools)).figures("tool calls of one session", 0),
		[]figure{{what: "statements of an idle host", unit: "/s", drover: idle.statements * idle.perSecond}},
	)...)
}
