package holdback_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy/holdback"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	value = "made-up-9f8e7d6c5b4a"
	body  = "bWFkZSB1cCBmb3IgYSB0ZXN0LCBhbmQgbm8ga2V5IGF0IGFsbCwgaG9uZXN0bHk="
)

// These are put together here so that no scanner takes this file for a leak.
var (
	token = "ghp" + "_" + strings.Repeat("aB3", 12)
	rule  = holdback.Rule{Secrets: []text.Secret{{Name: "MY_API_KEY", Value: value}, {Name: "DB_PASSWORD", Value: "postgres"}}, Allow: []string{"testdata", "*.psd"}}
)

func key(kind, newline string) string {
	return strings.Join([]string{"-----BEGIN " + kind + "-----", body, "QQ==", "-----END " + kind + "-----", ""}, newline)
}

func TestWhatIsHeldBack(t *testing.T) {
	holding := func(content string) holdback.File { return holdback.File{Path: "a.txt", Content: []byte(content)} }
	for name, c := range map[string]struct {
		file holdback.File
		want drover.LeftOutReason
	}{
		"a secret's value":           {holding("key = '" + value + "'"), drover.LeftOutSecret},
		"a token of a known form":    {holding(token), drover.LeftOutSecret},
		"a local server's password":  {holding("image: postgres"), ""},
		"a token's place in the doc": {holding("ghp_" + strings.Repeat("x", 36)), ""},
		"a private key":              {holding(key("OPENSSH PRIVATE KEY", "\n")), drover.LeftOutPrivateKey},
		"one with CRLF":              {holding(key("RSA PRIVATE KEY", "\r\n")), drover.LeftOutPrivateKey},
		"one in JSON":                {holding(`{"private_key": "` + key("PRIVATE KEY", `\n`) + `"}`), drover.LeftOutPrivateKey},
		"one in YAML":                {holding("key: |\n  " + key("EC PRIVATE KEY", "\n  ")), drover.LeftOutPrivateKey},
		"one of PGP":                 {holding(key("PGP PRIVATE KEY BLOCK", "\n\n")), drover.LeftOutPrivateKey},
		"a public key":               {holding(key("PUBLIC KEY", "\n")), ""},
		"code that names the header": {holding(`const header, footer = "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"`), ""},
		"a key with dots for a body": {holding("-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----"), ""},
		"a new key store":            {holdback.File{Path: "cert.P12", New: true}, drover.LeftOutPrivateKey},
		"a new .env":                 {holdback.File{Path: "api/.env.local", New: true}, drover.LeftOutSecret},
		"a tracked .env":             {holdback.File{Path: ".env"}, ""},
		"a template":                 {holdback.File{Path: ".env.example", New: true}, ""},
		"a template with a secret":   {holdback.File{Path: ".env.example", New: true, Content: []byte(value)}, drover.LeftOutSecret},
		"code named env":             {holdback.File{Path: "env.go", New: true}, ""},
		"a file at the limit":        {holdback.File{Path: "a", New: true, Size: holdback.MaxSize}, ""},
		"a file past the limit":      {holdback.File{Path: "a", New: true, Size: holdback.MaxSize + 1}, drover.LeftOutLarge},
		"a tracked large file":       {holdback.File{Path: "a", Size: holdback.MaxSize + 1}, ""},
		"an absolute link":           {holdback.File{Path: "node_modules", Link: "/srv/app/node_modules"}, drover.LeftOutLink},
		"a link above the root":      {holdback.File{Path: "a/b", Link: "../../c"}, drover.LeftOutLink},
		"a link in the tree":         {holdback.File{Path: "a/b", Link: "../c"}, ""},
		"in an allowed folder":       {holdback.File{Path: "testdata/tls/key.pem", Content: []byte(key("PRIVATE KEY", "\n"))}, ""},
		"of an allowed pattern":      {holdback.File{Path: "art.psd", New: true, Size: holdback.MaxSize + 1}, ""},
	} {
		var got drover.LeftOutReason
		if faults := rule.Faults(c.file); len(faults) > 0 {
			got = faults[0].Reason
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAMaskedPatchKeepsItsLinesAndItsCode(t *testing.T) {
	added := func(path, content string) string {
		return fmt.Sprintf("diff --git a/%s b/%[1]s\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+%s\n", path, strings.ReplaceAll(content, "\n", "\n+"))
	}
	patch := added(".env", "HOST=db.internal") + added("id", key("RSA PRIVATE KEY", "\n")) + added("local.yml", "copied by the set-up") +
		added("main.go", "connect(\""+value+"\", \""+token+"\")") + added(".env.example", "PORT=8080")
	masked := rule.MaskPatch(patch, []string{"local.yml"})
	for _, secret := range []string{"db.internal", body, "copied by", value, token} {
		if strings.Contains(masked, secret) {
			t.Errorf("%q is left in\n%s", secret, masked)
		}
	}
	for _, code := range []string{"+HOST=", `+connect("[$MY_API_KEY]", "[secret]")`, "+PORT=8080"} {
		if !strings.Contains(masked, code) {
			t.Errorf("%q is gone from\n%s", code, masked)
		}
	}
	if got, want := strings.Count(masked, "\n"), strings.Count(patch, "\n"); got != want {
		t.Errorf("got %d lines, want %d", got, want)
	}
}

func TestASummaryIsShortAndNeverHidesTheGravest(t *testing.T) {
	all := []drover.LeftOut{{Path: "notes.md", Reason: drover.LeftOutIgnored}}
	for i := range 1000 {
		all = append(all, drover.LeftOut{Path: fmt.Sprint("dist/", i), Reason: drover.LeftOutIgnored})
	}
	all = append(all, drover.LeftOut{Path: "dist/key", Reason: drover.LeftOutPrivateKey})
	want := []drover.LeftOut{
		{Path: "dist/key", Reason: drover.LeftOutPrivateKey}, {Path: "dist/", Reason: drover.LeftOutIgnored}, {Path: "notes.md", Reason: drover.LeftOutIgnored},
	}
	if diff := cmp.Diff(want, holdback.Summary(all)); diff != "" {
		t.Error(diff)
	}

	all = nil
	for i := range 100 {
		all = append(all, drover.LeftOut{Path: fmt.Sprint(i), Reason: drover.LeftOutIgnored})
	}
	if got := holdback.Summary(all); len(got) != 30 || got[29].Path != "./" {
		t.Errorf("100 files at the root give %v", got)
	}
}
