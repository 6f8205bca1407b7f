package drover

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/sleep"
	"github.com/drover-sh/drover/internal/sys/version"
)

const (
	// maxStarts limits how often in a row Start may succeed while still no daemon answers.
	maxStarts = 5
	// lostPause gives a daemon that is shutting down time to exit.
	lostPause = 25 * time.Millisecond
)

// errLost means that the daemon went away in the middle of an exchange.
var errLost = errors.New("the connection was lost")

type transport struct {
	http  *http.Client
	base  string
	token string
	// answers counts the successful responses.
	answers   atomic.Int64
	onVersion func(string)

	// start is for the socket, and outage for a remote daemon.
	start  func(ctx context.Context, lost bool) error
	remote bool
	outage time.Duration
}

func newTransport(opts Options) (*transport, error) {
	token := strings.TrimSpace(opts.Token)
	if strings.ContainsFunc(token, unicode.IsControl) {
		return nil, errors.New("the token is not one line; use just what `drover token create` prints on stdout")
	}
	build := newSocketTransport
	if opts.URL != "" {
		build = newRemoteTransport
	}
	t, err := build(opts)
	if err != nil {
		return nil, err
	}
	t.token, t.onVersion = token, opts.OnVersion
	// A redirect could lead the token anywhere.
	t.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return t, nil
}

func newSocketTransport(opts Options) (*transport, error) {
	h, err := home.Find()
	if opts.Home != "" {
		h, err = home.At(opts.Home)
	}
	if err != nil {
		return nil, err
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return h.Dial(ctx) }
	return &transport{base: "http://drover", start: opts.Start, http: &http.Client{Transport: &http.Transport{DialContext: dial}}}, nil
}

// sendable returns what may be sent of a caller. An environment holds secrets, so it goes only over the
// owner's own socket, without a token.
func (t *transport) sendable(caller *Caller) *Caller {
	if caller == nil || !t.remote && t.token == "" {
		return caller
	}
	return &Caller{Dir: caller.Dir}
}

func call[T any](ctx context.Context, c *Client, method, path string, body any) (T, error) {
	var result T
	var payload []byte
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return result, err
		}
	}
	// Two kinds of request wait out a fleet's database outage: a wait, and a repeat that has yet to learn
	// whether the first try took effect.
	patient := strings.HasSuffix(path, "?wait=true")
	err := c.transport.persist(ctx, func() (err error) {
		defer func() { patient = patient || errors.Is(err, errLost) }()
		response, err := c.transport.open(ctx, method, path, payload, patient)
		if err != nil {
			return err
		}
		defer response.Close()
		data, err := io.ReadAll(response)
		if err != nil {
			return fmt.Errorf("%w: %w", errLost, err)
		}
		return json.Unmarshal(data, &result)
	})
	return result, err
}

// persist repeats an exchange for as long as the daemon is lost and can be
// brought back. Every route is safe to repeat.
func (t *transport) persist(ctx context.Context, exchange func() error) error {
	if t.remote {
		return t.rideOut(ctx, exchange)
	}
	for starts := 0; ; {
		err := exchange()
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, home.ErrNobodyListens):
			starts++
		case errors.Is(err, errLost):
			starts = 0
			time.Sleep(lostPause)
		default:
			return err
		}
		if t.start == nil || starts > maxStarts {
			return fmt.Errorf("%w; start it with `drover daemon start`", ErrNoDaemon)
		}
		if err := t.start(ctx, t.answers.Load() > 0); err != nil {
			return err
		}
	}
}

// open returns the body of a successful response. If it is patient, it waits for a
// fleet's database that is away.
func (t *transport) open(ctx context.Context, method, path string, payload []byte, patient bool) (io.ReadCloser, error) {
	for {
		response, err := t.exchange(ctx, method, path, payload)
		if err != nil {
			return nil, err
		} else if response.StatusCode == http.StatusOK {
			t.answers.Add(1)
			return response.Body, nil
		}
		err = t.failure(response)
		response.Body.Close()
		if problem, ok := errors.AsType[*Problem](err); !patient || !ok || problem.Code != ProblemStoreUnavailable || response.Header.Get("Retry-After") == "" {
			return nil, err
		}
		if err := sleep.For(ctx, outagePause); err != nil {
			return nil, err
		}
	}
}

func (t *transport) exchange(ctx context.Context, method, path string, payload []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, t.base+path, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if t.token != "" {
		request.Header.Set("Authorization", "Bearer "+t.token)
	}
	response, err := t.http.Do(request)
	if dialErr, ok := errors.AsType[*home.DialError](err); ok {
		return nil, dialErr
	} else if connectErr, ok := errors.AsType[*connectError](err); ok {
		return nil, connectErr
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", errLost, err)
	}
	if told := response.Header.Get(version.Header); told != "" && t.onVersion != nil {
		t.onVersion(told)
	}
	return response, nil
}

func (t *transport) failure(response *http.Response) error {
	problem := &Problem{}
	err := json.NewDecoder(response.Body).Decode(problem)
	lost := problem.Code == ProblemShuttingDown
	if err != nil || problem.Detail == "" {
		advice := "if it is older than this program, use `drover daemon restart`"
		if t.remote {
			advice = "check the URL, and whether it should start with https"
			// This is how a proxy says that the daemon is away.
			lost = response.StatusCode >= http.StatusBadGateway && response.StatusCode <= http.StatusGatewayTimeout
		}
		problem = &Problem{
			Title: http.StatusText(response.StatusCode), Status: response.StatusCode, Code: ProblemInternal,
			Detail: fmt.Sprintf("The daemon answered %s; %s.", response.Status, advice),
		}
	}
	if lost {
		return fmt.Errorf("%w: %w", errLost, problem)
	}
	return problem
}

// readLines gives a stream's lines to yield, without their newlines, for as long as that wants more.
func readLines(stream io.Reader, yield func(line []byte) (more bool, err error)) error {
	for lines := bufio.NewReader(stream); ; {
		line, err := lines.ReadBytes('\n')
		if err == io.EOF && len(line) == 0 {
			return nil
		} else if err != nil {
			return fmt.Errorf("%w: %w", errLost, err)
		}
		if more, err := yield(line[:len(line)-1]); !more || err != nil {
			return err
		}
	}
}
