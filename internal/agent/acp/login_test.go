package acp

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/assert"
)

const (
	byTerminal = `{"id":"tty","name":"","type":"terminal"}`
	oneLogin   = `"authMethods":[` + byTerminal + `,{"id":"cached","name":""}]`
	twoLogins  = `"authMethods":[{"id":"browser","name":""},{"id":"cached","name":"","type":"agent"}]`
)

func (p *puppet) offer(logins string) {
	p.t.Helper()
	p.answer("initialize", `{"protocolVersion":1,"agentCapabilities":{"loadSession":true},`+logins+`}`)
}

func TestAnAgentThatAsksIsAuthenticated(t *testing.T) {
	for name, c := range map[string]struct {
		adapter      Adapter
		launch       agent.Launch
		logins, open string
	}{
		"its only login":  {logins: oneLogin, open: "session/new"},
		"its own default": {logins: twoLogins + `,"_meta":{"defaultAuthMethodId":"cached"}`, open: "session/new"},
		"the configured":  {adapter: Adapter{AuthMethod: "cached"}, logins: twoLogins + `,"_meta":{"defaultAuthMethodId":"browser"}`, open: "session/new"},
		"before a load":   {launch: agent.Launch{Conversation: "s", Established: true}, logins: oneLogin, open: "session/load"},
	} {
		t.Run(name, func(t *testing.T) {
			p := puppetOf(t, c.adapter, c.launch)
			p.offer(c.logins)
			p.refuse(c.open, codeAuthRequired, "Authentication required")
			assert.Equal(t, `{"methodId":"cached"}`, string(p.answer("authenticate", `{}`).Params))
			p.answer(c.open, `{"sessionId":"s"}`)
			assert.Equal(t, agent.Greeting{Conversation: "s", Resumes: true}, p.driver().Greeting())
		})
	}
}

func TestAnAgentThatDoesNotAskIsNotAuthenticated(t *testing.T) {
	p := puppetOf(t, Adapter{AuthMethod: "cached"}, agent.Launch{})
	p.offer(oneLogin)
	p.answer("session/new", `{"sessionId":"s"}`)
	assert.Equal(t, "s", p.driver().Greeting().Conversation)
}

func TestALoginThatCannotBeMadeSaysWhy(t *testing.T) {
	for name, c := range map[string]struct {
		adapter        Adapter
		logins, detail string
		play           func(*puppet)
	}{
		"only for a person": {logins: `"authMethods":[` + byTerminal + `]`, detail: "session/new: Log in"},
		"several":           {logins: twoLogins, detail: "set auth_method in the agent's table to one of browser, cached"},
		"not offered":       {adapter: Adapter{AuthMethod: "tty"}, logins: oneLogin, detail: "to one of cached"},
		"refused":           {logins: oneLogin, detail: `"cached" failed: Expired`, play: func(p *puppet) { p.refuse("authenticate", -32603, "Expired") }},
		"never answered":    {adapter: Adapter{loginPatience: time.Nanosecond}, logins: oneLogin, detail: "may wait for a person"},
		"of no use": {logins: oneLogin, detail: "Still not", play: func(p *puppet) {
			p.answer("authenticate", `{}`)
			p.refuse("session/new", codeAuthRequired, "Still not")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p := puppetOf(t, c.adapter, agent.Launch{})
			p.offer(c.logins)
			p.refuse("session/new", codeAuthRequired, "Log in")
			if c.play != nil {
				c.play(p)
			}
			err := (<-p.started).err
			if got, ok := errors.AsType[*agent.StartError](err); !ok || got.Kind != drover.RejectedNotSignedIn || !strings.Contains(got.Detail, c.detail) {
				t.Errorf("got %v", err)
			}
		})
	}
}
