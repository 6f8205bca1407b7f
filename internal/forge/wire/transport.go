package wire

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"time"
)

const (
	// requestPatience is well above the ten seconds after which GitHub gives up on a request itself.
	requestPatience = time.Minute
	maxReplyBytes   = 256 << 20
)

// transport signs requests, and turns whatever goes wrong into a [Failure].
type transport struct {
	server *Server
	cache  *cache
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if api := t.server.API; request.URL.Scheme != api.Scheme || request.URL.Host != api.Host {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, &Failure{Kind: Misdirected, Cause: "it redirects to " + request.URL.Scheme + "://" + request.URL.Host}
	}
	ctx, cancel := context.WithTimeout(request.Context(), requestPatience)
	defer cancel()
	request = request.Clone(ctx)
	request.Header.Set("Authorization", "Bearer "+t.server.Token)
	request.Header.Set("User-Agent", "drover")
	last, isCached := t.cache.get(request)
	if isCached {
		request.Header.Set("If-None-Match", last.header.Get("ETag"))
	}

	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, networkFailure(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return nil, networkFailure(err)
	}
	if isCached && response.StatusCode == http.StatusNotModified {
		response.StatusCode, response.Status, response.Header, body = http.StatusOK, "200 OK", last.header.Clone(), last.body
	} else if f := t.server.Classify(request, response, body); f != nil {
		return nil, f
	} else {
		t.cache.put(request, response, body)
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, nil
}

func networkFailure(err error) *Failure {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return &Failure{Kind: Misdirected, Cause: err.Error()}
	}
	return &Failure{Kind: Transient, Cause: err.Error()}
}

// checkRedirect follows a renamed repository, but lets no write turn into a read that would pass for its success.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	const maxRedirects = 5
	if next.Method != earlier[0].Method || len(earlier) > maxRedirects {
		return &Failure{Kind: Misdirected, Cause: "it redirects to " + next.URL.Redacted()}
	}
	return nil
}
