package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	problemType = "application/problem+json"
	challenge   = `Bearer realm="drover"`
)

// problem gives [drover.Problem] the methods that huma looks for.
type httpProblem drover.Problem

func (p *httpProblem) Error() string             { return p.Detail }
func (p *httpProblem) GetStatus() int            { return p.Status }
func (p *httpProblem) ContentType(string) string { return problemType }

func asProblem(err error) *httpProblem {
	p := &httpProblem{Code: drover.ProblemInternal, Detail: fmt.Sprintf("The daemon failed (%v); see its log.", err)}
	if known, ok := errors.AsType[*drover.Problem](err); ok {
		p = new(httpProblem(*known))
	} else if _, ok := errors.AsType[identity.Rejection](err); ok {
		p = &httpProblem{Code: drover.ProblemUnauthenticated, Detail: err.Error()}
	}
	p.Status = cmp.Or(statuses[p.Code], http.StatusInternalServerError)
	p.Title = http.StatusText(p.Status)
	return p
}

// headersFor has the challenge that RFC 6750 wants with a 401, and says when an outage may pass.
func headersFor(err error) http.Header {
	switch {
	case errors.Is(err, store.ErrAway):
		return http.Header{"Retry-After": {"1"}}
	case asProblem(err).Code != drover.ProblemUnauthenticated:
		return nil
	case errors.Is(err, identity.Missing):
		return http.Header{"Www-Authenticate": {challenge}}
	}
	return http.Header{"Www-Authenticate": {challenge + `, error="invalid_token"`}}
}

var statuses = map[drover.ProblemCode]int{
	drover.ProblemInvalidRequest:   http.StatusUnprocessableEntity,
	drover.ProblemInvalidConfig:    http.StatusUnprocessableEntity,
	drover.ProblemTooLarge:         http.StatusRequestEntityTooLarge,
	drover.ProblemUnauthenticated:  http.StatusUnauthorized,
	drover.ProblemForbidden:        http.StatusForbidden,
	drover.ProblemNotFound:         http.StatusNotFound,
	drover.ProblemConflict:         http.StatusConflict,
	drover.ProblemStoreUnavailable: http.StatusServiceUnavailable,
	drover.ProblemShuttingDown:     http.StatusServiceUnavailable,
}

func writeProblem(w http.ResponseWriter, err error) {
	p := asProblem(err)
	maps.Copy(w.Header(), headersFor(err))
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // A caller that has left needs no answer.
}

// newHumaProblem words a request that does not fit its schema. It leaves out the
// values that huma would quote, since a body may hold an environment.
func newHumaProblem(status int, summary string, errs ...error) huma.StatusError {
	var faults, unknown []string
	for _, err := range errs {
		if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok {
			faults = append(faults, detail.Location+": "+detail.Message)
			if detail.Message == validation.MsgUnexpectedProperty || detail.Message == "unknown query parameter" {
				unknown = append(unknown, detail.Location)
			}
		}
	}
	if len(faults) > 0 {
		summary = strings.Join(faults, ", ")
	}
	p := &httpProblem{
		Title: http.StatusText(status), Status: status, Code: drover.ProblemInvalidRequest, Unknown: strings.Join(unknown, " "),
		Detail: fmt.Sprintf("The request is not valid (%s); see /v1/openapi.json.", text.Line(summary, 500)),
	}
	if status >= http.StatusInternalServerError {
		p.Code = drover.ProblemInternal
	}
	return p
}
