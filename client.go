package drover

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// Options configure a [Client]. The zero value talks to the user's own daemon.
type Options struct {
	// Home is the folder that DROVER_HOME would name.
	Home string
	// Caller is sent with every message, retry and resume that has no Caller of its own.
	Caller *Caller
	// Start is called when no daemon answers, and the request is made again once
	// it returns nil. lost says whether this client has had an answer before.
	// Without Start, the request fails with [ErrNoDaemon].
	Start func(ctx context.Context, lost bool) error
	// OnVersion hears the daemon's version with its answers, perhaps on several
	// goroutines at once.
	OnVersion func(version string)

	// Token is the secret of a [Token]. The client then has its rights and not the
	// owner's, and sends no [Caller.Env].
	Token string
	// URL, such as "https://host:7420", is a daemon on TCP. Home and Start are
	// then not used, and no [Caller.Env] is sent.
	URL string
	// RootCAs replace the system's for a URL with a private CA.
	RootCAs *x509.CertPool
	// AllowPlainHTTP lets the token go to an http URL beyond loopback.
	AllowPlainHTTP bool
	// Outage is how long the client keeps retrying a request after it loses the daemon at URL.
	Outage time.Duration
}

// A Client talks to a daemon. It is safe for concurrent use. An error from the
// daemon is a [*Problem], and an id that drover made may be shortened to a unique prefix.
type Client struct {
	caller    *Caller
	transport *transport
}

// NewClient returns a client. It does not connect yet.
func NewClient(opts Options) (*Client, error) {
	transport, err := newTransport(opts)
	if err != nil {
		return nil, err
	}
	return &Client{caller: transport.sendable(opts.Caller), transport: transport}, nil
}

// Close releases the client's idle connections.
func (c *Client) Close() { c.transport.http.CloseIdleConnections() }

// Send sends a message, and returns once its admission is on disk. If the message is not admitted, Send
// still returns no error, so check its Disposition and Reason.
func (c *Client) Send(ctx context.Context, request Request) (Message, error) {
	if request.ID == "" {
		// With an id, a request that a crash cut off is safe to make again.
		request.ID = NewMessageID()
	}
	request.Caller = c.callerOr(request.Caller)
	return admission(call[Message](ctx, c, http.MethodPost, "/v1/messages", request))
}

// Retry sends a message's content again under a new id. If a retry of it is
// already open or has completed, that one is returned.
func (c *Client) Retry(ctx context.Context, id MessageID) (Message, error) {
	return c.RetryWith(ctx, id, "")
}

// RetryWith is Retry with another agent, which takes over the whole session: its
// folder and its queue, but not its conversation. The message may still be waiting.
func (c *Client) RetryWith(ctx context.Context, id MessageID, agent string) (Message, error) {
	body := struct {
		Caller *Caller `json:"caller,omitempty"`
		Agent  string  `json:"agent,omitempty"`
	}{c.caller, agent}
	return admission(call[Message](ctx, c, http.MethodPost, messagePath(id)+"/retry", body))
}

// admission returns a message with the disposition error as a plain result, as for the other dispositions.
func admission(message Message, err error) (Message, error) {
	if problem, ok := errors.AsType[*Problem](err); ok && problem.Message != nil {
		return *problem.Message, nil
	}
	return message, err
}

// Message returns a message as it is now.
func (c *Client) Message(ctx context.Context, id MessageID) (Message, error) {
	return call[Message](ctx, c, http.MethodGet, messagePath(id), nil)
}

// Wait returns a message once it has an outcome. If the message was retried, it
// returns the latest retry. Ending ctx leaves the work running.
func (c *Client) Wait(ctx context.Context, id MessageID) (Message, error) {
	return call[Message](ctx, c, http.MethodGet, messagePath(id)+"?wait=true", nil)
}

// Cancel withdraws a message or stops its turn.
func (c *Client) Cancel(ctx context.Context, id MessageID) (Message, error) {
	return call[Message](ctx, c, http.MethodPost, messagePath(id)+"/cancel", nil)
}

// Status lists the sessions that have open work or need a person, and either
// the latest of the others or all of them.
func (c *Client) Status(ctx context.Context, all bool) (Status, error) {
	path := "/v1/status"
	if all {
		path += "?all=true"
	}
	return call[Status](ctx, c, http.MethodGet, path, nil)
}

// Session returns a session with its latest messages.
func (c *Client) Session(ctx context.Context, name string) (Session, error) {
	return call[Session](ctx, c, http.MethodGet, sessionPath(name), nil)
}

// Stop withdraws a session's queue and ends its turn and its processes.
func (c *Client) Stop(ctx context.Context, session string) (Session, error) {
	return call[Session](ctx, c, http.MethodPost, sessionPath(session)+"/stop", nil)
}

// Resume lifts a session's pause or halt, and makes its waiting work try again now.
func (c *Client) Resume(ctx context.Context, session string) (Session, error) {
	return c.ResumeWith(ctx, session, Raise{})
}

// CloseSession stops a session, which then admits nothing more. Its worktree is
// removed unless that would lose work.
func (c *Client) CloseSession(ctx context.Context, session string) (Session, error) {
	return call[Session](ctx, c, http.MethodPost, sessionPath(session)+"/close", nil)
}

// ResumeAccount lets one turn of a held account try now.
func (c *Client) ResumeAccount(ctx context.Context, account string) (Status, error) {
	return call[Status](ctx, c, http.MethodPost, "/v1/accounts/"+pathSegment(account)+"/resume", nil)
}

// SetContinue changes the settings for automatic continues, and returns them.
func (c *Client) SetContinue(ctx context.Context, change ContinueChange) (ContinueSettings, error) {
	return call[ContinueSettings](ctx, c, http.MethodPatch, "/v1/continue", change)
}

// Daemon describes the daemon that answers.
func (c *Client) Daemon(ctx context.Context) (Daemon, error) {
	return call[Daemon](ctx, c, http.MethodGet, "/v1/daemon", nil)
}

// StopDaemon begins an orderly shutdown, after running tool calls have had up to
// grace to finish. Ending ctx during that time calls the shutdown off. Open work
// stays on disk, and goes on when a daemon next starts.
func (c *Client) StopDaemon(ctx context.Context, grace time.Duration) (Daemon, error) {
	return call[Daemon](ctx, c, http.MethodPost, fmt.Sprint("/v1/daemon/stop?graceMs=", grace.Milliseconds()), nil)
}

func messagePath(id MessageID) string { return "/v1/messages/" + pathSegment(string(id)) }

func sessionPath(name string) string { return "/v1/sessions/" + pathSegment(name) }

// pathSegment also keeps an empty name, "." and ".." from changing the route.
func pathSegment(name string) string {
	if name == "" || name == "." || name == ".." {
		name += " "
	}
	return url.PathEscape(name)
}

// callerOr returns a request's own caller or else the client's, as far as that may be sent.
func (c *Client) callerOr(own *Caller) *Caller { return c.transport.sendable(cmp.Or(own, c.caller)) }
