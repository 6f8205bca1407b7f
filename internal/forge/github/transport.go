package github

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// requestPatience is well above the ten seconds after which GitHub gives up on a request itself.
	requestPatience = time.Minute
	maxReplyBytes   = 256 << 20
)

// transport signs requests, and turns whatever goes wrong in either API into a [failure].
type transport struct {
	api   *url.URL
	token string
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != t.api.Scheme || request.URL.Host != t.api.Host {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, &failure{kind: misdirected, cause: "it redirects to " + request.URL.Scheme + "://" + request.URL.Host}
	}
	ctx, cancel := context.WithTimeout(request.Context(), requestPatience)
	defer cancel()
	request = request.Clone(ctx)
	request.Header.Set("Authorization", "Bearer "+t.token)
	request.Header.Set("User-Agent", "drover")

	response, err := http.DefaultTransport.RoundTrip(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, &failure{kind: misdirected, cause: err.Error()}
	} else if err != nil {
		return nil, &failure{kind: transient, cause: err.Error()}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return nil, &failure{kind: transient, cause: err.Error()}
	}
	isGraphQL := request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, "/graphql")
	if f := classify(response, body, isGraphQL, time.Now()); f != nil {
		f.tokenVariable = tokenVariables(isHosted(t.api.Host))[0]
		return nil, f
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// checkRedirect follows a renamed repository, but lets no write turn into a read that would pass for its success.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	const maxRedirects = 5
	if next.Method != earlier[0].Method || len(earlier) > maxRedirects {
		return &failure{kind: misdirected, cause: "it redirects to " + next.URL.Redacted()}
	}
	return nil
}
