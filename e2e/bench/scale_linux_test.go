package bench

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// settling is how long a process is left alone before its memory is read.
const settling = 15 * time.Second

func BenchmarkIdle(b *testing.B) {
	// Go gives an idle program's free memory back after two of the collections that it makes every two minutes.
	const watched = 5 * time.Minute
	r := newRig(b, "")
	for n := range 10 {
		r.drover("run", "-s", fmt.Sprint("s", n), "!tool execute go test ./...\n!say done")
		r.drover("close", fmt.Sprint("s", n))
	}
	r.drover("status")
	daemon := r.daemon()
	time.Sleep(settling)
	before, early := daemon.cpu(), daemon.megabytes("Anonymous")
	time.Sleep(watched)
	report(b,
		figure{what: "idle daemon after some work, resident", unit: "MB", drover: daemon.megabytes("Rss")},
		figure{what: "idle daemon, private", unit: "MB", drover: daemon.megabytes("Anonymous"), atMost: 10},
		figure{what: "  15 seconds after the work", unit: "MB", drover: early},
		figure{what: "idle daemon, CPU", unit: "%", drover: 100 * float64(daemon.cpu()-before) / float64(watched), atMost: 0.1})
}

func BenchmarkStreaming(b *testing.B) {
	report(b, figure{what: "CPU for each event, 200 sessions against 20", unit: "µs", drover: streamingCost(b, 200), baseline: streamingCost(b, 20), atMost: 1.5})
}

// streamingCost has each session say a piece ten times a second, with a client following all.
func streamingCost(b *testing.B, sessions int) float64 {
	const pieces = 100
	r := newRig(b, "max_parallel = 200")
	defer r.drover("daemon", "stop")
	for n := range sessions {
		r.ask("probe", fmt.Sprint("s", n), "stream 1")
	}
	var present drover.Cursor
	for event, err := range r.client.Events(b.Context(), drover.EventQuery{}) {
		assert.NoError(r, err)
		present = event.Cursor
	}

	daemon := r.daemon()
	before := daemon.cpu()
	for n := range sessions {
		r.send(drover.Request{Session: fmt.Sprint("s", n), Prompt: fmt.Sprintf("stream %d 100", pieces)})
	}
	var whole strings.Builder
	for n := range pieces {
		whole.WriteString(word(n))
	}
	heard, events, ended := map[string]string{}, 0, 0
	for event, err := range r.client.Events(b.Context(), drover.EventQuery{After: present, Follow: true}) {
		assert.NoError(r, err)
		if events++; event.Type == drover.EventText {
			heard[event.Session] += event.Text
		} else if event.Type == drover.EventOutcome {
			if heard[event.Session] != whole.String() {
				b.Fatalf("session %s was heard to say %q", event.Session, heard[event.Session])
			}
			if ended++; ended == sessions {
				break
			}
		}
	}
	return float64((daemon.cpu() - before).Microseconds()) / float64(events)
}

// seed runs a session of 100 events, whose rows can then be copied under other names.
func (r *rig) seed() {
	var script strings.Builder
	for n := range 24 {
		fmt.Fprintf(&script, "!tool read %s.go => package %[1]s\n", word(n))
	}
	r.drover("run", "-s", "seed", "--id", "seed", script.String()+"!say All **read**.")
	r.drover("daemon", "stop")
}

// alter runs statements on the stopped daemon's store. Each can read the numbers 1 to count from copies.
func (r *rig) alter(count int, statements ...string) {
	db, err := sql.Open("sqlite", filepath.Join(r.home, "drover.db")+"?_pragma=synchronous(OFF)&_pragma=cache_size(-200000)")
	assert.NoError(r, err)
	defer db.Close()
	for _, statement := range append([]string{`UPDATE journal SET last_seq = (SELECT max(seq) FROM events)`}, statements...) {
		_, err := db.Exec(fmt.Sprintf(`WITH RECURSIVE copies(n, copy) AS (SELECT 1, 'c1' UNION ALL SELECT n + 1, 'c' || (n + 1) FROM copies WHERE n < %d) `, count) + statement)
		assert.NoError(r, err)
	}
}

const (
	renamed   = `replace(record, 'seed', copy)`
	copiedSeq = `seq + n * (SELECT last_seq FROM journal)`
)

func newFullRig(b *testing.B, sessions int) *rig {
	r := newRig(b, "")
	r.seed()
	// The copies are of earlier days, as most of a large store is.
	const earlier = ` - (n + 24) * 3600000000`
	r.alter(sessions-1,
		`INSERT INTO sessions (name, busy, paused, continues, updated_at, record) SELECT copy, busy, paused, continues, updated_at`+earlier+`, `+renamed+` FROM copies, sessions`,
		`INSERT INTO messages (id, session, position, outcome, created_at, reported_at, record)
			SELECT copy, copy, position, outcome, created_at`+earlier+`, reported_at`+earlier+`, `+renamed+` FROM copies, messages`,
		`INSERT INTO contents (message, digest, prompt) SELECT copy, digest, prompt FROM copies, contents`,
		`INSERT INTO trail (session, seq, hash, line) SELECT copy, seq, hash, line FROM copies CROSS JOIN trail`,
		`INSERT INTO events (seq, session, message, record) SELECT `+copiedSeq+`, copy, copy, `+renamed+` FROM copies CROSS JOIN events`)
	r.drover("daemon", "start")
	return r
}

func BenchmarkLargeStore(b *testing.B) {
	large, small := newFullRig(b, 10_000), newFullRig(b, 1000)
	compare := func(what string, rounds int, do func(*rig)) figure {
		times := inTurns(rounds, func() { do(large) }, func() { do(small) })
		return figure{what: what + ", 10,000 sessions against 1,000", unit: "ms", drover: times[0].median(), baseline: times[1].median(), atMost: 1.5}
	}
	var starts [2]samples
	for range 20 {
		for i, r := range []*rig{large, small} {
			r.drover("daemon", "stop")
			starts[i].time(func() { r.drover("daemon", "start") })
		}
	}
	report(b,
		figure{what: "start-up, 10,000 sessions against 1,000", unit: "ms", drover: starts[0].median(), baseline: starts[1].median(), atMost: 1.5},
		compare("status", 100, func(r *rig) { r.drover("status") }),
		compare("report", 100, func(r *rig) { r.drover("report") }),
		compare("a send", 100, func(r *rig) { r.drover("run", "-s", "new", "hello") }),
		figure{what: "memory, 10,000 sessions against 1,000", unit: "MB", drover: large.daemon().megabytes("Rss"), baseline: small.daemon().megabytes("Rss"), atMost: 1.5})
}

// browser logs in to the web page, and returns a way to get a path.
func (r *rig) browser() (get func(path string) string) {
	link := assert.Must(r.client.OpenPage(r.Context()))
	site, _, _ := strings.Cut(link.URL, "/login")
	ask := func(method, url, token string) string {
		request := assert.Must(http.NewRequestWithContext(r.Context(), method, url, nil))
		request.Header = http.Header{"Origin": {site}, "Drover-Token": {token}}
		reply, err := http.DefaultClient.Do(request)
		assert.NoError(r, err)
		defer reply.Body.Close()
		return string(assert.Must(io.ReadAll(reply.Body)))
	}
	token := ask(http.MethodPost, link.URL, "")
	return func(path string) string { return ask(http.MethodGet, site+path, token) }
}

// newTasksRig has one task that is ready, and many that landed on earlier days.
func newTasksRig(b *testing.B, ended int) *rig {
	r := newRig(b, "")
	r.fillRepo(1)
	r.drover("run", "-s", "seed", "--id", "seed", "--land", "merge", "!run touch one\n!say Done.")
	r.drover("daemon", "stop")
	const earlier = ` - (n + 48) * 3600000000`
	aged := fmt.Sprintf(`replace(%s, '"%d-', '"2001-')`, renamed, time.Now().UTC().Year())
	r.alter(ended,
		`INSERT INTO sessions (name, busy, paused, continues, updated_at, record) SELECT copy, busy, paused, continues, updated_at`+earlier+`, `+aged+` FROM copies, sessions`,
		`INSERT INTO messages (id, session, position, outcome, created_at, reported_at, record)
			SELECT copy, copy, position, outcome, created_at`+earlier+`, reported_at`+earlier+`, `+aged+` FROM copies, messages`,
		`INSERT INTO tasks (name, open, updated_at, record, host) SELECT copy, open, updated_at`+earlier+`, `+aged+`, host FROM copies, tasks`)
	r.drover("run", "-s", "waits", "--worktree", "!run touch two\n!say Done.")
	return r
}

func BenchmarkEndedTasks(b *testing.B) {
	large, small := newTasksRig(b, 10_000), newTasksRig(b, 1000)
	assert.Equal(b, 10_002, len(assert.Must(large.client.Tasks(b.Context(), true))))
	lists := inTurns(50, func() { large.expect(large.drover("tasks"), "waits") }, func() { small.expect(small.drover("tasks"), "waits") })
	getLarge, getSmall := large.browser(), small.browser()
	pages := inTurns(50, func() { large.expect(getLarge("/"), "waits") }, func() { small.expect(getSmall("/"), "waits") })
	report(b,
		figure{what: "drover tasks, 10,000 ended against 1,000", unit: "ms", drover: lists[0].median(), baseline: lists[1].median(), atMost: 1.5},
		figure{what: "the page, 10,000 ended against 1,000", unit: "ms", drover: pages[0].median(), baseline: pages[1].median(), atMost: 1.5})
}

func BenchmarkLongSessionsPage(b *testing.B) {
	opener := func(events int) func() {
		r := newRig(b, "")
		r.seed()
		r.alter(events/100-1, `INSERT INTO events (seq, session, message, record) SELECT `+copiedSeq+`, session, message, record FROM copies CROSS JOIN events`)
		r.drover("daemon", "start")
		get := r.browser()
		return func() { r.expect(get("/sessions/seed"), "<strong>read</strong>") }
	}
	times := inTurns(100, opener(50_000), opener(500))
	report(b, figure{what: "a session's page, 50,000 events against 500", unit: "ms", drover: times[0].median(), baseline: times[1].median(), atMost: 1.5})
}
