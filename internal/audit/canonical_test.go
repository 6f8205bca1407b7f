package audit

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
)

func TestARecordsFieldsAreInTheOrderOfTheirKeys(t *testing.T) {
	var check func(reflect.Type)
	check = func(part reflect.Type) {
		for part.Kind() == reflect.Pointer || part.Kind() == reflect.Slice {
			part = part.Elem()
		}
		if part.Kind() != reflect.Struct || part.PkgPath() == "time" {
			return
		}
		var keys []string
		for field := range part.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			keys = append(keys, key)
			check(field.Type)
		}
		if !slices.IsSorted(keys) {
			t.Errorf("%s has the keys %q", part, keys)
		}
	}
	check(reflect.TypeFor[record]())
}

func TestTheQuickCanonicalFormIsTheStandardOne(t *testing.T) {
	for _, name := range []string{"plain", "é😀\x7f", "<&>\u2028", "\x00\b\n", "\xff", `"prev_hash":`, `","prev_hash":"`} {
		for _, tokens := range []int64{7, 1<<53 + 1} {
			event := drover.Event{Type: drover.EventOutcome, Session: name, Rule: name, Usage: &drover.Usage{Tokens: tokens}}
			r := translate(event)
			r.Metadata.Sequence, r.Unmapped.PrevHash = 1, genesis
			quick, _ := r.canonical()
			standard, err := canonical(&r)
			if err != nil || !bytes.Equal(quick, standard) {
				t.Errorf("%q and %d give %v and\n%s, want\n%s", name, tokens, err, quick, standard)
			}
			line, head, err := Head{}.Append(event)
			members, _ := parseObject([]byte(line))
			if details := member[details](members, "unmapped"); err != nil || details.Hash != hash(standard) || head.Hash != details.Hash {
				t.Errorf("%q gives %v and %s", name, err, line)
			}
		}
	}
}

func TestEachValueIsUnderItsOwnKey(t *testing.T) {
	line, _, err := Head{}.Append(drover.Event{
		Type: drover.EventToolResult, Session: "s", Message: "m", Tool: &drover.ToolCall{ID: "call", Name: "Bash"},
		Usage: &drover.Usage{Tokens: 1, CostMicroUSD: 2, ToolCalls: 3},
	})
	for _, want := range []string{
		`"resources":[{"name":"s","type":"session"},{"type":"message","uid":"m"},{"name":"Bash","type":"tool_call","uid":"call"}]`,
		`"usage":{"cost_micro_usd":2,"tokens":1,"tool_calls":3}`,
	} {
		if err != nil || !strings.Contains(line, want) {
			t.Errorf("%s is missing from %s (%v)", want, line, err)
		}
	}
}
