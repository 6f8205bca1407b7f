// Package discordapi is a stand-in for Discord on loopback: one server with its
// channels, the gateway, and the REST routes that drover uses. It follows Discord's
// documentation, and fails the test on a request that Discord would call malformed.
//
//	discord := discordapi.New(t)
//	work := discord.Channel("work")
//	task := work.Say(discordapi.Owner, discordapi.Mention+" tidy up")
//	task.Thread().Await("wants to use").Press(discordapi.Owner, "Approve")
//	task.Thread().Await("Done.")
package discordapi

import (
	"fmt"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// A User is a user's id.
type User string

// The server's members. Bot is drover, and Mention is how a message calls it.
const (
	Bot      User = "900000000000000001"
	OtherBot User = "900000000000000002"
	Owner    User = "900000000000000003"
	Stranger User = "900000000000000004"

	Mention = "<@" + string(Bot) + ">"
	// RoleMention is of the role that Discord makes for the bot.
	RoleMention = "<@&" + botRole + ">"
	// Token is the only one that the server takes.
	Token = "made-up.bot.token-for-tests"
)

const (
	guildID = "900000000000000010"
	botRole = "900000000000000011"
	// patience only turns a hang into a failure.
	patience = time.Minute
)

// A Server is Discord, for one test. Its methods are safe for concurrent use.
type Server struct {
	t    testing.TB
	http *httptest.Server

	mu sync.Mutex
	// changed is closed and replaced whenever anything has happened.
	changed  chan struct{}
	lastID   int64
	channels map[string]*Channel
	files    map[string][]byte
	nonces   map[string]*Message
	presses  map[string]*press
	faults   []*Fault
	// limitedUntil is the end of the rate limit that a Fault announced.
	limitedUntil time.Time

	sessions map[string]*session
	live     *session
	stats    Stats
	away     bool
	barred   bool
}

// Stats count what the gateway has accepted.
type Stats struct{ Logins, Resumes, Heartbeats int }

// New starts a server, which ends with the test.
func New(t testing.TB) *Server {
	s := &Server{
		t: t, changed: make(chan struct{}), channels: map[string]*Channel{}, files: map[string][]byte{},
		nonces: map[string]*Message{}, presses: map[string]*press{}, sessions: map[string]*session{},
	}
	s.http = httptest.NewServer(s.routes())
	t.Cleanup(func() {
		s.SetAway(true)
		s.http.Close()
	})
	return s
}

// URL is the value for discord.api_url.
func (s *Server) URL() string { return s.http.URL + "/api/v9" }

// Channel returns the text channel with a name, and makes it if need be.
func (s *Server) Channel(name string) (c *Channel) {
	s.update(func() {
		for _, c = range s.channels {
			if c.name == name && c.parent == nil {
				return
			}
		}
		c = s.addChannel(s.newID(), name, nil)
	})
	return c
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

// AwaitStats waits until each count is at least that of want.
func (s *Server) AwaitStats(want Stats) {
	s.t.Helper()
	s.await(fmt.Sprintf("%+v", want), func() bool {
		return s.stats.Logins >= want.Logins && s.stats.Resumes >= want.Resumes && s.stats.Heartbeats >= want.Heartbeats
	})
}

// AwaitBot waits until the bot is connected.
func (s *Server) AwaitBot() {
	s.t.Helper()
	s.await("the bot's connection", func() bool { return s.live != nil })
}

func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// await calls happened with the lock held.
func (s *Server) await(what string, happened func() bool) {
	s.t.Helper()
	deadline := time.After(patience)
	for {
		s.mu.Lock()
		done, changed := happened(), s.changed
		s.mu.Unlock()
		if done {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			s.t.Fatalf("discordapi: waited in vain for %s\n%s", what, s.transcript())
		}
	}
}

func (s *Server) transcript() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all strings.Builder
	for _, c := range s.channels {
		fmt.Fprintf(&all, "#%s\n", c.name)
		for _, m := range c.messages {
			fmt.Fprintf(&all, "  %s: %.300q %s\n", m.Author, m.Text, m.reactions)
		}
	}
	return all.String()
}

// newID makes a snowflake: milliseconds since 2015, above 22 other bits.
func (s *Server) newID() string {
	const epoch = 1420070400000
	s.lastID = max(s.lastID+1, (time.Now().UnixMilli()-epoch)<<22)
	return strconv.FormatInt(s.lastID, 10)
}
