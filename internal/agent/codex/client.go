package codex

import (
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/drover-sh/drover/internal/agent/relay"
)

// A client makes the requests of the handshake, one at a time.
type client struct {
	translator *translator
	next       func() (*frame, bool)
	log        *slog.Logger
}

// await returns a request's result. Its error is a [*relay.GoneError] or an
// [*rpcError].
func await[Result any](c client, method string, params any) (result Result, _ error) {
	number := c.translator.request(method, params, nil)
	for {
		f, ok := c.next()
		switch {
		case !ok:
			return result, &relay.GoneError{}
		case f.answers() != number:
			c.translator.Read(f)
		case f.Error != nil:
			return result, f.Error
		default:
			if err := json.Unmarshal(f.Result, &result); err != nil {
				return result, &rpcError{Message: fmt.Sprintf("cannot read Codex's answer to %s: %v", method, err)}
			}
			return result, nil
		}
	}
}
