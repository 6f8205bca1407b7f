package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	maxLogBytes      = 1 << 20
	downloadPatience = 5 * time.Minute
)

// timestamp is what GitHub Actions puts before each line.
var timestamp = regexp.MustCompile(`(?m)^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z `)

// Log implements [forge.Repository].
func (r *Repository) Log(ctx context.Context, run forge.Run) (string, error) {
	kind, number, _ := strings.Cut(run.ID, "/")
	id, err := strconv.ParseInt(number, 10, 64)
	if err != nil || kind == statusKind {
		return "", nil //nolint:nilerr // Only a check run has a log.
	}
	if kind == jobKind {
		// A log expires, and a token that may read checks need not be allowed to read it.
		if log, err := r.jobLog(ctx, id); !wire.IsKind(err, wire.Missing) && !wire.IsKind(err, wire.Forbidden) {
			return log, err
		}
	}
	return r.output(ctx, id)
}

func (r *Repository) jobLog(ctx context.Context, id int64) (log string, err error) {
	// The address lasts for a minute, so each try asks for its own.
	err = r.server.Retry(ctx, r.on("read a job's log in"), func() error {
		address, _, err := r.rest.Actions.GetWorkflowJobLogs(ctx, r.place.Owner, r.place.Name, id, 1)
		if err != nil {
			return err
		}
		if address.Scheme != "https" && address.Scheme != r.server.API.Scheme {
			return &wire.Failure{Kind: wire.Misdirected, Cause: "the log is at an address that is not https"}
		}
		log, err = downloadEnd(ctx, address)
		return err
	})
	return timestamp.ReplaceAllString(log, ""), err
}

// downloadEnd sends no token, since the address is another host's.
func downloadEnd(ctx context.Context, address *url.URL) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadPatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		// The whole error would show the address, which is a secret.
		return "", &wire.Failure{Kind: wire.Transient, Cause: failed.Err.Error()}
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", wire.FailureOf(response, "the store of logs did not give it", time.Now())
	}
	var end tail
	if _, err := io.Copy(&end, response.Body); err != nil {
		return "", &wire.Failure{Kind: wire.Transient, Cause: err.Error()}
	}
	return end.String(), nil
}

// output returns a check run's own text and its annotations.
func (r *Repository) output(ctx context.Context, id int64) (string, error) {
	doing := r.on("read a check's output in")
	check, err := get(ctx, r, doing, func() (*rest.CheckRun, *rest.Response, error) {
		return r.rest.Checks.GetCheckRun(ctx, r.place.Owner, r.place.Name, id)
	})
	if err != nil {
		return "", err
	}
	annotations, err := list(ctx, r, doing, func(page rest.ListOptions) ([]*rest.CheckRunAnnotation, *rest.Response, error) {
		return r.rest.Checks.ListCheckRunAnnotations(ctx, r.place.Owner, r.place.Name, id, &page)
	})
	end := tail(check.GetOutput().GetText())
	for _, a := range annotations {
		end = fmt.Appendf(end, "\n%s:%d: %s: %s", a.GetPath(), a.GetStartLine(), a.GetAnnotationLevel(), a.GetMessage())
	}
	return strings.TrimSpace(end.String()), err
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	if *t = append(*t, data...); len(*t) > 2*maxLogBytes {
		*t = append((*t)[:0], (*t)[len(*t)-maxLogBytes:]...)
	}
	return len(data), nil
}

func (t *tail) String() string { return text.Last(string(*t), maxLogBytes) }
