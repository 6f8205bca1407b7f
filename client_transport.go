package drover

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/drover-sh/drover/internal/home"
)

const (
	// maxStarts bounds how often in a row Start may succeed with no daemon to show.
	maxStarts = 5
	// lostPause lets a daemon that is going away get out of the way.
	lostPause = 25 * time.Millisecond
)

// errLost means that the daemon went away in the middle of an exchange.
var errLost = errors.New("the connection was lost")

type transport struct {
	http     *http.Client
	start    func(ctx context.Context, lost bool) error
	answered atomic.Bool
}

func newTransport(opts Options) (*transport, error) {
	h, err := home.Find()
	if opts.Home != "" {
		h, err = home.At(opts.Home)
	}
	if err != nil {
		return nil, err
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return h.Dial(ctx) }
	return &transport{start: opts.Start, http: &http.Client{Transport: &http.Transport{DialContext: dial}}}, nil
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
	err := c.transport.persist(ctx, func() error {
		response, err := c.transport.open(ctx, method, path, payload)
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
		if err := t.start(ctx, t.answered.Load()); err != nil {
			return err
		}
	}
}

// open returns the body of a successful response.
func (t *transport) open(ctx context.Context, method, path string, payload []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://drover"+path, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := t.http.Do(request)
	if dialErr, ok := errors.AsType[*home.DialError](err); ok {
		return nil, dialErr
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", errLost, err)
	}
	if response.StatusCode == http.StatusOK {
		t.answered.Store(true)
		return response.Body, nil
	}

	defer response.Body.Close()
	problem := &Problem{}
	if json.NewDecoder(response.Body).Decode(problem) != nil || problem.Detail == "" {
		problem = &Problem{
			Title: http.StatusText(response.StatusCode), Status: response.StatusCode, Code: ProblemInternal,
			Detail: fmt.Sprintf("The daemon answered %s; if it is older than this program, use `drover daemon restart`.", response.Status),
		}
	}
	if problem.Code == ProblemShuttingDown {
		return nil, fmt.Errorf("%w: %w", errLost, problem)
	}
	return nil, problem
}
