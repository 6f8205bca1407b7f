package drover

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
)

// Events yields events in commit order. If the daemon is lost and
// [Options.Start] brings it back, they go on without a gap or a repeat. An
// error is the last value.
func (c *Client) Events(ctx context.Context, query EventQuery) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		query, wanted := query, true
		err := c.transport.persist(ctx, func() error {
			stream, err := c.transport.open(ctx, http.MethodGet, eventsPath(query), nil, query.Follow)
			if err != nil {
				return err
			}
			defer stream.Close()
			err = readEvents(stream, func(event Event) bool {
				query.After = event.Cursor
				wanted = yield(event, nil)
				return wanted
			})
			if err == nil && wanted && query.Follow {
				return errLost
			}
			return err
		})
		if err != nil && wanted {
			yield(Event{}, err)
		}
	}
}

func eventsPath(query EventQuery) string {
	return "/v1/events?" + url.Values{
		"session": {query.Session}, "message": {string(query.Message)},
		"after": {string(query.After)}, "follow": {strconv.FormatBool(query.Follow)},
	}.Encode()
}

// readEvents relies on the daemon's writing each event's data on one line.
func readEvents(stream io.Reader, yield func(Event) bool) error {
	lines := bufio.NewReader(stream)
	for {
		line, err := lines.ReadBytes('\n')
		if err == io.EOF && len(line) == 0 {
			return nil
		} else if err != nil {
			return fmt.Errorf("%w: %w", errLost, err)
		}
		data, isData := bytes.CutPrefix(line, []byte("data: "))
		if !isData {
			continue
		}
		var event Event
		if err := json.Unmarshal(data, &event); err != nil {
			return err
		}
		if !yield(event) {
			return nil
		}
	}
}
