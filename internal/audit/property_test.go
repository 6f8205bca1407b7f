package audit_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/drover-sh/drover/internal/audit"
)

func drawTrail(t *rapid.T) trail {
	events := journal("s")
	whole := newTrail("s", rapid.SliceOfN(rapid.SampledFrom(events), 2, 6).Draw(t, "events"))
	if err := whole.verify(); err != nil {
		t.Fatal(err)
	}
	return whole
}

func pick(t *rapid.T, n int) int { return rapid.IntRange(0, n-1).Draw(t, "index") }

// mutate changes, drops or adds one member at any depth.
func mutate(t *rapid.T, value object) object {
	name := rapid.SampledFrom(slices.Sorted(maps.Keys(value))).Draw(t, "member")
	inner, _ := value[name].(object)
	if list, ok := value[name].([]any); ok {
		inner, _ = list[pick(t, len(list))].(object)
	}
	switch choice := pick(t, 6); {
	case choice > 2 && inner != nil:
		mutate(t, inner)
	case choice == 0:
		delete(value, name)
	case choice == 1:
		value[name+"2"] = nil
	default:
		switch old := value[name].(type) {
		case float64:
			value[name] = old + 1
		case string:
			value[name] = old + "\n"
		default:
			value[name] = []any{old}
		}
	}
	return value
}

// repeatKey puts a member first that most readers would let the later one outrank.
func repeatKey(t *rapid.T, text string) string {
	name := rapid.SampledFrom(slices.Sorted(maps.Keys(parse(text)))).Draw(t, "member")
	return "{" + format(name) + ":0," + text[1:]
}

// changeByte skips a change that only spells the same value differently.
func changeByte(t *rapid.T, text string) string {
	changed := []byte(text)
	changed[pick(t, len(text))] ^= rapid.ByteRange(1, 255).Draw(t, "bits")
	var value object
	if json.Unmarshal(changed, &value) == nil && reflect.DeepEqual(value, parse(text)) {
		t.Skip("the same value")
	}
	return string(changed)
}

func TestEveryChangeToAnEventIsFoundOnItsLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := drawTrail(t)
		i := pick(t, len(whole.lines))
		switch line := whole.lines[i]; pick(t, 3) {
		case 0:
			whole.lines[i] = format(mutate(t, parse(line)))
		case 1:
			whole.lines[i] = repeatKey(t, line)
		default:
			if whole.lines[i] = changeByte(t, line); i == 0 && slices.Contains([]byte(whole.lines[0][:2]), 0) {
				t.Skip("a file that starts with NUL is unreadable")
			}
		}
		wantFault(t, whole.verify(), audit.BadEvent, i+1)
	})
}

func TestAChangeWithAFreshHashIsFoundByTheNextLineOrTheReceipt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := drawTrail(t)
		i := pick(t, len(whole.lines))
		event := parse(whole.lines[i])
		event["status"] = "Fine"
		whole.lines[i] = rehash(event)
		if i+1 < len(whole.lines) {
			wantFault(t, whole.verify(), audit.BrokenChain, i+2)
		}
		for ; i+1 < len(whole.lines); i++ {
			next := parse(whole.lines[i+1])
			next["unmapped"].(object)["prev_hash"] = parse(whole.lines[i])["unmapped"].(object)["hash"]
			whole.lines[i+1] = rehash(next)
		}
		wantFault(t, whole.verify(), audit.WrongHead, len(whole.lines))
	})
}

func TestEveryDroppedAddedOrMovedEventIsFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := drawTrail(t)
		before := slices.Clone(whole.lines)
		i, j := pick(t, len(before)), pick(t, len(before))
		switch pick(t, 4) {
		case 0:
			whole.lines = slices.Delete(whole.lines, i, i+1)
		case 1:
			whole.lines = whole.lines[:i]
		case 2:
			whole.lines = slices.Insert(whole.lines, pick(t, len(before)+1), before[j])
		default:
			j = (i + 1 + pick(t, len(before)-1)) % len(before)
			whole.lines[i], whole.lines[j] = before[j], before[i]
		}
		same := 0
		for same < min(len(before), len(whole.lines)) && before[same] == whole.lines[same] {
			same++
		}
		wantFault(t, whole.verify(), "", same+1)
	})
}

func TestEveryChangeToAReceiptIsFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := drawTrail(t)
		switch pick(t, 3) {
		case 0:
			whole.receipt = format(mutate(t, parse(whole.receipt)))
		case 1:
			whole.receipt = repeatKey(t, whole.receipt)
		default:
			whole.receipt = changeByte(t, whole.receipt)
		}
		wantFault(t, whole.verify(), "", 0)
	})
}
