package api

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/auth/tokens"
	"github.com/drover-sh/drover/internal/sys/assert"
)

type object = map[string]any

// resign returns a token with some claims changed, as a key would sign it.
func (r *rig) resign(token drover.Token, key ed25519.PrivateKey, algorithm string, changes object) string {
	encode := func(value object) string {
		data, err := json.Marshal(value)
		assert.NoError(r, err)
		return base64.RawURLEncoding.EncodeToString(data)
	}
	data, err := base64.RawURLEncoding.DecodeString(strings.Split(token.Secret, ".")[1])
	assert.NoError(r, err)
	var claims object
	assert.NoError(r, json.Unmarshal(data, &claims))
	maps.Copy(claims, changes)
	signed := encode(object{"alg": algorithm}) + "." + encode(claims)
	return signed + "." + base64.RawURLEncoding.EncodeToString(ed25519.Sign(key, []byte(signed)))
}

func TestBadTokens(t *testing.T) {
	withRig(t, func(r *rig) {
		token, revoked, now := r.token(drover.ScopeRead), r.token(drover.ScopeRead), time.Now().Unix()
		r.revoke(revoked)
		key, err := r.key.Private()
		assert.NoError(r, err)
		with := func(changes object) string { return r.resign(token, key, "EdDSA", changes) }
		unsigned := func(secret string) string { return secret[:strings.LastIndex(secret, ".")+1] }
		signature := strings.TrimPrefix(token.Secret, unsigned(token.Secret))
		last := len(token.Secret) - 1

		for _, good := range []string{token.Secret, with(nil), with(object{"exp": now - 30}), with(object{"nbf": now + 30})} {
			r.wants(200, bearer(good), "GET /v1/status", "")
		}
		for name, c := range map[string]struct {
			secret string
			want   identity.Rejection
		}{
			"no JWT":              {"hunter2", identity.Malformed},
			"spare bits set":      {token.Secret[:last] + string(token.Secret[last]+1), identity.Malformed},
			"no expiry":           {with(object{"exp": nil}), identity.Malformed},
			"no holder":           {with(object{"sub": nil}), identity.Malformed},
			"oversized":           {with(object{"padding": strings.Repeat("x", 6<<10)}), identity.Oversized},
			"algorithm none":      {unsigned(r.resign(token, key, "none", nil)), identity.Algorithm},
			"algorithm HS256":     {r.resign(token, key, "HS256", nil), identity.Algorithm},
			"another key":         {r.resign(token, ed25519.NewKeyFromSeed(make([]byte, 32)), "EdDSA", nil), identity.Signature},
			"raised by hand":      {unsigned(with(object{"grants": []object{{"scope": "admin"}}})) + signature, identity.Signature},
			"another issuer":      {with(object{"iss": "other"}), identity.Issuer},
			"another audience":    {with(object{"aud": "other"}), identity.Audience},
			"expired":             {with(object{"exp": now - 31}), identity.Expired},
			"not yet valid":       {with(object{"nbf": now + 31}), identity.Early},
			"made in the future":  {with(object{"iat": now + 31}), identity.Early},
			"revoked":             {revoked.Secret, identity.Revoked},
			"never put on record": {with(object{"jti": "other"}), identity.Revoked},
		} {
			r.Log(name)
			for _, peer := range []identity.Peer{{}, owner().peer} {
				response := r.wants(401, caller{peer, "Bearer " + c.secret}, "GET /v1/sessions/mine", "")
				assert.Equal(r, `Bearer realm="drover", error="invalid_token"`, response.Header().Get("WWW-Authenticate"))
				assert.Equal(r, drover.Problem{Title: "Unauthorized", Status: 401, Code: drover.ProblemUnauthenticated, Detail: c.want.Error()},
					decode[drover.Problem](r, response))
			}
			event := r.lastRefusal()
			assert.Equal(r, drover.Event{
				Cursor: event.Cursor, Time: event.Time, Type: drover.EventRefused, Session: "mine", Actor: "unknown", Rule: string(c.want),
				StopReasonID: new(drover.StopIdentityRejected), StopReason: "Identity Rejected",
				Refusal: &drover.Refusal{Status: 401, Operation: "get-session", Peer: "192.0.2.1"},
			}, event)
			r.mentions(false, r.log.String(), c.secret)
		}
		r.wants(401, caller{owner().peer, "Basic " + token.Secret}, "GET /v1/status", "")
		r.wants(401, caller{identity.Peer{Kind: identity.PeerUntraceable}, "Bearer " + token.Secret}, "GET /v1/status", "")
		r.mentions(false, r.wants(200, owner(), "GET /v1/tokens", "").Body.String(), signature)
	})
}

func TestBadRequestsForAToken(t *testing.T) {
	withRig(t, func(r *rig) {
		const read = `"grants":[{"scope":"read"}]`
		for body, want := range map[string]string{
			`{"holder":"",` + read + `}`:                                                                            "holder",
			`{"holder":"a\u001b[2Jb",` + read + `}`:                                                                 "holder",
			`{"holder":"a","ttlSeconds":-1,` + read + `}`:                                                           "out of range",
			`{"holder":"a","ttlSeconds":9000000000000,` + read + `}`:                                                "out of range",
			`{"holder":"a","grants":[]}`:                                                                            "give it a scope",
			`{"holder":"a","grants":[{"scope":"root"}]}`:                                                            "read, send, approve, admin",
			`{"holder":"a","grants":[{"scope":"read","sessions":[""]}]}`:                                            "session name",
			`{"holder":"a","grants":[{"scope":"read","sessions":["*"]}]}`:                                           "session name",
			`{"holder":"a","grants":[{"scope":"read","sessions":[` + strings.Repeat(`"abcdefgh",`, 600) + `"a"]}]}`: "fewer sessions",
		} {
			r.mentions(true, r.wants(422, owner(), "POST /v1/tokens", body).Body.String(), want)
		}
		assert.Equal(r, "[]\n", r.wants(200, owner(), "GET /v1/tokens", "").Body.String())
	})
}

func TestRefusalsAreOnRecordWithinALimit(t *testing.T) {
	withRig(t, func(r *rig) {
		for range tokens.RefusalBurst + 25 {
			r.wants(401, caller{}, "GET /v1/status", "")
		}
		assert.Equal(r, tokens.RefusalBurst, len(r.refusals()))

		// The flood hides no other kind.
		last := func() string {
			event := r.lastRefusal()
			return fmt.Sprint(event.Actor, " ", event.Rule, " ", event.Session, " ", event.Refusal.Operation, " ", event.Refusal.Skipped)
		}
		r.wants(403, bearer(r.token(drover.ScopeRead).Secret), "POST /v1/messages", r.sendBody("", "mine"))
		assert.Equal(r, "token:ci scope mine send 0", last())
		r.wants(403, bearer(r.token(drover.ScopeSend, "mine").Secret), "POST /v1/messages/m-theirs/cancel", "")
		assert.Equal(r, "token:ci session theirs cancel 0", last())
		r.wants(403, agentOf("mine"), "POST /v1/sessions/theirs/resume", "")
		assert.Equal(r, "agent:mine agent mine resume 0", last())

		time.Sleep(tokens.RefusalEvery)
		r.wants(401, caller{}, "GET /v1/status", "")
		assert.Equal(r, "unknown token_missing  get-status 25", last())
	})
}

// begin serves a request in the background, until it blocks.
func (r *rig) begin(who caller, route string, body io.Reader) <-chan *httptest.ResponseRecorder {
	request, ended := r.request(who, route, "chunked"), make(chan *httptest.ResponseRecorder, 1)
	request.Body = io.NopCloser(body)
	go func() { ended <- r.serve(request) }()
	synctest.Wait()
	return ended
}

func TestOpenRequestsEndWithTheirToken(t *testing.T) {
	for name, end := range map[string]func(*rig, drover.Token){
		"revoked": (*rig).revoke,
		"expired": func(*rig, drover.Token) { time.Sleep(2 * time.Second) },
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				token := r.token(drover.ScopeAdmin)
				time.Sleep(time.Hour + identity.Leeway - time.Second)
				slowBody, feed := io.Pipe()
				stream := r.begin(bearer(token.Secret), "GET /v1/events", strings.NewReader(""))
				wait := r.begin(bearer(token.Secret), "GET /v1/messages/m-mine?wait=true", strings.NewReader(""))
				slow := r.begin(bearer(token.Secret), "POST /v1/tokens", slowBody)
				others := r.begin(bearer(r.token(drover.ScopeRead).Secret), "GET /v1/events", strings.NewReader(""))
				assert.Equal(r, 0, len(stream)+len(wait)+len(slow))

				end(r, token)
				synctest.Wait()
				assert.Equal(r, []int{1, 1, 0}, []int{len(stream), len(wait), len(others)})
				response := <-wait
				assert.Equal(r, 401, response.Code)
				r.mentions(true, response.Body.String(), name)
				r.mentions(true, response.Header().Get("WWW-Authenticate"), "invalid_token")

				_, err := io.WriteString(feed, `{"holder":"a","grants":[{"scope":"admin"}]}`)
				assert.NoError(r, err)
				assert.NoError(r, feed.Close())
				assert.Equal(r, 401, (<-slow).Code)
			})
		})
	}
}

func TestASenderWaitsOnItsOwnSend(t *testing.T) {
	withRig(t, func(r *rig) {
		sender := bearer(r.token(drover.ScopeSend, "mine").Secret)
		first := r.begin(sender, "POST /v1/messages?wait=true", strings.NewReader(r.sendBody("first", "mine")))
		second := r.begin(sender, "POST /v1/messages?wait=true", strings.NewReader(r.sendBody("second", "mine")))
		r.wants(200, owner(), "POST /v1/messages/first/cancel", "")
		assert.Equal(r, false, decode[drover.Message](r, <-first).Open())

		time.Sleep(time.Hour + identity.Leeway)
		r.mentions(true, decode[drover.Problem](r, <-second).Detail, "Message second was admitted")
	})
}

func TestAStrangersBodyIsNotRead(t *testing.T) {
	withRig(t, func(r *rig) {
		body := strings.NewReader(r.sendBody("", "mine"))
		assert.Equal(r, 401, (<-r.begin(caller{}, "POST /v1/messages", body)).Code)
		assert.Equal(r, body.Size(), int64(body.Len()))
	})
}
