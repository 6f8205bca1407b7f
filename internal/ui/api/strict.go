package api

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"
)

// beStrict makes every route refuse what it does not know. A newer client may
// mean something by it, and must not be half obeyed. A body's schema sees to
// that already, which leaves the query, and a body where none is expected.
func (s *server) beStrict(ctx huma.Context, next func(huma.Context)) {
	if ctx.Operation().RequestBody != nil || ctx.BodyReader() == nil {
		next(ctx)
		return
	}
	if faults := strayFields(ctx.BodyReader()); len(faults) > 0 {
		_ = huma.WriteErr(s.huma, ctx, http.StatusUnprocessableEntity, "", faults...) // A caller that has left needs no answer.
		return
	}
	next(ctx)
}

func strayFields(body io.Reader) (faults []error) {
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(body).Decode(&fields); err != nil && !errors.Is(err, io.EOF) {
		return []error{&huma.ErrorDetail{Location: "body", Message: "this route takes none"}}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		faults = append(faults, &huma.ErrorDetail{Location: "body." + name, Message: "unexpected property"})
	}
	return faults
}
