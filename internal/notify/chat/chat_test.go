package chat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/notify/chat"
)

func TestAddress(t *testing.T) {
	const me, author, other = 1, 2, 3
	bot := chat.Bot{User: me, Roles: []chat.ID{9}}
	for _, c := range []struct {
		message   chat.Message
		listening chat.Listening
		want      string
	}{
		{chat.Message{Author: me, Automatic: true, Text: "<@1> hi"}, chat.Always, "own_message"},
		{chat.Message{Author: other, Automatic: true, Text: "<@1> hi"}, chat.Always, "bot_message"},
		{chat.Message{Author: author, Text: "<@1> hi"}, chat.Deaf, "not_addressed"},
		{chat.Message{Author: author, Notice: true, Text: "a thread's name"}, chat.Always, "not_addressed"},
		{chat.Message{Author: author, Text: "hi <@11>"}, chat.WhenCalled, "not_addressed"},
		{chat.Message{Author: author, Text: "!play a song"}, chat.WhenCalled, "not_addressed"},
		{chat.Message{Author: author, Text: "stop"}, chat.WhenCalled, "not_addressed"},
		{chat.Message{Author: author, Text: "hi <@!1>"}, chat.WhenCalled, "hi"},
		{chat.Message{Author: author, Text: "<@&9> hi"}, chat.WhenCalled, "hi"},
		{chat.Message{Author: author, Text: "!Stop"}, chat.WhenCalled, "!Stop"},
		{chat.Message{Author: author, Text: "hi", RepliesTo: me}, chat.WhenCalled, "hi"},
		{chat.Message{Author: author, Text: "hi", RepliesTo: author}, chat.Always, "hi"},
		{chat.Message{Author: author, Text: "hi", RepliesTo: other}, chat.Always, "not_addressed"},
		{chat.Message{Author: author, Text: "<@3> look"}, chat.Always, "not_addressed"},
	} {
		if text, reason := bot.Address(c.message, c.listening); text+string(reason) != c.want {
			t.Errorf("%+v: got %q, %q, want %q", c, text, reason, c.want)
		}
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]chat.Command{
		"Stop":              {Verb: chat.Stop},
		"stop the server":   {Rest: "stop the server"},
		"!stop fix-ci":      {Verb: chat.Stop, Rest: "fix-ci"},
		"!answer a\nb":      {Verb: chat.Answer, Rest: "a\nb"},
		"approve":           {Rest: "approve"},
		"!stopp":            {Verb: chat.Help},
		"!important is bad": {Rest: "!important is bad"},
	} {
		if got := chat.Parse(text); got != want {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

func TestRule(t *testing.T) {
	call := chat.Ask{Post: 1, Approval: drover.Approval{ID: "callcall", State: drover.ApprovalPending}}
	question := chat.Ask{Post: 2, Approval: drover.Approval{ID: "whatwhat", State: drover.ApprovalPending, Question: true}}
	ended := chat.Ask{Post: 3, Approval: drover.Approval{ID: "overover", State: drover.ApprovalExpired}}
	all := []chat.Ask{call, question, ended}
	for _, c := range []struct {
		text      string
		shown     []chat.Ask
		repliesTo chat.ID
		want      string
	}{
		{"!approve", []chat.Ask{call, ended}, 0, "callcall true "},
		{"!approve", []chat.Ask{call, ended}, 3, "overover true "},
		{"!approve", []chat.Ask{ended}, 0, "nothing here waits"},
		{"!approve", all, 0, "several"},
		{"!approve", all, 1, "callcall true "},
		{"!approve calclall", []chat.Ask{call}, 0, "no approval here has that id"},
		{"!approve whatwhat", all, 0, "that is a question"},
		{"!deny CALLCA too risky", all, 0, "callcall false too risky"},
		{"!deny call me first", []chat.Ask{call}, 0, "callcall false call me first"},
		{"!answer whatwhat port 80", all, 0, "whatwhat true port 80"},
		{"!answer no", []chat.Ask{call}, 0, "that is a tool call"},
	} {
		ruling, err := chat.Parse(c.text).Rule(c.shown, c.repliesTo)
		got := fmt.Sprintf("%s %t %s", ruling.Approval.ID, ruling.Approve, ruling.Note)
		if err == nil && got != c.want || err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%q: got %q, %v, want %q", c.text, got, err, c.want)
		}
	}
}

func TestRequestShowsAllOrSaysSo(t *testing.T) {
	for length, cut := range map[int]bool{10: false, 1900: false, 7000: false, 9000: true} {
		posts := chat.Request(chat.Place{ID: 1}, drover.Approval{ID: "id", Detail: strings.Repeat("§", length) + "\u202e"})
		var joined strings.Builder
		for i, post := range posts {
			if joined.WriteString(post.Text); (post.Approval != "") != (i == len(posts)-1) || len([]rune(post.Text)) > chat.MaxLength {
				t.Errorf("%d: post %d is too long, or wrong about the buttons", length, i)
			}
		}
		all := joined.String()
		whole := strings.Count(all, "§") == length && strings.Contains(all, `\u202e`)
		if says := strings.Contains(all, "This is cut"); whole == cut || says != cut {
			t.Errorf("%d: whole is %t, and saying that it is cut %t", length, whole, says)
		}
	}
}

func TestAnEndlessAnswerIsCut(t *testing.T) {
	posts := chat.Say(chat.Place{ID: 1}, 2, strings.Repeat("word ", 10000), "drover show m")
	if len(posts) != 21 || !strings.Contains(posts[20].Text, "`drover show m`") || posts[0].About != 2 || posts[1].About != 0 {
		t.Errorf("got %d posts, ending with %+v", len(posts), posts[len(posts)-1])
	}
}

func TestPlain(t *testing.T) {
	for s, want := range map[string]string{
		"use `drover retry a_b`":  "use `drover retry a_b`",
		"[a](b) <@1> ||x||\n# hi": `\[a\](b) \<@1\> \|\|x\|\| \# hi`,
		"```*a*":                  `''\*a\*`,
	} {
		if got := chat.Plain(s); got != want {
			t.Errorf("%q: got %q, want %q", s, got, want)
		}
	}
}

func TestABudgetsHaltSaysWhatCarriesItsWorkOn(t *testing.T) {
	got := chat.Waiting(drover.Wait{Cause: drover.WaitSessionHalted, Label: "halted", Remedy: "drover resume s --max-cost 100", RaisesBudget: true}, "")
	if !strings.Contains(got, chat.Plain("drover resume s --max-cost 100")) || !strings.Contains(got, "`!resume` gives it up") {
		t.Error(got)
	}
}
