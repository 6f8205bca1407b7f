package audit_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gowebpki/jcs"
	"golang.org/x/text/encoding/unicode"

	"github.com/drover-sh/drover/internal/audit"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func canonical(value any) []byte { return assert.Must(jcs.Transform([]byte(format(value)))) }

// rehash gives an event the hash that docs/audit.md describes.
func rehash(event object) string {
	unmapped := event["unmapped"].(object)
	delete(unmapped, "hash")
	unmapped["hash"] = sum(string(canonical(event)))
	return format(event)
}

// resign gives a receipt the signature that docs/audit.md describes.
func resign(receipt object) string {
	delete(receipt, "signature")
	receipt["signature"] = base64.StdEncoding.EncodeToString(ed25519.Sign(key, canonical(receipt)))
	return format(receipt)
}

func indent(text string) string {
	return string(assert.Must(json.MarshalIndent(parse(text), "", "\t")))
}

func indented(t trail) trail {
	result := trail{receipt: indent(t.receipt)}
	for _, line := range t.lines {
		result.lines = append(result.lines, indent(line))
	}
	return result
}

func TestAnExportVerifiesHoweverItWasSaved(t *testing.T) {
	whole := newTrail("größe", journal("größe"))
	export := whole.export()
	crlf := strings.ReplaceAll(export, "\n", "\r\n")
	for name, saved := range map[string]string{
		"as printed":       export,
		"no final newline": strings.TrimSpace(export),
		"blank lines":      strings.ReplaceAll(export, "\n", "\n\n"),
		"BOM and CRLF":     "\ufeff" + crlf,
		"UTF-16LE":         assert.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
		"UTF-16BE":         assert.Must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(crlf)),
		"other numbers":    strings.ReplaceAll(export, `"sequence":10,`, `"sequence":1.0e1,`),
		"sorted, indented": indented(whole).export(),
	} {
		for _, receipt := range []string{whole.receipt, indent(whole.receipt)} {
			if err := verify(saved, receipt); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestATrailOfTheFirstFormatStillVerifies(t *testing.T) {
	read := func(name string) string { return string(assert.Must(os.ReadFile("testdata/first/" + name))) }
	receipt, err := audit.Verify(strings.NewReader(read("events.jsonl")), read("receipt.json"), assert.Must(audit.ParseKey(read("key.txt"))))
	if err != nil || receipt.Length == 0 {
		t.Errorf("got %+v, %v", receipt, err)
	}
}

func TestATrailFromANewerVersionVerifies(t *testing.T) {
	whole := newTrail("s", journal("s")[:1])
	event, receipt := parse(whole.lines[0]), parse(whole.receipt)
	event["stop_reason_id"], event["stop_reason"], event["class_uid"], event["ai_status"] = 95, "Curfew", 6099, object{"x": []any{0.5, nil}}
	event["unmapped"].(object)["Hash"] = "another member"
	line := rehash(event)
	receipt["head"], receipt["stopReasonId"], receipt["stopReason"] = event["unmapped"].(object)["hash"], 95, "Curfew"
	receipt["witness"], receipt["totals"].(object)["watts"] = "w", 1.5

	got, err := audit.Verify(strings.NewReader(line), resign(receipt), public)
	if err != nil || *got.StopReasonID != 95 || got.StopReason != "Curfew" || got.Totals.Tokens != 1200 {
		t.Fatalf("got %+v, %v", got, err)
	}
	receipt["witness"] = "another"
	wantFault(t, verify(line, format(receipt)), audit.BadReceipt, 0)
}

func TestEachFaultHasItsKind(t *testing.T) {
	events := journal("s")
	five, three, empty := newTrail("s", events[:5]), newTrail("s", events[:3]), newTrail("s", nil)
	if err := empty.verify(); err != nil {
		t.Errorf("an empty trail: %v", err)
	}
	wantFault(t, verify(five.export(), three.receipt), audit.TooLong, 4)
	wantFault(t, verify(five.export(), empty.receipt), audit.TooLong, 1)
	wantFault(t, verify(three.export(), five.receipt), audit.TooShort, 4)
	wantFault(t, verify("", five.receipt), audit.TooShort, 1)
	wantFault(t, verify(three.export()+five.lines[4], three.receipt), audit.BrokenChain, 4)
	wantFault(t, verify(three.export()+five.lines[3][:90], five.receipt), audit.BadEvent, 4)
	wantFault(t, verify(newTrail("s", events[1:6]).export(), five.receipt), audit.WrongHead, 5)
	wantFault(t, verify(five.export(), newTrail("t", journal("t")[:5]).receipt), audit.WrongSession, 1)
	wantFault(t, verify(five.export(), newTrail("", nil).receipt), audit.WrongSession, 1)
	for _, junk := range []string{"null", "[]", "7", "{}", "}", `{"unmapped":7}`, `{"error":"cut off"}`, strings.Repeat("[", 20000)} {
		wantFault(t, verify(three.export()+junk, three.receipt), audit.BadEvent, 4)
	}
	_, err := audit.Verify(strings.NewReader(five.export()), five.receipt, otherKey.Public().(ed25519.PublicKey))
	wantFault(t, err, audit.WrongKey, 0)

	long := indented(five)
	long.lines = slices.Delete(long.lines, 2, 3)
	wantFault(t, long.verify(), audit.BrokenChain, 1+strings.Count(long.lines[0]+long.lines[1], "\n")+2)
}

func TestWhatCannotBeReadIsNoFault(t *testing.T) {
	whole := newTrail("s", journal("s")[:2])
	if err := verify(whole.export(), whole.export()); !errors.Is(err, audit.ErrNotAReceipt) {
		t.Errorf("an export as the receipt: %v", err)
	}
	for name, export := range map[string]io.Reader{
		"no BOM":     strings.NewReader(assert.Must(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(whole.export()))),
		"at once":    iotest.ErrReader(os.ErrPermission),
		"at its end": io.MultiReader(strings.NewReader(whole.export()), iotest.ErrReader(os.ErrPermission)),
	} {
		_, err := audit.Verify(export, whole.receipt, public)
		if _, isFault := errors.AsType[*audit.Fault](err); err == nil || isFault {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAKeyReadsInBothItsForms(t *testing.T) {
	described := assert.Must(audit.DescribeKey(public))
	for _, saved := range []string{described.PublicKey, format(described), indent(format(described))} {
		if got, err := audit.ParseKey(saved); err != nil || !got.Equal(public) {
			t.Errorf("%s: got %x, %v", saved, got, err)
		}
	}
	for _, saved := range []string{"", "{}", described.PublicKey[:60], newTrail("s", nil).receipt} {
		if _, err := audit.ParseKey(saved); !errors.Is(err, audit.ErrNotAKey) {
			t.Errorf("%s: got %v", saved, err)
		}
	}
}

func BenchmarkVerify(b *testing.B) {
	whole := newTrail("s", slices.Repeat(journal("s"), 20)[:1000])
	export := whole.export()
	b.SetBytes(int64(len(export)))
	for b.Loop() {
		assert.Must(0, verify(export, whole.receipt))
	}
}
