package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/notify/notice"
)

func TestTargets(t *testing.T) {
	c := parse(t, `
		notify.lan = { kind = "ntfy", url = "http://nas.test/topic", on = ["failed", "approval"], long_wait = "1h", timeout = "5s" }
		notify.hook = { kind = "webhook", url_env = "HOOK_URL", secret_file = "/keys/hook" }`)
	want := config.Notify{
		"lan": {
			Kind: config.TargetNtfy, URL: config.TargetSecret{Value: "http://nas.test/topic"},
			On: []drover.NotificationType{drover.NotifyFailed, drover.NotifyApproval}, LongWait: time.Hour, Timeout: 5 * time.Second,
		},
		"hook": {
			Kind: config.TargetWebhook, URL: config.TargetSecret{Env: "HOOK_URL"}, Secret: config.TargetSecret{File: "/keys/hook"},
			On: notice.Types(), LongWait: 15 * time.Minute, Timeout: 30 * time.Second,
		},
	}
	if diff := cmp.Diff(want, c.Notify) + cmp.Diff([]string{"/keys/hook"}, c.KeyFiles()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTargetMistakesAreRefusedWithoutShowingASecret(t *testing.T) {
	for source, want := range map[string]string{
		"notify.url = 'https://h.test/hush'":                                   "such as [notify.phone]",
		"notify.x.url = 'https://h.test/hush'":                                 "needs a kind",
		"notify.x.kind = 'email'":                                              `one of "command"`,
		"notify.x.kind = 'command'":                                            "needs a command",
		"notify.x.kind = 'slack'":                                              "needs url, url_env or url_file",
		"notify.x.uri = 'https://h.test/hush'":                                 `did you mean "url"`,
		"notify.x.url_env = 'https://h.test/hush'":                             "name of a variable",
		"notify.x.url_file = 'https://h.test/hush'":                            "must be a path",
		"notify.x.url = ''":                                                    "must be a string",
		"notify.x.on = ['done']":                                               `one of "finished"`,
		"notify.x.on = []":                                                     "leave it out",
		"notify.x = { kind = 'slack', url = 'h.test/hush' }":                   "must be a URL",
		"notify.x = { kind = 'slack', url = 'https://h.test/%hush' }":          "must be a URL",
		"notify.x = { kind = 'slack', url = 'http://h.test/hush' }":            "use https",
		"notify.x = { kind = 'slack', url = 'https://h/hush', url_env = 'U' }": "both url and url_env",
		"notify.x = { kind = 'slack', url_env = 'U', token = 'hush' }":         "of no use",
		"notify.x = { kind = 'ntfy', url = 'http://h/t', token = 'hush' }":     "use https",
		"notify.x = { kind = 'ntfy', url = 'https://hush.test' }":              "end in a topic",
		"notify.x = { kind = 'ntfy', url = 'https://h.test/hush.hush' }":       "end in a topic",
		"notify.x = { kind = 'webhook', url_env = 'U', secret = 'hush' }":      "openssl rand",
	} {
		_, err := config.Parse("config.toml", []byte(source))
		if err == nil || !strings.HasPrefix(err.Error(), "config.toml:1: ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func TestASecretFileIsReadAsAnyEditorWroteIt(t *testing.T) {
	secret := config.TargetSecret{File: filepath.Join(t.TempDir(), "secret")}
	for content, want := range map[string]string{"\ufeffhush\r\n": "hush", "hush\nhush\n": "", "": ""} {
		if err := os.WriteFile(secret.File, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := secret.Load(nil); got != want || (err == nil) != (want != "") || err != nil && strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: got %q and %v", content, got, err)
		}
	}
}
