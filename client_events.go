package drover

import (
	"bytes"
	"context"
	"encoding/json"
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
			// The daemon writes each event's data on one line.
			err = readLines(stream, func(line []byte) (bool, error) {
				if data, isData := bytes.CutPrefix(line, []byte("data: ")); isData {
					var event Event
					if err := json.Unmarshal(data, &event); err != nil {
						return false, err
					}
					query.After, wanted = event.Cursor, yield(event, nil)
				}
				return wanted, nil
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
