package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/drover-sh/drover/internal/notify/chat"
	"github.com/drover-sh/drover/internal/sys/sleep"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	requestLimit = 20 * time.Second
	// shortLimit is the longest rate limit that a request sits out by itself.
	shortLimit = 5 * time.Second
	pageSize   = 100
)

// api is Discord's REST API.
type api struct {
	token, root string
	// web has no token and reaches any address.
	web  *http.Client
	rest *discordgo.Session
}

func newAPI(set setup) *api {
	a := &api{
		token: set.token, root: strings.TrimSuffix(cmp.Or(set.APIURL, discordgo.EndpointAPI), "/") + "/",
		web: &http.Client{Transport: http.DefaultTransport.(*http.Transport).Clone()},
	}
	a.rest = a.newSession()
	return a
}

// newSession is the only maker of sessions, so none can miss the configured root.
// The bridge does its own retrying, which a shutdown can end.
func (a *api) newSession() *discordgo.Session {
	s, _ := discordgo.New("Bot " + a.token) // It never fails.
	s.Client = &http.Client{Transport: a, Timeout: requestLimit}
	s.ShouldReconnectOnError, s.ShouldRetryOnRateLimit, s.MaxRestRetries = false, false, 0
	s.StateEnabled, s.SyncEvents = false, true
	s.LogLevel = discordgo.LogError - 1 // It would log messages' text.
	return s
}

// RoundTrip sends to the configured root what discordgo addresses to its own.
func (a *api) RoundTrip(request *http.Request) (*http.Response, error) {
	path, ok := strings.CutPrefix(request.URL.String(), discordgo.EndpointAPI)
	address, err := url.Parse(a.root + path)
	if !ok || err != nil {
		return nil, errors.New("the request leads outside the API")
	}
	request = request.Clone(request.Context())
	request.URL, request.Host = address, ""
	return a.web.Transport.RoundTrip(request)
}

// A route is a request's method and address. Those with one limit share a rate limit.
type route struct{ method, url, limit string }

func get(address string) route { return route{http.MethodGet, address, address} }

func post(address string) route { return route{http.MethodPost, address, address} }

// call makes a request, and reads its answer into reply unless that is nil.
func (a *api) call(ctx context.Context, r route, body, reply any) error {
	for {
		data, err := abandonable(ctx, func() ([]byte, error) {
			return a.rest.RequestWithBucketID(r.method, r.url, body, r.method+r.limit, discordgo.WithContext(ctx))
		})
		if wait := retryAfter(err); wait > 0 && wait <= shortLimit && sleep.For(ctx, wait) == nil {
			continue
		}
		if err != nil || reply == nil {
			return explain(err)
		}
		return json.Unmarshal(data, reply)
	}
}

// history yields a place's messages after one, oldest first.
func (a *api) history(ctx context.Context, place, after chat.ID) iter.Seq2[message, error] {
	return func(yield func(message, error) bool) {
		for {
			var page []message
			r := get(discordgo.EndpointChannelMessages(place.String()))
			r.url += fmt.Sprintf("?limit=%d&after=%s", pageSize, after)
			if err := a.call(ctx, r, nil, &page); err != nil {
				yield(message{}, err)
				return
			}
			for _, m := range slices.Backward(page) {
				if after = m.ID; !yield(m, nil) {
					return
				}
			}
			if len(page) < pageSize {
				return
			}
		}
	}
}

// A refusal is an answer that the same request would get again.
type refusal struct {
	status, code int
	reason       string
}

func (r *refusal) Error() string { return r.reason }

func refused(err error) (*refusal, bool) { return errors.AsType[*refusal](err) }

func retryAfter(err error) time.Duration {
	if limited, ok := errors.AsType[*discordgo.RateLimitError](err); ok {
		return limited.RetryAfter
	}
	return 0
}

// explain shortens an error, and drops its address, which may hold an interaction's token.
func explain(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	if wait := retryAfter(err); wait > 0 {
		return &discordgo.RateLimitError{RateLimit: &discordgo.RateLimit{URL: "Discord", TooManyRequests: &discordgo.TooManyRequests{RetryAfter: wait}}}
	}
	answered, ok := errors.AsType[*discordgo.RESTError](err)
	if !ok {
		return err
	}
	r := &refusal{status: answered.Response.StatusCode, reason: answered.Response.Status}
	if m := answered.Message; m != nil && m.Message != "" {
		r.code, r.reason = m.Code, text.Line(m.Message, 100)
	}
	// A token can be mended, and nothing that is owed may be dropped until then.
	if r.status >= http.StatusInternalServerError || r.status == http.StatusUnauthorized || r.status == http.StatusRequestTimeout {
		return errors.New(r.reason)
	}
	return r
}
