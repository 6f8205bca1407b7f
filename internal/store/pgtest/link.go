package pgtest

import (
	"bytes"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/sys/assert"
)

// A Link is the network between one client and a server, which a test can cut.
type Link struct {
	Address string

	// Trips counts how often the client has sent something.
	Trips atomic.Int64
	// delay is how long bytes take, each way.
	delay time.Duration

	// era goes up when the connections so far are forgotten.
	era atomic.Int64
	mu  sync.Mutex
	// whole is closed while bytes may pass.
	whole chan struct{}
	// trap is set while the next commit is to lose its connection.
	trap *Trap
}

// A Trap says when, in a commit, its connection breaks.
type Trap struct{ AfterServerHasIt bool }

// Link returns a new way to the server.
func (s *Server) Link(tb testing.TB) *Link { return s.SlowLink(tb, 0) }

// SlowLink returns a new way to the server, on which bytes take some time each way.
func (s *Server) SlowLink(tb testing.TB, delay time.Duration) *Link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NoError(s.tb, err)
	l := &Link{Address: listener.Addr().String(), whole: make(chan struct{}), delay: delay}
	close(l.whole)
	tb.Cleanup(func() {
		listener.Close()
		l.Mend()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.connect(client, s.Address)
		}
	}()
	return l
}

// Cut holds all bytes back, and tells neither end.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.whole = make(chan struct{})
}

// Mend lets them pass, and those that were held back first.
func (l *Link) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-l.whole:
	default:
		close(l.whole)
	}
}

// Forget has the open connections go silent for good, as in a failover, while new ones work.
func (l *Link) Forget() { l.era.Add(1) }

// BreakNextCommit keeps the client from hearing how it went.
func (l *Link) BreakNextCommit(trap Trap) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trap = &trap
}

// pass waits until some bytes may, and returns the trap that they spring, if any.
func (l *Link) pass(data []byte) (sprung *Trap) {
	l.mu.Lock()
	whole := l.whole
	if bytes.Contains(data, []byte("\x00drover_commit\x00")) { // This binds the store's prepared COMMIT.
		sprung, l.trap = l.trap, nil
	}
	l.mu.Unlock()
	<-whole
	return sprung
}

func (l *Link) connect(client net.Conn, address string) {
	defer client.Close()
	l.pass(nil)
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	var answerLost atomic.Bool
	go l.carry(server, client, new(atomic.Int64), &answerLost)
	l.carry(client, server, &l.Trips, &answerLost)
}

// A slowWriter passes each write on after a delay, and takes more meanwhile.
type slowWriter struct {
	delay   time.Duration
	packets chan packet
}

type packet struct {
	data []byte
	due  time.Time
}

func slowly(to io.WriteCloser, delay time.Duration) io.WriteCloser {
	if delay == 0 {
		return to
	}
	w := slowWriter{delay, make(chan packet, 256)}
	go func() {
		defer to.Close()
		for p := range w.packets {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // The other direction finds out.
		}
	}()
	return w
}

func (w slowWriter) Write(data []byte) (int, error) {
	w.packets <- packet{bytes.Clone(data), time.Now().Add(w.delay)}
	return len(data), nil
}

func (w slowWriter) Close() error {
	close(w.packets)
	return nil
}

func (l *Link) carry(from net.Conn, to io.WriteCloser, reads *atomic.Int64, answerLost *atomic.Bool) {
	to = slowly(to, l.delay)
	defer to.Close()
	buffer, era := make([]byte, 32<<10), l.era.Load()
	for {
		n, readErr := from.Read(buffer)
		if l.era.Load() != era && readErr == nil {
			continue
		}
		reads.Add(1)
		trap := l.pass(buffer[:n])
		if answerLost.Swap(trap != nil) || trap != nil && !trap.AfterServerHasIt {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}
