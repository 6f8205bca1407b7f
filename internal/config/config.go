// Package config reads config.toml. A mistake in it is refused with its line
// and the way to mend it, and is never ignored or clamped.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/sandbox/hosts"
)

// Config is drover's settings. Copies share their maps and slices, so treat
// those as read-only.
type Config struct {
	// DefaultAgent is empty unless the file sets it. See [Config.PickAgent].
	DefaultAgent string
	// MaxParallel is how many turns run at once on this machine.
	MaxParallel int
	// IdleExit is how long a process with nothing to do stays up.
	IdleExit time.Duration
	// StartTimeout is how long an agent may take to start.
	StartTimeout time.Duration
	// Agents holds the built-in agents and the configured ones, by name.
	Agents      map[string]Agent
	Accounts    map[string]Account
	Continue    Continue
	Policies    Policies
	Budgets     Budgets
	LoopBreaker bool
	// ApprovalTimeout is how long an approval waits before it denies.
	ApprovalTimeout time.Duration
	API             API
	Review          Review
	GitHub          GitHub
	Forges          map[string]Forge
	Worktree        Worktree
	Task            Task
	Commit          Commit
	Sandbox         Sandbox
	Undo            Undo
	// VerifyTimeout is how long a message's verify command may run.
	VerifyTimeout time.Duration
	// KeepAwake keeps the machine from sleeping while work is open.
	KeepAwake bool
	Notify    Notify
	Discord   Discord
	UI        UI
	Fleet     Fleet
	// Ignored has a sentence for each setting that [Config.WithRepoFile] passed over.
	Ignored []string
}

// Continue is the timing of automatic continues.
type Continue struct {
	// FirstDelay is the first wait of a backoff. It is at most MaxDelay.
	FirstDelay time.Duration
	MaxDelay   time.Duration
	// ResetMargin is added to the time at which a usage limit lifts.
	ResetMargin time.Duration
	// MaxWait is the furthest reset that is worth waiting for.
	MaxWait time.Duration
	// Stall is how long the model may be silent.
	Stall time.Duration
	// ToolStall is how long a running tool may be silent.
	ToolStall time.Duration
	// AgentRetries is how long an agent's own retries may go on.
	AgentRetries time.Duration
	// Background is how long background commands get after the final answer.
	Background time.Duration
	// FallbackAfter is the longest wait for which work stays with an agent that has a fallback.
	FallbackAfter time.Duration
}

const (
	day  = 24 * time.Hour
	year = 365 * day
)

// Default returns the settings that apply without a file.
func Default() Config {
	return Config{
		MaxParallel:     4,
		IdleExit:        10 * time.Minute,
		StartTimeout:    2 * time.Minute,
		LoopBreaker:     true,
		ApprovalTimeout: 8 * time.Hour,
		Agents:          builtIns(),
		Accounts:        map[string]Account{},
		Forges:          map[string]Forge{},
		API:             API{SendsPerMinute: 120},
		Policies:        Policies{Default: "workspace"},
		Review:          Review{Rounds: 4, VerifyTimeout: 30 * time.Minute, Reviewers: map[string]Player{}},
		Worktree:        Worktree{SetupTimeout: 30 * time.Minute},
		Task:            defaultTask(),
		Sandbox:         Sandbox{Mechanism: drover.SandboxAuto, Network: hosts.List{hosts.Any}},
		Undo:            Undo{Enabled: true, MaxSize: 1e9, MaxFiles: 100_000, MaxTotal: 5e9, MaxAge: 7 * day},
		VerifyTimeout:   30 * time.Minute,
		KeepAwake:       true,
		Notify:          Notify{},
		Fleet:           Fleet{Lease: 30 * time.Second},
		Continue: Continue{
			FirstDelay:    5 * time.Second,
			MaxDelay:      5 * time.Minute,
			ResetMargin:   time.Minute,
			MaxWait:       8 * day,
			Stall:         10 * time.Minute,
			ToolStall:     2 * time.Hour,
			AgentRetries:  time.Minute,
			Background:    5 * time.Minute,
			FallbackAfter: 30 * time.Minute,
		},
	}
}

func (c *Config) keys() table {
	return table{
		"default_agent":    word(&c.DefaultAgent),
		"max_parallel":     integer(&c.MaxParallel, 1, 1000),
		"idle_exit":        duration(&c.IdleExit, time.Millisecond, year),
		"start_timeout":    duration(&c.StartTimeout, time.Millisecond, day),
		"agents":           named[Agent, *Agent](c.Agents),
		"accounts":         named[Account, *Account](c.Accounts),
		"continue":         group{&c.Continue},
		"default_policy":   word(&c.Policies.Default),
		"policies":         policyTables{&c.Policies},
		"budget":           group{&c.Budgets},
		"loop_breaker":     boolean(&c.LoopBreaker),
		"approval_timeout": duration(&c.ApprovalTimeout, time.Millisecond, 14*day),
		"api":              group{&c.API},
		"review":           group{&c.Review},
		"github":           group{&c.GitHub},
		"forges":           named[Forge, *Forge](c.Forges),
		"worktree":         group{&c.Worktree},
		"task":             group{&c.Task},
		"commit":           group{&c.Commit},
		"sandbox":          group{&c.Sandbox},
		"undo":             group{&c.Undo},
		"verify_timeout":   duration(&c.VerifyTimeout, time.Millisecond, day),
		"keep_awake":       boolean(&c.KeepAwake),
		"notify":           targetTables(c.Notify),
		"discord":          group{&c.Discord},
		"fleet":            group{&c.Fleet},
		"ui":               group{&c.UI},
	}
}

func (c *Config) settle(e entry) error {
	_, agentErr := c.Agent(c.DefaultAgent)
	_, policyErr := c.Policies.Get("")
	return cmp.Or(
		e.blame("default_agent", agentErr),
		e.blame("default_policy", policyErr),
		c.checkTaskPolicy(e.under("task")),
		c.checkPlayers(e.under("review")),
		c.checkChannels(e.under("discord").under("channels")),
		c.checkFallbacks(e.under("agents")),
		c.checkAccounts(e.under("accounts")),
		c.checkForges(e.under("forges")),
	)
}

// checkAccounts refuses a misspelt name, which would let work run on some other login.
func (c *Config) checkAccounts(accounts entry) error {
	for _, account := range accounts.children() {
		if name := account.key(); !slices.Contains(c.AccountNames(), name) {
			return account.errorf("no agent uses [%s]; give one account = %s, or remove the table", account, quote(name))
		}
	}
	return nil
}

func (c *Continue) keys() table {
	return table{
		"first_delay":    duration(&c.FirstDelay, time.Millisecond, day),
		"max_delay":      duration(&c.MaxDelay, time.Millisecond, day),
		"reset_margin":   duration(&c.ResetMargin, 0, day),
		"max_wait":       duration(&c.MaxWait, time.Millisecond, year),
		"stall":          duration(&c.Stall, time.Millisecond, year),
		"tool_stall":     duration(&c.ToolStall, time.Millisecond, year),
		"agent_retries":  duration(&c.AgentRetries, time.Millisecond, day),
		"fallback_after": duration(&c.FallbackAfter, 0, year),
		"background":     duration(&c.Background, 0, year),
	}
}

// settle keeps FirstDelay at most MaxDelay. A default yields to a set value.
func (c *Continue) settle(e entry) error {
	_, firstSet := e.child("first_delay")
	maxDelay, maxSet := e.child("max_delay")
	switch {
	case c.FirstDelay <= c.MaxDelay:
	case !maxSet:
		c.MaxDelay = c.FirstDelay
	case !firstSet:
		c.FirstDelay = c.MaxDelay
	default:
		return maxDelay.errorf("%s must be at least first_delay, which is %s", maxDelay, formatDuration(c.FirstDelay))
	}
	return nil
}

// Parse reads the bytes of a config file. An error is one sentence that starts
// with "PATH:LINE: ", and path serves only for that.
func Parse(path string, data []byte) (Config, error) {
	c := Default()
	root, err := parseDocument(data)
	if err == nil {
		err = group{&c}.read(root)
	}
	if err != nil {
		return Config{}, locate(path, err)
	}
	return c, nil
}

// A mistake is something wrong at one line of the file.
type mistake struct {
	line     int
	sentence string
}

func (m *mistake) Error() string { return m.sentence }

func locate(path string, err error) error {
	if m, ok := errors.AsType[*mistake](err); ok {
		return fmt.Errorf("%s:%d: %w", path, m.line, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}
