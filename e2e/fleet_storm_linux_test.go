package e2e_test

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/store/pgtest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

var fleetRounds = flag.Int("fleet-rounds", 1, "how often the fleet's test makes each of its faults")

// auditWrites has PostgreSQL itself note each commit that writes a session for a host
// that is marked away, or over another that is not.
const auditWrites = `
	CREATE TABLE audited (session TEXT, writer TEXT, stale BOOLEAN);
	CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
	DECLARE writer TEXT := substr(current_setting('application_name'), length('drover ') + 1);
	BEGIN
		INSERT INTO audited VALUES (NEW.name, writer,
			EXISTS (SELECT FROM hosts WHERE name = writer AND away) OR
			EXISTS (SELECT FROM hosts WHERE name IN (OLD.host, NEW.host) AND name <> writer AND NOT away));
		RETURN NULL;
	END $$;
	CREATE CONSTRAINT TRIGGER audit AFTER INSERT OR UPDATE ON sessions INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION audit()`

// A gale breaks a fleet's hosts and its database while messages flow through all of them.
type gale struct {
	*fleet
	random *rand.Rand
	calm   atomic.Bool

	mu           sync.Mutex
	acknowledged map[string][]string
	// ended counts the outcomes on each host.
	ended map[string]int
	slots []string
	// spenders are the messages of the batches that race for their budgets.
	spenders []drover.MessageID
}

func TestFleetLosesAndDoublesNothing(t *testing.T) {
	f, a, _, _ := newTrio(t, instantContinues+"max_parallel = 2\nidle_exit = '2s'", "--lease", "6s")
	f.server.Exec(f.database, auditWrites)
	g := &gale{fleet: f, random: rand.New(rand.NewPCG(*crashSeed, 0)), acknowledged: map[string][]string{}, ended: map[string]int{}}
	a.exits(0, "continue", "limit", "999")

	var feeders sync.WaitGroup
	defer feeders.Wait()
	defer g.calm.Store(true)
	for _, h := range f.hosts {
		feeders.Go(func() { g.feed("on"+h.name, drover.Labels{"host": h.name}) })
	}
	feeders.Go(func() { g.feed("", nil) })
	faults := []func(victim, witness *host){g.killAndRestart, g.kill, g.freeze, g.cutOff, g.blink, g.forget, g.restartDatabase}
	for round := range *fleetRounds {
		for i, fault := range faults {
			victim, witness := f.hosts[(round+i)%3], f.hosts[(round+i+1)%3]
			g.awaitFlow()
			g.schedule(witness)
			g.race(fmt.Sprintf("batch-%d-%d", round, i))
			time.Sleep(time.Duration(g.random.IntN(50)) * time.Millisecond) // This only picks the moment.
			fault(victim, witness)
		}
	}
	g.awaitFlow()
	g.calm.Store(true)
	feeders.Wait()
	g.judgeBudgets()
	g.judge()
}

func (g *gale) killAndRestart(victim, _ *host) {
	victim.end(syscall.SIGKILL)
	victim.serve()
}

func (g *gale) kill(victim, witness *host) {
	victim.end(syscall.SIGKILL)
	g.awaitAway(victim, witness)
	victim.serve()
}

func (g *gale) freeze(victim, witness *host) {
	victim.signal(syscall.SIGSTOP)
	g.awaitAway(victim, witness)
	victim.signal(syscall.SIGCONT)
}

func (g *gale) cutOff(victim, witness *host) {
	victim.link.Cut()
	g.awaitAway(victim, witness)
	victim.link.Mend()
}

// blink loses the answers to commits, and not the lease.
func (g *gale) blink(victim, _ *host) {
	for range 4 {
		victim.link.BreakNextCommit(pgtest.Trap{AfterServerHasIt: g.random.IntN(2) == 0})
		g.awaitFlow()
	}
}

func (g *gale) forget(victim, _ *host) { victim.link.Forget() }

func (g *gale) restartDatabase(_, _ *host) {
	g.server.Stop()
	g.server.Resume()
}

// awaitAway also checks that a host's agents are gone by the time that its lease is over.
func (g *gale) awaitAway(victim, witness *host) {
	witness.awaitState(victim, drover.HostAway)
	assert.Equal(g, 0, len(victim.agentProcesses()))
	g.eventually(patience, "it is marked away", func() bool {
		return g.server.Count(g.database, `SELECT count(*) FROM hosts WHERE name = $1 AND away`, victim.name) == 1
	})
}

// awaitFlow returns once every host has finished more work.
func (g *gale) awaitFlow() {
	g.mu.Lock()
	clear(g.ended)
	g.mu.Unlock()
	g.eventually(patience, "work flows on every host", func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		return !slices.ContainsFunc(g.hosts, func(h *host) bool { return g.ended[h.name] < 2 })
	})
}

// schedule adds slots that fall into the next fault.
func (g *gale) schedule(through *host) {
	for _, after := range []time.Duration{time.Second, 3 * time.Second, 6 * time.Second} {
		name := fmt.Sprintf("slot-%05d", len(g.slots))
		g.slots = append(g.slots, name)
		through.exits(0, "schedule", "add", name, "--at", after.String(), name+"\n!say done")
	}
}

// batchCalls is the budget of each batch, whose messages would make more calls than that.
const batchCalls = 5

// race has a session on each host spend from one budget during the next fault. Each call leaves a line in a file.
func (g *gale) race(batch string) {
	for _, h := range g.hosts {
		id := batch + "-" + h.name
		request := drover.Request{
			ID: drover.MessageID(id), Labels: drover.Labels{"host": h.name}, Batch: drover.Batch{ID: batch, Budget: drover.Budget{ToolCalls: batchCalls}}, Prompt: id,
		}
		for call := range batchCalls + 1 {
			request.Prompt += fmt.Sprintf("\n!run echo %s %d >> %s", h.name, call, batch)
		}
		m, err := g.anyHost(func(ctx context.Context, c *drover.Client) (drover.Message, error) { return c.Send(ctx, request) })
		assert.NoError(g, err)
		g.spenders = append(g.spenders, m.ID)
	}
}

// judgeBudgets checks that no batch got more than its budget, and that the days have every call once.
func (g *gale) judgeBudgets() {
	for _, id := range g.spenders {
		m, err := g.anyHost(func(ctx context.Context, c *drover.Client) (drover.Message, error) { return c.Wait(ctx, id) })
		if assert.NoError(g, err); m.Outcome != drover.OutcomeHalted && m.Outcome != drover.OutcomeUnknown {
			g.Errorf("%s ended %q, though no budget has room for all its calls: %s", id, m.Outcome, m.StopDetail)
		}
		if batch := string(id[:strings.LastIndex(string(id), "-")]); strings.Count(g.read(batch), "\n") > batchCalls {
			g.Errorf("%s made these calls:\n%s", batch, g.read(batch))
		}
	}
	assert.Equal(g, []int{len(g.spenders) / len(g.hosts), 0}, []int{
		g.server.Count(g.database, `SELECT count(*) FROM totals WHERE (record::json #>> '{spent,toolCalls}')::int = $1`, batchCalls),
		g.server.Count(g.database, `SELECT (SELECT sum((record::json #>> '{usage,toolCalls}')::int) FROM sessions)
			- (SELECT sum((record::json ->> 'toolCalls')::int) FROM (SELECT record FROM account_days UNION ALL SELECT record FROM host_days) days)`),
	})
}

// anyHost repeats a request on one host after another, until one answers.
func (g *gale) anyHost(request func(context.Context, *drover.Client) (drover.Message, error)) (m drover.Message, err error) {
	for began, next := time.Now(), rand.IntN(3); time.Since(began) < patience; next++ {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		m, err = request(ctx, g.hosts[next%3].client)
		if err == nil && m.Disposition != drover.DispositionError {
			cancel()
			return m, nil
		}
		cancel()
		time.Sleep(20 * time.Millisecond) // A host that is down refuses at once.
	}
	return m, fmt.Errorf("no host answered: %v, %s", err, m.Reason) //nolint:errorlint // It may be nil.
}

// feed keeps two messages open in a session. Without one, each message opens its own.
func (g *gale) feed(session string, labels drover.Labels) {
	steps := []string{"!pause 20ms\n!say done", "!tool read a\n!say done", "!say so\n!fail 529 Overloaded\n!say done", "!run true\n!say done"}
	var open []drover.MessageID
	for n := 0; !g.calm.Load() || len(open) > 0; n++ {
		var m drover.Message
		var err error
		if !g.calm.Load() {
			id := fmt.Sprintf("%s-%05d", cmp.Or(session, "new"), n)
			request := drover.Request{ID: drover.MessageID(id), Session: session, Labels: labels, Prompt: id + "\n" + steps[n%len(steps)]}
			m, err = g.anyHost(func(ctx context.Context, c *drover.Client) (drover.Message, error) { return c.Send(ctx, request) })
			open = append(open, m.ID)
			g.note(func() { g.acknowledged[m.Session] = append(g.acknowledged[m.Session], id) })
		}
		if err == nil && (len(open) > 1 || g.calm.Load()) {
			m, err = g.outcome(open[0])
			open = open[1:]
			g.note(func() { g.ended[m.Host]++ })
		}
		if err != nil {
			g.Errorf("feeding %q: %v", session, err)
			return
		}
	}
}

// outcome also plays the person who resumes a session that it has paused.
func (g *gale) outcome(id drover.MessageID) (drover.Message, error) {
	return g.anyHost(func(ctx context.Context, c *drover.Client) (drover.Message, error) {
		m, err := c.Wait(ctx, id)
		if err == nil && m.Outcome != drover.OutcomeCompleted {
			_, err = c.Resume(ctx, m.Session)
		}
		return m, err
	})
}

func (g *gale) note(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
}

func (g *gale) judge() {
	a := g.hosts[0]
	g.eventually(patience, "every schedule has had its one run", func() bool {
		return g.server.Count(g.database, `SELECT count(*) FROM schedules`) == 0
	})
	const runs = ` FROM messages WHERE record::json->>'origin' = 'schedule'`
	assert.Equal(g, []int{len(g.slots), len(g.slots)},
		[]int{g.server.Count(g.database, `SELECT count(*)`+runs), g.server.Count(g.database, `SELECT count(DISTINCT record::json->>'schedule')`+runs)})
	var arrivals []string
	for _, h := range g.hosts {
		arrivals = append(arrivals, h.arrivals()...)
	}
	// Only a session's own messages have an order.
	own := slices.DeleteFunc(slices.Clone(arrivals), func(id string) bool { return !strings.HasPrefix(id, "on") })
	got, outcomes := g.compare(a.client, g.acknowledged, arrivals)
	got.Reordered = reordered(own)
	for _, name := range g.slots {
		got.Doubled += max(len(slices.DeleteFunc(slices.Clone(arrivals), func(id string) bool { return id != name }))-1, 0)
	}
	audited, stale := g.server.Count(g.database, `SELECT count(*) FROM audited`), g.server.Count(g.database, `SELECT count(*) FROM audited WHERE stale`)
	g.Logf("seed %d, %d rounds, outcomes %v, %d slots: %+v, %d of %d writes stale", *crashSeed, *fleetRounds, outcomes, len(g.slots), got, stale, audited)
	assert.Equal(g, []any{tally{}, true, 0, false}, []any{got, audited > 0, stale, g.exists("twins")})
}
