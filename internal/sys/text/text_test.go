package text_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/text"
)

func TestPrintable(t *testing.T) {
	for input, want := range map[string]string{
		"plain\n\ttext é 日本":       "plain\n\ttext é 日本",
		"\x1b[1;31mred\x1b[0m":     "red",
		"a\x1b[2Jb":                "a[2Jb",
		"\x1b]52;c;c2VjcmV0\a":     "]52;c;c2VjcmV0",
		"over\rwritten\b\x00\x7f":  "overwritten",
		"\u009b2J\u202egnp.exe":    "2Jgnp.exe",
		"\x1b\x1b[m[31m":           "[31m",
		"half a sequence: \x1b[38": "half a sequence: [38",
		"bad \x9b byte":            "bad \ufffd byte",
	} {
		if got := text.Printable(input); got != want {
			t.Errorf("Printable(%q) = %q, want %q", input, got, want)
		}
	}
}

func TestLine(t *testing.T) {
	for input, want := range map[string]string{
		"  a\n\tb  ":               "a b",
		"exactly 10":               "exactly 10",
		"one too many":             "one too m…",
		strings.Repeat("日", 1<<20): strings.Repeat("日", 9) + "…",
	} {
		if got := text.Line(input, 10); got != want {
			t.Errorf("Line(%.20q) = %q, want %q", input, got, want)
		}
	}
}

func TestHeadKeepsALengthAndADigest(t *testing.T) {
	if got := text.Head("abc", 3); got != "abc" {
		t.Errorf("got %q", got)
	}
	want := "a… [cut: 3 bytes, sha256 ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad]"
	if got := text.Head("abc", 1); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := text.Head(text.Head("abc", 2), 1); got != want {
		t.Errorf("cut twice, got %q, want %q", got, want)
	}
	if got := text.Head("aé", 2); !strings.HasPrefix(got, "a…") {
		t.Errorf("a character was split: %q", got)
	}
}

func TestMaskerHidesSecretsAndNothingElse(t *testing.T) {
	masker := text.Masker([]string{
		"API_KEY=sk-12345678", "LONG_TOKEN=sk-12345678-more", "DB=postgres://me:hunter2hunter2@db/x",
		"USE_KEY=true", "KEY_FILE=/home/me/key.pem", "PROJECT=drover-project",
	})
	got := masker.Replace("sk-12345678 sk-12345678-more me:hunter2hunter2@db true /home/me/key.pem drover-project")
	if want := "[$API_KEY] [$LONG_TOKEN] me:[$DB]@db true /home/me/key.pem drover-project"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASecretThatWasCutIsStillHidden(t *testing.T) {
	masker := text.Masker([]string{"MY_KEY=0123456789abcdef"})
	if got := text.MaskCut(masker, text.Line("echo 0123456789abcdef", 18)); got != "echo …" {
		t.Errorf("got %q", got)
	}
}

// An id that is made again after an upgrade must be the one that was stored.
func TestDigestNeverChanges(t *testing.T) {
	if got, want := text.Digest("drover"), "ftxg2lxiwu66"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
