package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/browser"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/assert"
)

const carefulPolicy = "default_agent = 'scripted'\ndefault_policy = 'careful'\npolicies.careful.rules = [{ action = 'ask', command = 'touch' }, { action = 'ask', kind = 'edit' }]\n"

// newBrowsingUser has the scripted agent, which must ask before it uses touch or edits a file.
func newBrowsingUser(t *testing.T) (*user, *browser.Browser, string) {
	u := newUser(t)
	u.useScripted(quickContinues + carefulPolicy)
	b, site := u.browse()
	return u, b, site
}

// browse signs a new browser in.
func (u *user) browse() (b *browser.Browser, site string) {
	b = browser.Start(u.T, u.env)
	link := decode[drover.PageLink](u.exits(0, "ui", "--json"))
	b.Open(link.URL)
	site, _, _ = strings.Cut(link.URL, "/login")
	return b, site
}

// A browsingUser has the page open, and a repository.
type browsingUser struct {
	*author
	*browser.Browser
	site string
}

// atBothWidths runs a test on a desktop and on a phone, in turn. prepare sets the machine up before its daemon starts.
func atBothWidths(t *testing.T, prepare func(*author), test func(*browsingUser)) {
	t.Parallel()
	for _, width := range sandbox.InTurn[int64](t.Name(), 1220, 390) {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			v := &browsingUser{author: authorOf(newUser(t))}
			v.economize()
			prepare(v.author)
			v.Browser, v.site = v.browse()
			v.Resize(width, 800, "light")
			test(v)
		})
	}
}

func (v *browsingUser) visit(path string) { v.Open(v.site + path) }

// hears waits for the sentence that confirms or refuses an action.
func (v *browsingUser) hears(sentence string) {
	v.Helper()
	v.Await("#toast", sentence)
}

// offered lists the buttons in an element, also those that are folded away.
func (v *browsingUser) offered(within string) string {
	return strings.Join(v.Texts(within+" form button"), ", ")
}

// choose presses a button that is folded away.
func (v *browsingUser) choose(within, label string) {
	v.Helper()
	v.Await(within+" .minor", label)
	if len(v.Texts(within+" .minor[open]")) == 0 {
		v.Press(within, "More")
	}
	v.Press(within+" .minor", label)
}

func (v *browsingUser) valueOf(selector string) string {
	return browser.Eval[string](v.Browser, fmt.Sprintf("document.querySelector(%q).value", selector))
}

func TestThePageSendsStreamsApprovesAndFollowsARestart(t *testing.T) {
	u, b, site := newBrowsingUser(t)
	b.Open(site + "/overview")
	b.Await("main", "No work in the last 24h")
	u.exits(0, "run", "-s", "s", "hello")
	b.Await("#finished", "echo: hello")
	b.Open(site + "/sessions/s")

	b.Type("#send textarea", "count\r!say one\r!await go\r!say two\r!run touch made\r!say three\r!hang\r!say four\r!await again\r!say five")
	b.Press("#send", "Send")
	b.Await(".said", "one")
	b.Await(".prompt:has(.badge.active)", "delivered")
	assert.Equal(u, []string{"echo: hello", "one"}, b.Texts(".said"))
	b.Type("#send textarea", "a draft")
	u.write("go", "")
	b.Await(".asked", "touch made")
	assert.Equal(u, false, u.exists("made"))
	b.Press("#needs", "Approve")
	b.Await(".said", "three")
	assert.Equal(u, true, u.exists("made"))
	b.Press("#transcript", "touch made")

	// The page is cut off in the middle of an answer, and more is said while it is away.
	u.killDaemon()
	b.Until(`!document.getElementById("offline").hidden`)
	u.exits(0, "status")
	b.Await(".said", "four")
	u.exits(0, "daemon", "restart")
	u.sees("s", `"origin":"continue"`)
	u.write("again", "")
	b.Await("#now", "completed")
	b.Await(".said", "five")
	assert.Equal(u, []string{"echo: hello", "one\ntwo", "three", "four", "five"}, b.Texts(".said"))
	assert.Equal(u, []any{"a draft", true, true}, browser.Eval[[]any](b,
		`[document.querySelector("textarea").value, document.querySelector(".call details").open, document.getElementById("offline").hidden]`))
	followed := b.Texts("#transcript > li")
	b.Open(site + "/sessions/s")
	assert.Equal(u, b.Texts("#transcript > li"), followed)
	assert.Equal(u, []string{"hello", "count", "continue", "continue"}, u.received())
	assert.Contains(u, u.exits(0, "audit", "export", "s").stdout.String(), "token:page")

	u.exits(0, "ui", "--close")
	u.exits(0, "ui")
	b.Open(strings.Replace(decode[drover.PageLink](u.exits(0, "ui", "--json")).URL, "/login", "/sessions/s", 1))
	assert.Contains(u, b.Text("main"), "Not signed in")
}

func TestThePagesButtonsSteerAndItsTextStaysText(t *testing.T) {
	u, b, site := newBrowsingUser(t)
	u.exits(1, "run", "-s", "broken", "!fail 400 <b>invalid</b> request\n!say Mended.")
	b.Await("#needs", "<b>invalid</b> request")
	assert.Equal(u, "(1) Tasks · drover", browser.Eval[string](b, "document.title"))
	b.Press("#needs", "Retry")
	b.Await("#toast", "to broken")
	u.exits(0, "close", "broken")

	asking := u.message(0, "send", "-s", "asking", "!run touch never\n!say hanging\n!hang")
	b.Await(".asked", "touch never")
	assert.Equal(u, 0, len(b.Texts(".answer input"))) // ACP has no field for a reason.
	b.Press(".answer", "Deny")
	b.Press("#working", "Stop")
	assert.Equal(u, 1, u.message(6, "wait", string(asking.ID)).Denied)
	assert.Equal(u, false, u.exists("never"))

	hostile := []string{
		`<script>alert(1)</script>`, `<img src=x onerror=alert(2)>`, `<a href="javascript:alert(3)">a</a>`, `</li></ol><form id="send">`,
	}
	u.write("said", strings.Join(hostile, "\n\n")+"\n\n[b](javascript:alert(4)) <javascript:alert(5)> ![c](http://127.0.0.1:1/leak) **bold**")
	u.exits(0, "run", "-s", "hostile", "--policy", "open", fmt.Sprintf("%s\n!tool search %s => %s\n!tool edit %[2]s => a ~> %[1]s\n!answer cat said", hostile[0], hostile[1], hostile[2]))
	b.Open(site + "/overview")
	b.Await("#finished", hostile[0])
	b.Open(site + "/sessions/hostile")
	assert.Contains(u, b.Text(".said"), append(hostile, "b (javascript:alert(4))", "javascript:alert(5)", "image: c")...)
	assert.Contains(u, b.Text(".call"), hostile[:3]...)
	assert.Equal(u, []string{"bold"}, b.Texts(".said strong"))
	assert.Equal(u, []string{"http://127.0.0.1:1/leak"}, browser.Eval[[]string](b,
		`[...document.querySelectorAll("#transcript :is(a, img, script, form, [onerror])")].map((e) => e.href ?? e.outerHTML)`))

	// What one page has no room for comes before it, whole and once.
	var script strings.Builder
	var calls []string
	for n := range 300 {
		calls = append(calls, fmt.Sprintf("file-%d", n))
		fmt.Fprintf(&script, "!unasked read %s => %d\n", calls[n], n)
	}
	u.exits(0, "run", "-q", "-s", "long", script.String())
	b.Open(site + "/sessions/long")
	assert.Equal(u, 0, len(b.Texts(".prompt")))
	browser.Eval[any](b, `document.querySelector("#earlier a").focus(), true`)
	b.Press("#earlier", "Show earlier")
	b.Await(".prompt", "delivered")
	assert.Equal(u, calls, b.Texts(".call summary code"))
	assert.Equal(u, []int{300, 0}, []int{len(b.Texts(".call .output")), len(b.Texts("#earlier"))})
}
