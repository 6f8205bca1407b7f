package e2e_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/discordapi"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/assert"
)

const chatOwner, chatStranger = discordapi.Owner, discordapi.Stranger

func TestDiscordConversation(t *testing.T) {
	u := newScriptedUser(t)
	d := u.useDiscord()

	d.work.Say(chatOwner, "private chatter")
	d.work.Say(discordapi.OtherBot, discordapi.Mention+" a bot's chatter")
	d.Channel("elsewhere").Say(chatOwner, discordapi.Mention+" chatter elsewhere")
	d.work.Say(chatStranger, discordapi.Mention+" a stranger's chatter")
	first := d.task("first\n!await go\n!say one, @everyone")
	thread := first.Thread()
	first.AwaitReaction("👀")
	second := thread.Say(chatOwner, "second\n!say two")
	second.AwaitReaction("⏳")
	second.Replay()
	thread.Say(chatStranger, "!stop")
	assert.Contains(u, thread.Say(chatOwner, "status").AwaitReply().Text, "is running: first", "1 queued")
	assert.Contains(u, d.work.Say(chatOwner, "!status").AwaitReply().Text, "is running: first")
	u.write("go", "")
	assert.Equal(u, "two", second.AwaitReply().Text)
	assert.Equal(u, []string{"one, @everyone", "two"}, thread.Posts()[1:])
	assert.Equal(u, []any{[]string{"first", "second"}, 0, 1}, []any{u.received(), d.work.Typed(), len(d.work.Posts())})

	m := u.message(0, "show", "discord-"+second.ID)
	assert.Equal(u, []any{drover.Actor("discord:" + chatOwner), drover.DispositionQueued}, []any{m.Sender, m.Disposition})
	log := u.daemonLog()
	assert.Contains(u, log, "reason=own_message", "reason=bot_message", "reason=not_addressed", "reason=identity_rejected", "user="+string(chatStranger))
	stored := u.read(filepath.Join(u.home, "drover.db")) + u.read(filepath.Join(u.home, "drover.db-wal"))
	assert.Contains(u, stored, "discord:"+string(chatStranger))
	assert.Equal(u, false, strings.Contains(log+stored, "chatter") || strings.Contains(log+stored, discordapi.Token))

	// A long answer meets a rate limit between its parts.
	limitedOnce, _ := d.Fail(discordapi.Fault{Text: "the end", RetryAfter: 50 * time.Millisecond, Times: 1})
	u.write("long", "```text\n"+strings.Repeat("a line of code\n", 200)+"the end\n```\n"+discordapi.Token)
	thread.Say(chatOwner, "long\n!answer cat long")
	limitedOnce()
	thread.Await("[bot token]")
	parts := thread.Posts()[3:]
	assert.Equal(u, 2, len(parts))
	for _, part := range parts {
		assert.Equal(u, []any{true, 2}, []any{strings.HasPrefix(part, "```text\n"), strings.Count(part, "```")})
	}

	// A stop that is heard again must not end later work.
	hang := thread.Say(chatOwner, "third\n!say hanging\n!hang")
	u.sees(m.Session, `"text":"hanging"`)
	stop := thread.Say(chatOwner, "!stop")
	assert.Contains(u, hang.AwaitReply().Text, "**Stopped.**")
	later := thread.Say(chatOwner, "fourth\n!await again\n!say four")
	stop.Replay()
	assert.Contains(u, thread.Say(chatOwner, "!stopp").AwaitReply().Text, "`!stop [SESSION]`")
	u.write("again", "")
	assert.Equal(u, "four", later.AwaitReply().Text)

	limited := thread.Say(chatOwner, "fifth\n!limit 3h\n!say five")
	assert.Contains(u, thread.Await("usage limit").Text, "goes on by itself at <t:", "`!resume`")
	thread.Say(chatOwner, "!resume")
	assert.Equal(u, "five", limited.AwaitReply().Text)
	assert.Contains(u, thread.Say(chatOwner, "sixth\n!stop refusal").AwaitReply().Text, "**Failed.**")
	thread.Await("Write again, or use `!resume`")

	assert.Contains(u, thread.Say(chatOwner, "read", discordapi.File{Name: "gone.txt"}).AwaitReply().Text, "**Did not run.**", "gone.txt", "404")
	d.work.Say(chatOwner, discordapi.RoleMention+" by role").Thread().Await("echo: by role")
	assert.Contains(u, d.alerts.Say(chatOwner, discordapi.Mention+" work").AwaitReply().Text, "only takes reports")
}

func TestDiscordMasksSecretsAndFollowsAMove(t *testing.T) {
	u := newUser(t)
	u.program, u.env = plainBinary(), append(u.env, "API_TOKEN=made-up-secret")
	u.useScripted(fmt.Sprintf("default_agent = 'scripted'\nagents.spare = { kind = 'acp', command = [%q, 'scripted-agent', '--ignore-steps'] }", plainBinary()))
	d := u.useDiscord("model = 'large'")

	thread := d.task("first\n!answer echo key $API_TOKEN").Thread()
	assert.Equal(u, "key [$API_TOKEN]", thread.Await("key ").Text)
	u.exits(0, "send", "-s", "cli", "-C", u.box.Tmp, "--verify", "sleep 600 # made-up-secret", "use made-up-secret")
	u.sees("cli", `"type":"check"`)
	status := d.alerts.Say(chatOwner, "!status cli").AwaitReply().Text
	assert.Equal(u, []bool{true, false}, []bool{strings.Contains(status, "check is running"), strings.Contains(status, "made-up")})

	stuck := thread.Say(chatOwner, "second\n!limit 100h")
	thread.Await("usage limit")
	u.exits(0, "retry", "discord-"+stuck.ID, "-a", "spare")
	assert.Contains(u, stuck.AwaitReply().Text, "took its place, with agent spare")
	third := thread.Say(chatOwner, "third")
	third.AwaitReply()
	assert.Equal(u, drover.OptionalText(""), u.message(0, "show", "discord-"+third.ID).Model)

	u.schedule("add", "nightly", "--at", "1s", "--policy", "read-only", "tidy with made-up-secret")
	run := u.awaitSchedule("nightly", "its run", func(s drover.Schedule) bool { return s.Current != nil }).Current
	u.exits(0, "retry", string(run.Message), "-a", "spare")
	assert.Contains(u, d.alerts.Await("echo: tidy").Text, "Schedule **nightly**", "with [$API_TOKEN]")
}

func TestDiscordApprovals(t *testing.T) {
	u := newUser(t)
	u.useScripted("default_policy = 'careful'\npolicies.careful.rules = [{ action = 'ask', command = 'touch' }]")

	// This one waits from before there is a bridge, which then comes without a restart.
	sent := u.message(0, "send", "-a", "scripted", "-s", "from-cli", "!run touch one # ``` @everyone")
	u.sees("from-cli", `"pending"`)
	d := u.addDiscord()
	u.exits(0, "status")
	ask := d.alerts.Await("wants to use")
	assert.Contains(u, ask.Text, "from-cli", "touch one # `\u200b`\u200b` @everyone\n```")
	assert.Contains(u, ask.Press(chatStranger, "Approve"), "not among the users")
	ask.Reply(chatStranger, "!approve")
	assert.Contains(u, d.alerts.Say(chatOwner, "!approve nosuchid").AwaitReply().Text, "No approval here has that id")
	assert.Contains(u, d.work.Say(chatOwner, "!approve").AwaitReply().Text, "Nothing here waits")
	assert.Contains(u, d.work.Say(chatOwner, "!stop from-cli").AwaitReply().Text, "Write `!stop` alone")
	assert.Equal(u, false, u.exists("one"))
	assert.Equal(u, "", ask.Press(chatOwner, "Approve"))
	u.message(0, "wait", string(sent.ID))
	assert.Equal(u, true, u.exists("one"))
	ask.AwaitNoButtons()
	d.alerts.Await("was approved by <@" + string(chatOwner) + ">")
	assert.Contains(u, u.exits(0, "audit", "export", "from-cli").stdout.String(), "discord:"+string(chatOwner))

	thread := d.task("two calls\n!run touch two\n!run touch three\n!say over").Thread()
	thread.Await("touch two")
	deny := thread.Say(chatOwner, "!deny not that one")
	thread.Await("touch three")
	deny.Replay()
	thread.Say(chatOwner, "!approve")
	assert.Contains(u, thread.Await("over").Text, "Tool calls denied: 1")
	assert.Equal(u, []bool{false, true}, []bool{u.exists("two"), u.exists("three")})
	assert.Equal(u, false, strings.Contains(strings.Join(d.alerts.Posts(), ""), "touch two"))
}

func TestDiscordAnswersClaudesQuestions(t *testing.T) {
	u, model := claudeCLI(sandbox.Subscription).newUser(t, modelapi.Sequence(
		modelapi.Question("Which database?", "SQLite", "PostgreSQL"), modelapi.Question("Which port?", "80", "443"), modelapi.Text("All set.")))
	d := u.useDiscord(`agent = "claude"`)
	thread := d.task("set it up", discordapi.File{Name: "notes.txt", Data: []byte("from the file")}).Thread()
	assert.Contains(u, thread.Await("Which database?").Text, "PostgreSQL")
	assert.Contains(u, thread.Say(chatOwner, "!approve").AwaitReply().Text, "That is a question")
	thread.Say(chatOwner, "MariaDB, please")
	assert.Equal(u, "", thread.Await("Which port?").Press(chatOwner, "Let the agent decide"))
	thread.Await("All set.")
	assert.Contains(u, fmt.Sprint(model.Await(1).Messages), "from the file")
	assert.Contains(u, model.Await(2).ToolResults()[0].Text, "MariaDB, please")
}

func TestDiscordOwesAnswers(t *testing.T) {
	u := newScriptedUser(t)
	d := u.addDiscord()
	d.task("from before the bridge")
	time.Sleep(2 * time.Millisecond) // Ids count milliseconds.
	u.exits(0, "daemon", "restart")
	d.AwaitStats(discordapi.Stats{Logins: 1, Heartbeats: 1})

	// The daemon dies after Discord has the answer, and before it learns so.
	thread := d.task("first\n!say same").Thread()
	thread.Await("same")
	lost, _ := d.Fail(discordapi.Fault{Text: "same", Lost: true, Times: 1})
	thread.Say(chatOwner, "second\n!say same")
	lost()
	u.killDaemon()
	d.ForgetNonces()
	for range 120 {
		thread.Say(discordapi.OtherBot, "more than a page")
	}
	third, fourth := thread.Say(chatOwner, "third\n!say same"), d.work.Say(chatOwner, "a topic").StartThread("by hand")
	fourth.Say(chatOwner, discordapi.Mention+" fourth")
	failed, _ := d.Fail(discordapi.Fault{Text: "same", Status: http.StatusBadGateway, Times: 1})
	u.exits(0, "daemon", "restart")
	failed()
	third.AwaitReply()
	fourth.Await("echo: fourth")

	d.Drop()
	assert.Equal(u, "five", thread.Say(chatOwner, "fifth\n!say five").AwaitReply().Text)
	d.AskToReconnect()
	d.AwaitStats(discordapi.Stats{Resumes: 2})
	assert.Equal(u, 2, d.Stats().Logins)
	d.ForgetSession()
	sixth := thread.Say(chatOwner, "sixth\n!await go\n!say six")
	sixth.AwaitReaction("👀")
	assert.Equal(u, 3, d.Stats().Logins)

	// Discord is away when the answer comes, and the daemon when Discord is back.
	d.SetAway(true)
	u.write("go", "")
	u.message(0, "wait", "discord-"+sixth.ID)
	u.awaitWarning("cannot post")
	u.killDaemon()
	d.SetAway(false)
	u.exits(0, "daemon", "restart")
	sixth.AwaitReply()
	assert.Contains(u, thread.Say(chatOwner, "!status").AwaitReply().Text, "is idle")
	// The third gets a warning too, if the fourth came first.
	posts := slices.DeleteFunc(thread.Posts(), func(post string) bool { return strings.Contains(post, "also has work open in this folder") })
	assert.Equal(u, []string{"same", "same", "same", "five", "six"}, posts[:5])
	assert.Equal(u, []int{6, 6}, []int{len(posts), len(u.received())})

	seventh := thread.Say(chatOwner, "seventh\n!await later\n!say seven")
	seventh.AwaitReaction("👀")
	thread.Delete()
	u.write("later", "")
	d.work.Await("seven")
}

func TestDiscordTroubles(t *testing.T) {
	u := newScriptedUser(t)
	u.env = append(u.env, "CHAT_LOGIN="+discordapi.Token)
	d := u.addDiscord()
	token := filepath.Join(u.box.Home, "discord-token")
	u.reconfigure(`["`+string(chatOwner)+`"]`, "[]")
	u.exits(0, "daemon", "restart")
	assert.Contains(u, u.exits(0, "status").stdout.String(), "allowed_users names nobody")
	assert.Equal(u, 0, d.Stats().Logins)

	u.write(token, "a-wrong-token")
	u.reconfigure("allowed_users = []", "allowed_users = ["+string(chatOwner)+"]")
	u.awaitWarning("refuses the bot's token")
	d.BarIntent(true)
	u.reconfigure(`token_file = "`+token+`"`, `token_env = "CHAT_LOGIN"`)
	u.awaitWarning("Message Content Intent")
	d.BarIntent(false)
	d.AwaitBot()
	u.awaitWarning("")

	const probe = "!answer echo \"[${CHAT_LOGIN:+leaked}]\""
	assert.Equal(u, "[]", u.message(0, "run", "-a", "scripted", probe).Text)
	_, allow := d.Fail(discordapi.Fault{Text: "[]", Path: "/messages", Status: http.StatusForbidden, Code: 50013})
	thread := d.task("look\n" + probe).Thread()
	u.awaitWarning(`cannot post in Discord channel "work"`)
	allow()
	thread.Await("[]")
	u.awaitWarning("")

	d.Fail(discordapi.Fault{Text: "rude", Path: "/messages", Status: http.StatusBadRequest, Code: 200000})
	assert.Contains(u, thread.Say(chatOwner, "rude").AwaitReply().Text, "Discord refused")
	d.Fail(discordapi.Fault{Path: "/threads", Status: http.StatusForbidden, Code: 50013})
	assert.Equal(u, "echo: no thread", d.task("no thread").AwaitReply().Text)
	u.awaitWarning("Create Public Threads")

	// A request that hangs does not hold up the daemon's end.
	hangs, _ := d.Fail(discordapi.Fault{Text: "last", Lost: true})
	thread.Say(chatOwner, "last")
	hangs()
	began := time.Now()
	u.exits(0, "daemon", "stop")
	assert.Equal(u, true, time.Since(began) < 15*time.Second)
	log := u.daemonLog()
	assert.Equal(u, false, strings.Contains(log, discordapi.Token) || strings.Contains(log, "a-wrong-token"))
}
