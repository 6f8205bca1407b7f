package notify

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
)

func endpointOf(t *testing.T, kind config.TargetKind, address, token string) endpoint {
	t.Helper()
	e, err := openEndpoint(config.Target{Kind: kind, URL: config.TargetSecret{Value: address}, Token: config.TargetSecret{Value: token}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// The values are the example that Standard Webhooks' own libraries are tested with.
func TestTheSignatureIsThatOfStandardWebhooks(t *testing.T) {
	key, err := config.SigningKey("whsec_" + "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
	got := sign(key, "msg_p5jXN8AQM9LWM0D4loKWxJek", time.Unix(1614265330, 0), []byte(`{"test": 2432232314}`))
	if got != "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=" || err != nil {
		t.Errorf("got %s and %v", got, err)
	}
}

func TestTextStaysTextInEachService(t *testing.T) {
	n := drover.Notification{Type: drover.NotifyFailed, Title: "a_é failed", Text: "<!channel> & @everyone ```\r\nX-Delay: 1h", Next: "drover retry m"}
	for kind, want := range map[config.TargetKind]string{
		config.TargetSlack: `https://h.test/in/here/?thread_id=1 map[] {"text":"a_é failed\n&lt;!channel&gt; &amp; @everyone ` + "```" +
			`\r\nX-Delay: 1h\nNext: drover retry m","mrkdwn":false,"unfurl_links":false,"unfurl_media":false}`,
		config.TargetDiscord: `https://h.test/in/here/?thread_id=1&wait=true map[] {"content":"**a\\_é failed**\n` + "```" + `\n<!channel> & @everyone ` +
			"`\u200b`\u200b`" + `\r\nX-Delay: 1h\nNext: drover retry m\n` + "```" + `","allowed_mentions":{"parse":[]},"flags":4}`,
		config.TargetNtfy: `https://h.test/in/?thread_id=1 map[Authorization:[Bearer tk]] {"topic":"here","title":"a_é failed",` +
			`"message":"<!channel> & @everyone ` + "```" + `\r\nX-Delay: 1h\nNext: drover retry m","priority":4}`,
	} {
		p := endpointOf(t, kind, "https://h.test/in/here/?thread_id=1", "tk").wrap(n, time.Time{})
		if diff := cmp.Diff(want+"\n", fmt.Sprintf("%s %v %s", &p.address, p.header, p.body)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", kind, diff)
		}
	}
}

func TestALongTextGivesWayToTheNextCommand(t *testing.T) {
	for _, filler := range []string{"😀", "`", "a"} {
		n := drover.Notification{Title: strings.Repeat("_", 120), Text: strings.Repeat(filler, 5000), Next: "drover show m"}
		var body struct{ Content, Message string }
		if err := errors.Join(json.Unmarshal(discordBody(n), &body), json.Unmarshal(ntfyBody(n, "t"), &body)); err != nil {
			t.Fatal(err)
		}
		if len(body.Content) > 2000 || strings.Count(body.Content, "```") != 2 || !strings.HasSuffix(body.Content, "Next: drover show m\n```") {
			t.Errorf("Discord gets %d bytes: %s", len(body.Content), body.Content)
		}
		if len(body.Message) > 4096 || strings.ContainsRune(body.Message, utf8.RuneError) || !strings.HasSuffix(body.Message, "Next: drover show m") {
			t.Errorf("ntfy gets %d bytes: %s", len(body.Message), body.Message)
		}
	}
}

func TestARefusalIsExplainedWithoutASecret(t *testing.T) {
	e := endpointOf(t, config.TargetNtfy, "https://me:hush1@hush2.test/hush%203/hush4?auth=hush%2B5", "hush6")
	for reply, want := range map[string]string{
		"no_service": "it answered 404 Not Found (no_service)",
		`{"message": "Unknown Webhook", "code": 10015}`:           "it answered 404 Not Found (Unknown Webhook)",
		`{"error": "hush1 hush2.test hush 3 hush4 hush+5 hush6"}`: "it answered 404 Not Found (*** *** *** *** *** ***)",
		"<pre>Cannot POST /hush&#52;</pre>":                       "it answered 404 Not Found",
	} {
		if got := e.declined(&http.Response{StatusCode: http.StatusNotFound}, []byte(reply)).Why; got != want {
			t.Errorf("%s: got %q", reply, got)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2027, 1, 5, 21, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "1.5": 1500 * time.Millisecond, "Tue, 05 Jan 2027 22:00:00 GMT": time.Hour,
		"1e99": 24 * time.Hour, "NaN": 0, "-1": 0, "soon": 0, "": 0,
	} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("%q: got %s", header, got)
		}
	}
}
