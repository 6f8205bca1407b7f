package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/sys/text"
)

// A ruleList is the setting for [[policies.NAME.rules]].
type ruleList struct{ into *[]policy.Rule }

func (l ruleList) read(e entry) error {
	for _, item := range e.list() {
		if _, isList := e.value.([]any); !isList || !item.isTable() {
			return item.mustBe(fmt.Sprintf("a list of tables, each written [[%s]]", e), false)
		}
		var draft ruleDraft
		if err := (group{&draft}).read(item); err != nil {
			return err
		}
		*l.into = append(*l.into, draft.Rule)
	}
	return nil
}

type ruleDraft struct{ policy.Rule }

func (r *ruleDraft) keys() table {
	return table{
		"action":  action(&r.Action),
		"reason":  value(r.readReason),
		"kind":    each(r.addKind),
		"tool":    each(r.addTool),
		"path":    each(r.addPath),
		"command": each(r.addCommand),
	}
}

func (r *ruleDraft) settle(e entry) error {
	r.Line = e.line()
	switch {
	case r.Action == "":
		return e.errorf(`this rule needs action = "allow", "deny", "ask" or "halt"`)
	case r.Kinds == nil && r.Tools == nil && r.Paths == nil && r.Commands == nil:
		return e.errorf("this rule needs kind, tool, path or command; for all other calls, set the policy's default")
	case r.Commands != nil && r.Kinds != nil && r.Paths == nil && !slices.Contains(r.Kinds, drover.ToolExecute):
		return e.errorf(`this rule has a command, but only calls of kind "execute" have one; remove kind, or make it two rules`)
	}
	return nil
}

func action(into *drover.Action) value {
	return oneOf(into, drover.ActionAllow, drover.ActionDeny, drover.ActionAsk, drover.ActionHalt)
}

// each reads a string or a list of them.
func each(add func(item entry, s string) error) value {
	return func(e entry) error {
		items := e.list()
		if len(items) == 0 {
			return e.errorf("%s is an empty list, which nothing matches; fill it, or remove the rule", e)
		}
		for _, item := range items {
			s, ok := item.value.(string)
			if strings.TrimSpace(s) == "" || strings.ContainsFunc(s, text.IsUnsafe) {
				return item.mustBe("some text, or a list of texts", ok)
			}
			if err := add(item, s); err != nil {
				return err
			}
		}
		return nil
	}
}

func (r *ruleDraft) readReason(e entry) error {
	const limit = 1000
	s, _ := e.value.(string)
	if r.Reason = text.Line(s, limit); r.Reason == "" || r.Reason != text.Line(s, limit+1) {
		return e.errorf("%s must be a string of 1 to %d characters", e, limit)
	}
	return nil
}

func (r *ruleDraft) addKind(e entry, _ string) error {
	r.Kinds = append(r.Kinds, "")
	return oneOf(&r.Kinds[len(r.Kinds)-1], policy.Kinds()...)(e)
}

func (r *ruleDraft) addTool(e entry, pattern string) error {
	if strings.ContainsAny(pattern, "()[]{}|,") {
		return e.errorf("%s %s must be one name, with * and ? as its only wildcards; use a list for several, and command or path for arguments", e, quote(pattern))
	}
	r.Tools = append(r.Tools, pattern)
	return nil
}

func (r *ruleDraft) addPath(e entry, glob string) error {
	patterns, err := policy.ParsePath(glob)
	if err != nil {
		return e.errorf("%s %s: %v", e, quote(glob), err)
	}
	r.Paths = append(r.Paths, patterns...)
	return nil
}

func (r *ruleDraft) addCommand(e entry, source string) error {
	pattern, err := policy.ParseCommand(source)
	if err != nil {
		return e.errorf("%s %s: %s", e, quote(source), text.Line(err.Error(), 300))
	}
	r.Commands = append(r.Commands, pattern)
	return nil
}
