package bench

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/cluster"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/store/pgtest"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/proc"
)

const (
	sessionsOnHost = 40
	// crowdCalls is how many tool calls the whole fleet makes in a second, however large it is. More would
	// measure the two cores.
	crowdCalls = 100
	crowdSpell = 10 * time.Second
)

// A crowd is a fleet of real engines in this process. Its agents are no processes, and are always in a turn.
type crowd struct {
	*farm
	mu       sync.Mutex
	agents   []*puppet
	busy     sync.WaitGroup
	logLevel slog.LevelVar
}

// A puppet is an agent that the benchmark plays.
type puppet struct {
	*agent.Outbox
	crowd *crowd
}

func (c *crowd) Start(context.Context, agent.Launch) (agent.Conn, error) {
	return &puppet{agent.NewOutbox(), c}, nil
}

func (*crowd) Traits() agent.Traits { return agent.Traits{Cost: true} }

func (*puppet) Greeting() agent.Greeting { return agent.Greeting{Conversation: "c", Resumes: true} }
func (*puppet) Interrupt()               {}
func (p *puppet) Close()                 { go p.Finish(agent.Exited{Detail: "closed"}) }

func (p *puppet) Deliver(agent.Prompt) {
	p.Emit(agent.Receipt{})
	p.crowd.mu.Lock()
	defer p.crowd.mu.Unlock()
	p.crowd.agents = append(p.crowd.agents, p)
	p.crowd.busy.Done()
}

// call returns how long the gate took, which is one commit.
func (p *puppet) call(n int) time.Duration {
	call, allowed := drover.ToolCall{ID: fmt.Sprint(n), Name: "Read", Kind: drover.ToolRead, Summary: word(n)}, make(chan agent.Decision, 1)
	began := time.Now()
	p.Emit(agent.Text{Text: word(n)})
	p.Emit(agent.Spent{Tokens: 1000, CostMicroUSD: 1000})
	p.Emit(agent.ToolStarted{Call: call})
	p.Emit(agent.ToolAsks{Call: call, Full: tool.Call{Name: call.Name, Kind: call.Kind}, Answer: func(d agent.Decision) { allowed <- d }})
	if decision := <-allowed; !decision.Allow {
		p.crowd.Errorf("a call was denied: %s", decision.Reason)
	}
	took := time.Since(began)
	p.Emit(agent.ToolEnded{Call: call, Output: word(n)})
	return took
}

// join adds a host. start returns once all its sessions are in a turn.
func (c *crowd) join(n int, settings *config.File) (start func()) {
	ctx, dir, log := c.Context(), c.TempDir(), slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: &c.logLevel}))
	tracker := assert.Must(proc.OpenTracker(ctx, filepath.Join(dir, "lock")))
	member := assert.Must(cluster.Join(ctx, cluster.Options{
		Settings: config.Fleet{Database: pgtest.URL(c.server.Address, c.database), Name: fmt.Sprint("h", n), Lease: 30 * time.Second},
		Config:   settings, Tracker: tracker, Log: log,
	}))
	e := assert.Must(engine.New(ctx, engine.Options{
		Store: member.Store, Cluster: member.Fleet, Config: settings, Adapters: func(config.Agent) agent.Adapter { return c },
		Home: home.Home{Dir: filepath.Join(dir, "state")}, EnvDir: filepath.Join(dir, "env"), Log: log, Linger: 20 * time.Millisecond,
	}))
	// A farewell from each host would only take time.
	c.Cleanup(func() { _, _ = member.Close(), tracker.Close() })
	return func() {
		go e.Run(context.WithoutCancel(ctx))
		go member.Run(ctx)
		c.busy.Add(sessionsOnHost)
		var senders sync.WaitGroup
		for i := range sessionsOnHost {
			senders.Go(func() {
				assert.Must(e.Send(ctx, drover.Request{Session: fmt.Sprint("s", n, "-", i), Prompt: "work", Caller: &drover.Caller{Dir: filepath.Dir(dir)}}))
			})
		}
		senders.Wait()
		c.busy.Wait()
	}
}

// load spreads calls evenly over the sessions and over time. It also samples the server for waits on a lock.
func (c *crowd) load() (gates samples, waiting, connections float64) {
	var mu sync.Mutex
	var calls sync.WaitGroup
	const count, looks = crowdCalls * int(crowdSpell/time.Second), 20
	began := time.Now()
	for n := range count {
		time.Sleep(time.Until(began.Add(crowdSpell * time.Duration(n) / time.Duration(count))))
		calls.Go(func() {
			took := c.agents[n*(sessionsOnHost+1)%len(c.agents)].call(len(c.agents) + n)
			mu.Lock()
			defer mu.Unlock()
			gates.add(took)
		})
		if n%(count/looks) == 0 {
			calls.Go(func() {
				blocked := c.server.Count("postgres", `SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'`)
				mu.Lock()
				defer mu.Unlock()
				waiting += float64(blocked) / looks
			})
		}
	}
	calls.Wait()
	return gates, waiting, c.connections()
}

// idleTime is that of all cores together, since the machine started.
func idleTime() time.Duration {
	var up, idle float64
	assert.Must(fmt.Sscan(string(assert.Must(os.ReadFile("/proc/uptime"))), &up, &idle))
	return time.Duration(idle * float64(time.Second))
}

// BenchmarkFleetCrowd grows one fleet to 10,000 sessions, and compares each size with the first.
func BenchmarkFleetCrowd(b *testing.B) {
	if *binary == "" {
		b.Skip("use make bench")
	}
	c, path := &crowd{farm: newFarm(b, 0, 0)}, filepath.Join(b.TempDir(), "config.toml")
	assert.NoError(b, os.WriteFile(path, fmt.Appendf(nil, "max_parallel = %d\nsandbox.mechanism = 'none'\ndefault_agent = 'a'\n"+
		"budget.day.max_cost = 1000000\nagents.a = { kind = 'acp', command = ['/bin/sh'] }", sessionsOnHost), 0o600))
	time.Sleep(configSettles)
	settings := config.NewKeptFile(path, path+".kept")
	c.logLevel.Set(slog.LevelWarn)
	defer c.logLevel.Set(slog.LevelError + 1) // The hosts outlast their database.
	var first samples
	for _, hosts := range []int{10, 50, 250} {
		// Every running host reads the list of hosts again after each join, and here they all share two cores.
		var starts []func()
		for n := len(c.agents) / sessionsOnHost; n < hosts; n++ {
			starts = append(starts, c.join(n, settings))
		}
		for _, start := range starts {
			start()
		}
		time.Sleep(6 * time.Second) // The connections of the burst close meanwhile.
		c.server.Exec("postgres", `SELECT pg_stat_statements_reset()`)
		idleBefore, began := idleTime(), time.Now()
		gates, waiting, connections := c.load()
		idle := float64(idleTime()-idleBefore) / float64(time.Since(began)) / float64(runtime.NumCPU())
		if first == nil {
			first = gates
		}
		report(b,
			figure{what: fmt.Sprintf("%d hosts, %d sessions: the gate, p50", hosts, len(c.agents)), unit: "ms", drover: gates.median(), baseline: first.median()},
			figure{what: "  p99", unit: "ms", drover: gates.at(0.99), baseline: first.at(0.99)},
			figure{what: "  connections that wait for a lock, mean", drover: waiting},
			figure{what: "  transactions with the fleet's lock", drover: c.calls(takesLock)},
			figure{what: "  share of the machine's cores in use", unit: "%", drover: 100 * (1 - idle)},
			figure{what: "  statements", unit: "/s", drover: c.calls("%") / crowdSpell.Seconds()},
			figure{what: "  connections for each host", drover: connections / float64(hosts)})
	}
}
