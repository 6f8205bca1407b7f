package config_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/config"
)

func TestAccountMistakesAreRefusedWithoutShowingAKey(t *testing.T) {
	for source, want := range map[string]string{
		"[accounts.claude]":                                    "needs config_dir, key_env or key_file",
		"accounts.claude.key_env = 'sk-secret'":                "name of a variable",
		"accounts.claude.key_file = 'sk-secret'":               "must be a path",
		"accounts.claude.key = 'sk-secret'":                    `did you mean "key_env"`,
		"accounts.claude = { key_env = 'K', key_file = '/k' }": "keep one",
		"accounts.wrok.key_env = 'K'":                          "no agent uses [accounts.wrok]",
		"agents.gemini.auth_method = 'oauth-personal'":         `only for kind = "acp" without a preset`,
		"agents.claude.preset = 'gemini'":                      `only for kind = "acp"`,
	} {
		_, err := config.Parse("config.toml", []byte(source))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sk-secret") {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}
