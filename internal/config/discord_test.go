package config_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/config"
)

func TestDiscordMistakes(t *testing.T) {
	const token, channel = `token_env = "T", `, `channels.a = { id = 1, dir = "/d" }`
	for keys, mistake := range map[string]string{
		token + `allowed_users = [1, "2"], ` + channel:        "",
		token + `channels.a = { id = "1", approvals = true }`: "",
		channel:                                                        "needs token_file or token_env",
		token + `token_file = "/t", ` + channel:                        "keep one",
		`token_env = "a.SECRET", ` + channel:                           "name of a variable",
		token + `allowed_users = ["SECRET"], ` + channel:               "Copy User ID",
		token + `api_url = "http://example.com", ` + channel:           "use https",
		token + `allowed_users = [1]`:                                  "needs a channel",
		token + `channels.a = { dir = "/d" }`:                          "needs an id",
		token + `channels.a = { id = 1 }`:                              "nothing to do",
		token + `channels.a = { id = 1, worktree = true }`:             "add dir",
		token + `channels.a = { id = 1, dri = "/d" }`:                  `did you mean "dir"`,
		token + `channels.a = { id = 1, dir = "/d", agent = "cloud" }`: "channels.a.agent",
		token + `channels.a = { id = 1, dir = "/d", policy = "lax" }`:  "channels.a.policy",
		token + channel + `, channels.b = { id = "1", dir = "/e" }`:    "same id",
	} {
		_, err := config.Parse("config.toml", []byte("\ndiscord = { "+keys+" }"))
		if (err == nil) != (mistake == "") || err != nil &&
			(!strings.HasPrefix(err.Error(), "config.toml:2: ") || !strings.Contains(err.Error(), mistake) || strings.Contains(err.Error(), "SECRET")) {
			t.Errorf("%s: got %v, want %q", keys, err, mistake)
		}
	}
}

func TestTheDiscordGuidesConfig(t *testing.T) {
	t.Setenv("HOME", "/home/user")
	guide, err := os.ReadFile("../../docs/discord.md")
	if err != nil {
		t.Fatal(err)
	}
	_, source, _ := strings.Cut(string(guide), "```toml\n")
	source, _, _ = strings.Cut(source, "```")
	cfg := parse(t, source)
	if len(cfg.Discord.AllowedUsers) != 1 || !slices.Contains(cfg.KeyFiles(), "/home/user/.config/drover/discord-token") {
		t.Errorf("got %+v, and the key files %q", cfg.Discord, cfg.KeyFiles())
	}
}
