package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/notify/notice"
)

// Notify is where notifications go, by the target's name.
type Notify map[string]Target

// A Target is one place that notifications go to.
type Target struct {
	Kind    TargetKind
	Command []string
	URL     TargetSecret
	// Secret signs a webhook, and Token opens an ntfy topic.
	Secret, Token TargetSecret
	On            []drover.NotificationType
	// LongWait is how long a wait must be to notify.
	LongWait time.Duration
	// Timeout is for one try.
	Timeout time.Duration
}

// TargetKind is how a [Target] is reached.
type TargetKind string

// The kinds of target.
const (
	TargetCommand TargetKind = "command"
	TargetWebhook TargetKind = "webhook"
	TargetSlack   TargetKind = "slack"
	TargetDiscord TargetKind = "discord"
	TargetNtfy    TargetKind = "ntfy"
)

// A TargetSecret is in the config itself, in a variable of the daemon's or in a
// file. At most one is set.
type TargetSecret struct{ Value, Env, File string }

// Names lists the targets in order.
func (n Notify) Names() []string { return slices.Sorted(maps.Keys(n)) }

// Secrets lists where the targets' secrets are, so that agents can be kept from them.
func (n Notify) Secrets() (variables, files []string) {
	for _, target := range n {
		for _, secret := range []TargetSecret{target.URL, target.Secret, target.Token} {
			if secret.Env != "" {
				variables = append(variables, secret.Env)
			} else if secret.File != "" {
				files = append(files, secret.File)
			}
		}
	}
	return variables, files
}

type targetTables Notify

func (t targetTables) read(e entry) error {
	for _, child := range e.children() {
		if !child.isTable() {
			return child.errorf("each target needs a table with a name of your choice; put %s under one such as [notify.phone]", quote(child.key()))
		}
	}
	return named[Target, *Target](t).read(e)
}

// keys serves hints about stray keys, and a stray kind or command is an agent's.
func (targetTables) keys() table {
	keys := new(Target).keys()
	delete(keys, "kind")
	delete(keys, "command")
	return keys
}

func (t *Target) keys() table {
	keys := table{
		"kind":      oneOf(&t.Kind, TargetCommand, TargetWebhook, TargetSlack, TargetDiscord, TargetNtfy),
		"command":   command(&t.Command),
		"on":        value(t.readOn),
		"long_wait": duration(&t.LongWait, time.Millisecond, year),
		"timeout":   duration(&t.Timeout, time.Millisecond, 10*time.Minute),
	}
	for name, secret := range map[string]*TargetSecret{"url": &t.URL, "secret": &t.Secret, "token": &t.Token} {
		keys[name], keys[name+"_env"], keys[name+"_file"] = value(secret.read), variableName(&secret.Env), absolutePath(&secret.File)
	}
	return keys
}

// read never shows what it refuses.
func (s *TargetSecret) read(e entry) error {
	if s.Value, _ = e.value.(string); len(strings.Fields(s.Value)) != 1 {
		return e.errorf("%s must be a string in quotes, with no spaces", e)
	}
	s.Value = strings.TrimSpace(s.Value)
	return nil
}

func (t *Target) readOn(e entry) error {
	if len(e.list()) == 0 {
		return e.errorf("%s is an empty list, so nothing would be sent; leave it out to get everything", e)
	}
	return listOf(&t.On, func(kind *drover.NotificationType) value { return oneOf(kind, notice.Types()...) })(e)
}

func (t *Target) settle(e entry) error {
	if t.Kind == "" {
		return e.errorf(`[%s] needs a kind: "command", "webhook", "slack", "discord" or "ntfy"`, e)
	}
	given := map[string]entry{}
	for _, child := range e.children() {
		name := strings.TrimSuffix(strings.TrimSuffix(child.key(), "_env"), "_file")
		if other, twice := given[name]; twice {
			return child.errorf("[%s] has both %s and %s; keep one", e, other.key(), child.key())
		}
		if !t.takes(name) {
			return child.errorf("%s is of no use to kind = %q; remove it", child, t.Kind)
		}
		given[name] = child
	}
	switch {
	case t.Kind == TargetCommand && t.Command == nil:
		return e.errorf(`[%s] needs a command, such as ["~/bin/tell-me"]`, e)
	case t.Kind != TargetCommand && t.URL == TargetSecret{}:
		return e.errorf("[%s] needs url, url_env or url_file", e)
	}
	if _, err := t.Address(t.URL.Value); t.URL.Value != "" && err != nil {
		return given["url"].errorf("%s %v", given["url"], err)
	}
	if _, err := SigningKey(t.Secret.Value); t.Secret.Value != "" && err != nil {
		return given["secret"].errorf("%s %v", given["secret"], err)
	}
	if t.On == nil {
		t.On = notice.Types()
	}
	t.LongWait, t.Timeout = cmp.Or(t.LongWait, 15*time.Minute), cmp.Or(t.Timeout, 30*time.Second)
	return nil
}

func (t *Target) takes(key string) bool {
	switch key {
	case "command":
		return t.Kind == TargetCommand
	case "url":
		return t.Kind != TargetCommand
	case "secret":
		return t.Kind == TargetWebhook
	case "token":
		return t.Kind == TargetNtfy
	}
	return true
}
