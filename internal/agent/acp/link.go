package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover/internal/agent/jsonl"
	"github.com/drover-sh/drover/internal/sys/text"
)

var errDisconnected = errors.New("the agent closed its connection")

// A link is the SDK's connection, fed one message at a time: the next line is
// read only when the last has been dealt with. That keeps notifications,
// requests, responses and the end of the stream in order, and slows a fast
// agent down. Notifications bypass the SDK, whose queue of them can overflow.
type link struct {
	rpc    *sdk.Connection
	feed   *io.PipeWriter
	stdin  io.Writer
	client client
	log    *slog.Logger

	// inFlight is our latest request. There is never more than one.
	inFlight atomic.Pointer[call]
	// heard gets a value when the client has taken in a request.
	heard chan struct{}
}

// A client gets what the agent sends unasked, one message at a time.
type client interface {
	notified(method string, params json.RawMessage)
	// asked must leave any waiting for an answer to the responder.
	asked(method string, params json.RawMessage) responder
}

type responder func(context.Context) (any, *sdk.RequestError)

// A call is a request of ours. The SDK reports a failed write and a lost
// connection as if the agent had sent an error, so both are noted here.
type call struct {
	id       atomic.Pointer[json.RawMessage]
	written  chan error
	answered atomic.Bool
	done     chan struct{}
}

// A reply is the agent's response to a call.
type reply struct {
	result json.RawMessage
	err    *sdk.RequestError
}

// A frame decodes exactly when the SDK can decode the same line.
type frame struct {
	JSONRPC string            `json:"jsonrpc"`
	ID      *json.RawMessage  `json:"id"`
	Method  string            `json:"method"`
	Params  json.RawMessage   `json:"params"`
	Error   *sdk.RequestError `json:"error"`
}

func newLink(client client, stdin io.Writer, log *slog.Logger) *link {
	fed, feed := io.Pipe()
	l := &link{feed: feed, stdin: stdin, client: client, log: log, heard: make(chan struct{})}
	l.rpc = sdk.NewConnection(l.serve, l, fed)
	l.rpc.SetLogger(slog.New(slog.DiscardHandler))
	return l
}

// listen returns at the end of the agent's output.
func (l *link) listen(stdout io.Reader) {
	defer l.feed.Close()
	lines := jsonl.NewReader(stdout)
	for {
		line, err := lines.Next()
		if err != nil {
			return
		}
		l.dispatch(line)
	}
}

func (l *link) dispatch(line []byte) {
	var f frame
	switch err := json.Unmarshal(line, &f); {
	case err != nil || f.ID == nil && f.Method == "":
		l.log.Debug("skipped a line that is not JSON-RPC", "line", text.Line(string(line), maxDetail))
	case f.ID == nil:
		l.client.notified(f.Method, f.Params)
	case f.Method != "":
		l.forward(line, l.heard)
	default:
		if c := l.inFlight.Load(); c != nil && c.answeredBy(*f.ID) {
			l.forward(line, c.done)
		}
	}
}

func (c *call) answeredBy(id json.RawMessage) bool {
	own := c.id.Load()
	return own != nil && bytes.Equal(*own, id) && !c.answered.Swap(true)
}

func (l *link) forward(line []byte, dealtWith <-chan struct{}) {
	// The SDK reads until the feed closes, so these writes cannot fail.
	_, _ = l.feed.Write(line)
	_, _ = l.feed.Write([]byte{'\n'})
	<-dealtWith
}

func (l *link) serve(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	respond := l.client.asked(method, params)
	l.heard <- struct{}{}
	return respond(ctx)
}

// Write is for the SDK, which passes it one whole message.
func (l *link) Write(line []byte) (int, error) {
	var f frame
	if json.Unmarshal(line, &f) != nil || f.ID == nil || f.Method == "" {
		return l.stdin.Write(line)
	}
	c := l.inFlight.Load()
	c.id.Store(f.ID)
	n, err := l.stdin.Write(line)
	c.written <- err
	return n, err
}

// closed is closed after listen has returned.
func (l *link) closed() <-chan struct{} { return l.rpc.Done() }

// begin returns once the request is written; after an error the agent cannot
// have the whole of it. If a reply comes, settle has it before the next line is
// read. done is closed after that, or when no reply can come any more.
func (l *link) begin(method string, params any, settle func(reply)) (done <-chan struct{}, err error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	c := &call{written: make(chan error, 1), done: make(chan struct{})}
	l.inFlight.Store(c)
	go func() {
		defer close(c.done)
		result, err := sdk.SendRequest[json.RawMessage](l.rpc, context.Background(), method, json.RawMessage(encoded))
		if c.answered.Load() {
			failure, _ := errors.AsType[*sdk.RequestError](err)
			settle(reply{result: result, err: failure})
		}
	}()
	return c.done, <-c.written
}

// request waits for the reply, and decodes it into result unless that is nil.
func (l *link) request(method string, params, result any) error {
	var got *reply
	done, err := l.begin(method, params, func(r reply) { got = &r })
	if err != nil {
		return errors.Join(errDisconnected, err)
	}
	<-done
	switch {
	case got == nil:
		return errDisconnected
	case got.err != nil:
		return got.err
	case result == nil || len(got.result) == 0:
		return nil
	default:
		return json.Unmarshal(got.result, result)
	}
}

func (l *link) notify(method string, params any) error {
	return l.rpc.SendNotification(context.Background(), method, params)
}
