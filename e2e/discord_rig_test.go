package e2e_test

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/discordapi"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// A bridged user has Discord, with a channel for tasks and one for reports.
type bridged struct {
	*discordapi.Server
	// work takes tasks for the default agent, in the user's folder. alerts gets
	// every schedule's runs, and the approvals of sessions that began elsewhere.
	work, alerts *discordapi.Channel
}

// addDiscord appends the bridge to the config, so it comes after whatever else
// writes that. workKeys are further lines for the work channel.
func (u *user) addDiscord(workKeys ...string) bridged {
	u.Helper()
	d := bridged{Server: discordapi.New(u.T)}
	d.work, d.alerts = d.Channel("work"), d.Channel("alerts")
	token, config := filepath.Join(u.box.Home, "discord-token"), filepath.Join(u.home, "config.toml")
	u.write(token, discordapi.Token+"\n")
	u.configure(u.read(config) + fmt.Sprintf(`
[discord]
api_url = %q
token_file = %q
allowed_users = [%q]

[discord.channels.alerts]
id = %q
approvals = true
schedules = ["*"]

[discord.channels.work]
id = %q
dir = %q
%s
`, d.URL(), token, discordapi.Owner, d.alerts.ID, d.work.ID, u.box.Work, strings.Join(workKeys, "\n")))
	return d
}

// useDiscord is addDiscord, and returns once the daemon runs and the bot is connected.
func (u *user) useDiscord(workKeys ...string) bridged {
	u.Helper()
	d := u.addDiscord(workKeys...)
	u.exits(0, "daemon", "restart")
	d.AwaitBot()
	return d
}

// task is what the owner writes to open a session.
func (d bridged) task(prompt string, files ...discordapi.File) *discordapi.Message {
	return d.work.Say(discordapi.Owner, discordapi.Mention+" "+prompt, files...)
}

func (u *user) reconfigure(old, replacement string) {
	u.Helper()
	config := u.read(filepath.Join(u.home, "config.toml"))
	assert.Contains(u, config, old)
	u.configure(strings.Replace(config, old, replacement, 1))
}

// awaitWarning waits until the status has one with some text, or for "" has none.
func (u *user) awaitWarning(text string) {
	u.Helper()
	client, err := drover.NewClient(drover.Options{Home: u.home})
	assert.NoError(u, err)
	defer client.Close()
	u.eventually(patience, fmt.Sprintf("the warning %q", text), func() bool {
		status, err := client.Status(u.Context(), false)
		assert.NoError(u, err)
		warnings := strings.Join(status.Warnings, "\n")
		return strings.Contains(warnings, text) && (text != "" || warnings == "")
	})
}
