package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/notify/notice"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/sys/version"
)

const (
	whyLength     = 200
	maxReplyBytes = 4 << 10
)

func newHTTPClient() *http.Client {
	return &http.Client{
		// Notifications are rare, and a connection that was kept over a sleep is dead.
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		// A redirect could lead a token or a signed body anywhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// An endpoint is a target with its secrets at hand.
type endpoint struct {
	kind    config.TargetKind
	address url.URL
	token   string
	key     []byte
}

func openEndpoint(target config.Target, getenv func(string) string) (endpoint, error) {
	e := endpoint{kind: target.Kind}
	raw, err := target.URL.Load(getenv)
	if err != nil {
		return e, fmt.Errorf("its url %w", err)
	}
	address, err := target.Address(raw)
	if err != nil {
		return e, fmt.Errorf("its url %w", err)
	}
	e.address = *address
	if e.token, err = target.Token.Load(getenv); err != nil {
		return e, fmt.Errorf("its token %w", err)
	}
	secret, err := target.Secret.Load(getenv)
	if err == nil && secret != "" {
		e.key, err = config.SigningKey(secret)
	}
	if err != nil {
		return e, fmt.Errorf("its secret %w", err)
	}
	return e, nil
}

func (s *Service) post(ctx context.Context, target config.Target, n drover.Notification) *notice.Setback {
	e, err := openEndpoint(target, proc.Spec{Env: s.Env}.Getenv)
	if err != nil {
		return &notice.Setback{Kind: notice.Away, Why: text.Line(err.Error(), whyLength)}
	}
	parcel := e.wrap(n, time.Now())
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, parcel.address.String(), bytes.NewReader(parcel.body))
	if err != nil {
		return e.unreachable(err, target.Timeout)
	}
	request.Header = parcel.header
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "drover/"+version.String())

	response, err := s.http.Do(request)
	if err != nil {
		return e.unreachable(err, target.Timeout)
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	reply, _ := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes)) // The status says enough.
	return e.declined(response, reply)
}

// unreachable words an error without the URL and the host, which net/http puts in.
func (e endpoint) unreachable(err error, timeout time.Duration) *notice.Setback {
	_, unknownHost := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	setback := &notice.Setback{Kind: notice.Away}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		setback.Why = fmt.Sprintf("it did not answer within %s", timeout)
	case unknownHost:
		setback.Why = "its host name cannot be found"
	case untrusted:
		setback.Why = "its certificate is not trusted" // As behind a hotel's login page.
	default:
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		setback.Why = "it cannot be reached (" + e.mask(err.Error()) + ")"
	}
	return setback
}

func (e endpoint) declined(response *http.Response, reply []byte) *notice.Setback {
	status := response.StatusCode
	setback := &notice.Setback{Kind: notice.Refusal, Why: strings.TrimSpace(fmt.Sprintf("it answered %d %s", status, http.StatusText(status)))}
	if status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status == http.StatusTooEarly {
		setback.Kind, setback.RetryAfter = notice.Away, retryAfter(response.Header.Get("Retry-After"), time.Now())
	}
	if status/100 == 3 {
		setback.Why += ", and drover follows no redirect; put the final URL in the config"
	} else if reason := e.mask(reasonIn(reply)); reason != "" {
		setback.Why += " (" + reason + ")"
	}
	return setback
}

// reasonIn finds Slack's one word, Discord's message or ntfy's error. It takes
// nothing from a page, which may repeat the request in any spelling.
func reasonIn(reply []byte) string {
	var body struct{ Message, Error string }
	if json.Unmarshal(reply, &body) == nil {
		return cmp.Or(body.Message, body.Error)
	}
	if word := string(bytes.TrimSpace(reply)); strings.Trim(word, "abcdefghijklmnopqrstuvwxyz_") == "" {
		return word
	}
	return ""
}

// retryAfter reads seconds, which Discord may give with a fraction, or a date.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, notice.Patience.Seconds()) * float64(time.Second))
	}
	if date, err := http.ParseTime(header); err == nil {
		return date.Sub(now)
	}
	return 0
}

// mask hides every part of the URL, since any may be the secret one, and the token.
func (e endpoint) mask(words string) string {
	const shortest = 3
	password, _ := e.address.User.Password()
	parts := strings.FieldsFunc(e.address.Path+"/"+e.address.EscapedPath()+"/"+e.address.RawQuery, func(r rune) bool {
		return strings.ContainsRune("/&=", r)
	})
	parts = append(parts, e.address.Hostname(), password, e.token)
	for _, values := range e.address.Query() {
		parts = append(parts, values...)
	}
	// One part may hold another.
	slices.SortFunc(parts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, part := range parts {
		if len(part) >= shortest {
			words = strings.ReplaceAll(words, part, "***")
		}
	}
	return text.Line(words, whyLength)
}
