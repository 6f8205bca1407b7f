package gitea

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover-sh/drover/internal/forge/wire"
)

// pageSize is the most that Gitea gives at once, unless its admin says otherwise.
const pageSize = 50

// errGap is for an answer that lacks what it must have.
var errGap = &wire.Failure{Kind: wire.Incomplete, Cause: "the answer is incomplete"}

// classify returns nil for a whole answer or a redirect.
func classify(request *http.Request, response *http.Response, body []byte) *wire.Failure {
	switch response.StatusCode / 100 {
	case 2:
		if len(body) > 0 && !json.Valid(body) && !strings.HasSuffix(request.URL.Path, "/logs") {
			return &wire.Failure{Kind: wire.Misdirected, Cause: "the answer is not the API's JSON"}
		}
		return nil
	case 3:
		return nil
	}
	var said struct{ Message string }
	_ = json.Unmarshal(body, &said) // A proxy's answer has no reason in it.
	return wire.FailureOf(response, said.Message, time.Now())
}

// api returns a client for one call, since the SDK keeps the context in its client. The transport has the token.
func (r *repository) api(ctx context.Context) *sdk.Client {
	// Without a version to check, it sends nothing and cannot fail.
	api, _ := sdk.NewClient(r.Site(), sdk.SetGiteaVersion(""), sdk.SetHTTPClient(r.web), sdk.SetContext(ctx))
	return api
}

// read retries one request. what follows "could not read".
func read[T any](ctx context.Context, r *repository, what string, get func(*sdk.Client) (T, *sdk.Response, error)) (result T, err error) {
	err = r.server.Retry(ctx, "read "+what, func() (err error) {
		result, _, err = get(r.api(ctx))
		return err
	})
	return result, err
}

// list reads pages until one brings nothing new. Nothing else tells the end of every list: some have no
// Link header, some are filtered after they are paged, and some come whole on every page.
func list[T any](ctx context.Context, r *repository, what string, id func(T) int64,
	get func(*sdk.Client, sdk.ListOptions) ([]T, *sdk.Response, error),
) (all []T, _ error) {
	seen := map[int64]bool{}
	for page := 1; ; page++ {
		items, err := read(ctx, r, what, func(api *sdk.Client) ([]T, *sdk.Response, error) {
			return get(api, sdk.ListOptions{Page: page, PageSize: pageSize})
		})
		if err != nil {
			return nil, err
		}
		had := len(all)
		for _, item := range items {
			if !seen[id(item)] {
				seen[id(item)], all = true, append(all, item)
			}
		}
		if len(all) == had {
			return all, nil
		}
	}
}

// getJSON is for what the SDK lacks or cannot decode.
func (r *repository) getJSON(ctx context.Context, address string, result any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := r.web.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(result)
}

// isHidden reports whether an error means that the token may not know, or that there is nothing to know.
func isHidden(err error) bool {
	return wire.IsKind(err, wire.Forbidden) || wire.IsKind(err, wire.Missing) || wire.IsKind(err, wire.Refused)
}
