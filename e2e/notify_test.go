package e2e_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc/proctest"
)

// A doormat is a web server that keeps what it is sent. Under /hush-gone it
// refuses that, and under /hush-hang it never answers.
type doormat struct {
	*httptest.Server
	user *user
	mail chan post
}

type post struct {
	header http.Header
	body   []byte
}

func (u *user) doormat() doormat {
	d := doormat{user: u, mail: make(chan post, 100)}
	d.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/hush-gone":
			http.Error(w, `{"error": "no /hush-gone here"}`, http.StatusNotFound)
		case "/hush-hang":
			<-r.Context().Done()
		default:
			d.mail <- post{r.Header, body}
		}
	}))
	u.Cleanup(func() {
		u.exits(0, "daemon", "stop")
		d.Close()
	})
	return d
}

// next returns the next webhook, once it has checked the signature.
func (d doormat) next(key []byte) (n drover.Notification) {
	d.user.Helper()
	select {
	case p := <-d.mail:
		assert.NoError(d.user, json.Unmarshal(p.body, &n))
		mac := hmac.New(sha256.New, key)
		mac.Write(slices.Concat([]byte(string(n.ID)+"."+p.header.Get("webhook-timestamp")+"."), p.body))
		assert.Equal(d.user, string(n.ID), p.header.Get("webhook-id"))
		assert.Equal(d.user, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)), p.header.Get("webhook-signature"))
	case <-time.After(patience):
		d.user.Fatal("no webhook came")
	}
	return n
}

func TestASignedWebhookOutlivesAKillAndOtherTargetsTroubles(t *testing.T) {
	u := newUser(t)
	mat, key := u.doormat(), []byte("hush, this key has enough bytes")
	dead := httptest.NewServer(nil)
	dead.Close()
	u.write("secret", "whsec_"+base64.StdEncoding.EncodeToString(key)+"\n")
	u.env = append(u.env, "HOOK_URL="+mat.URL+"/hush-hook")
	u.useScripted(fmt.Sprintf(`default_agent = "scripted"
		notify.hook = { kind = "webhook", url_env = "HOOK_URL", secret_file = %q }
		notify.gone = { kind = "slack", url = "%s/hush-gone" }
		notify.hang = { kind = "discord", url = "%[2]s/hush-hang", timeout = "10m" }
		notify.dead = { kind = "ntfy", url = "%s/hush-dead", token = "hush-token" }`, u.path("secret"), mat.URL, dead.URL))

	// This daemon dies between the outcome's commit and whatever follows it.
	self, err := os.Executable()
	assert.NoError(u, err)
	doomed := u.command()
	doomed.Path, doomed.Env = self, append(doomed.Env, proctest.Variable(), crashVariable+"=after outcome")
	doomed.begin()
	u.eventually(patience, "the daemon runs", func() bool { return u.daemon().Running })
	u.exits(0, "send", "--id", "m1", "-s", "s", "!await go\n!answer echo \"it has [$HOOK_URL]\"")
	u.write("go", "")
	doomed.ends(-1)
	assert.Equal(u, 0, len(mat.mail))

	u.exits(1, "run", "--id", "m2", "-s", "s", "!fail 400 unknown model")
	finished, failed := mat.next(key), mat.next(key)
	assert.Equal(u, []any{drover.NotifyFinished, drover.MessageID("m1"), "it has []"}, []any{finished.Type, finished.Message.ID, strings.TrimSpace(finished.Message.Text)})
	assert.Equal(u, []any{drover.NotifyFailed, "drover retry m2"}, []any{failed.Type, failed.Next})

	var shown string
	u.eventually(patience, "each target has had its try", func() bool {
		shown = u.exits(0, "notify", "list").stdout.String()
		return strings.Count(shown, "404 Not Found (no /*** here)") == 2 && strings.Contains(shown, "(connection refused) · next try") && strings.Count(shown, " sent ") == 2
	})
	status := u.exits(0, "status").stdout.String()
	assert.Contains(u, status, "Notifications to dead are held up", "The last notification to gone failed")
	shown += status + u.exits(1, "notify", "test", "gone", "--json").stdout.String() + u.exits(2, "notify", "test", mat.URL+"/hush").stderr.String()
	u.exits(0, "notify", "test", "hook")
	assert.Equal(u, drover.NotifyTest, mat.next(key).Type)

	u.exits(0, "daemon", "stop")
	assert.Equal(u, 0, len(mat.mail))
	assert.Equal(u, false, strings.Contains(shown+u.daemonLog()+u.read(filepath.Join(u.home, "drover.db")), "hush"))
}

func TestANotifyCommandGetsJSONAndMayOnlyReadItsSession(t *testing.T) {
	u := newUser(t)
	u.program = plainBinary()
	u.write("tell.sh", fmt.Sprintf(`cd %s; drover=%s
		cat >> told
		$drover show m --json > shown
		$drover approve "$(sed -n 's/.*"drover approve \([a-z0-9]*\)".*/\1/p' told)" 2> refused
		touch done`, u.box.Work, plainBinary()))
	u.useScripted(fmt.Sprintf(`default_agent = "scripted"
		default_policy = "careful"
		policies.careful.rules = [{ action = "ask", command = "touch" }]
		notify.script = { kind = "command", command = ["sh", %q], on = ["approval"] }
		notify.slow = { kind = "command", command = ["sleep", "600"], on = ["halted"], timeout = "50ms" }
		notify.broken = { kind = "command", command = ["sh", "-c", "echo cannot post to https://h.test/hush >&2; exit 3"], on = ["halted"] }`, u.path("tell.sh")))

	const call = `touch 'é $(touch injected)'`
	u.exits(0, "send", "--id", "m", "-s", "s", "!run "+call)
	u.awaitFile("done")
	var n drover.Notification
	assert.NoError(u, json.Unmarshal([]byte(u.read("told")), &n))
	assert.Equal(u, []any{drover.NotifyApproval, "s needs approval", call, false}, []any{n.Type, n.Title, n.Approval.Detail, u.exists("injected")})
	assert.Contains(u, u.read("shown"), `"id":"m"`)
	assert.Contains(u, u.read("refused"), "agent")
	u.exits(0, strings.Fields(n.Next)[1:]...)
	u.exits(0, "wait", "m")

	assert.Contains(u, u.exits(1, "notify", "test").stdout.String(), "script  sent", "did not end within 50ms", "exit status 3: cannot post to [URL]")
}

func TestAReviewNotifiesOfItsVerdictAlone(t *testing.T) {
	a := newAuthor(t, cast{})
	a.useCast("notify.me = { kind = 'command', command = ['true'] }\n[review]\nangles = ['correctness']\n")
	review := decode[drover.Review](a.exits(1, "review", "--json"))
	deliveries := decode[[]drover.Delivery](a.exits(0, "notify", "list", "--json"))
	assert.Equal(a, 1, len(deliveries))
	n := deliveries[0].Notification
	assert.Equal(a, []any{drover.NotifyReview, review.ID, drover.VerdictFindingsPresent}, []any{n.Type, n.Review, n.Verdict})
	assert.Contains(a, n.Text, "branch feature", "1 finding in 1 round")
}
