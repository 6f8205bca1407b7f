package config

import (
	"maps"
	"slices"
	"strconv"

	"github.com/drover-sh/drover/internal/notify/chat"
)

// Discord is the chat bridge.
type Discord struct {
	// TokenEnv and TokenFile say where the bot's token is. Exactly one is set if
	// there is a [discord] table.
	TokenEnv, TokenFile string
	// AllowedUsers may be empty. If that were a mistake, the last good settings
	// would stay in force, and with them the very users who were struck off.
	AllowedUsers []chat.ID
	// APIURL is the root of the REST API. It is empty unless the file sets it.
	APIURL   string
	Channels map[string]Channel
}

// A Channel is a place where the bridge listens, reports, or both.
type Channel struct {
	ID chat.ID
	// Dir is where its sessions work. Without one it takes no tasks.
	Dir                  string
	Agent, Model, Policy string
	Worktree             bool
	Verify               string
	// AllMessages makes a task of a message that does not mention the bot.
	AllMessages bool
	// Schedules are those whose runs it hears of, and "*" stands for all.
	Schedules []string
	// Approvals brings it those of sessions that have no thread.
	Approvals bool
}

// Configured reports whether the file has a [discord] table.
func (d Discord) Configured() bool { return len(d.Channels) > 0 }

// Channel returns the one with an id.
func (d Discord) Channel(id chat.ID) (name string, channel Channel, found bool) {
	for name, channel := range d.Channels {
		if channel.ID == id {
			return name, channel, true
		}
	}
	return "", Channel{}, false
}

// Reports says whether the channel hears of a schedule's runs.
func (c Channel) Reports(schedule string) bool {
	return schedule != "" && (slices.Contains(c.Schedules, schedule) || slices.Contains(c.Schedules, "*"))
}

func (d *Discord) keys() table {
	return table{
		"token_env":     variableName(&d.TokenEnv),
		"token_file":    absolutePath(&d.TokenFile),
		"api_url":       apiURL(&d.APIURL, "https://discord.com/api/v9", "token_file"),
		"allowed_users": listOf(&d.AllowedUsers, func(id *chat.ID) value { return discordID(id, "User") }),
		// As a plain value, it is never suggested as the home of a stray "dir" or "policy".
		"channels": value(func(e entry) error {
			d.Channels = map[string]Channel{}
			return named[Channel, *Channel](d.Channels).read(e)
		}),
	}
}

func (d *Discord) settle(e entry) error {
	switch {
	case d.TokenEnv == "" && d.TokenFile == "":
		return e.errorf("[%s] needs token_file or token_env, which says where the bot's token is", e)
	case d.TokenEnv != "" && d.TokenFile != "":
		return e.errorf("[%s] has both token_env and token_file; keep one", e)
	case len(d.Channels) == 0:
		return e.errorf("[%s] needs a channel; add [%[1]s.channels.NAME] with its id and a dir", e)
	}
	taken := map[chat.ID]string{}
	for _, name := range slices.Sorted(maps.Keys(d.Channels)) {
		id := d.Channels[name].ID
		if other, twice := taken[id]; twice {
			channel := e.under("channels").under(name)
			return channel.errorf("[%s] has the same id as channel %s; make one table of the two", channel, quote(other))
		}
		taken[id] = name
	}
	return nil
}

func (c *Channel) keys() table {
	return table{
		"id":           discordID(&c.ID, "Channel"),
		"dir":          absolutePath(&c.Dir),
		"agent":        word(&c.Agent),
		"model":        word(&c.Model),
		"policy":       word(&c.Policy),
		"worktree":     boolean(&c.Worktree),
		"verify":       shellCommand(&c.Verify),
		"all_messages": boolean(&c.AllMessages),
		"schedules":    names(&c.Schedules, `["nightly"]`),
		"approvals":    boolean(&c.Approvals),
	}
}

func (c *Channel) settle(e entry) error {
	switch {
	case c.ID == 0:
		return e.errorf(`[%s] needs an id; turn on Discord's Developer Mode and use "Copy Channel ID"`, e)
	case c.Dir != "":
		return nil
	}
	for _, key := range []string{"agent", "model", "policy", "worktree", "verify", "all_messages"} {
		if child, set := e.child(key); set {
			return child.errorf("%s is for tasks, which need a folder to work in; add dir", child)
		}
	}
	if len(c.Schedules) == 0 && !c.Approvals {
		return e.errorf("[%s] has nothing to do; give it a dir for tasks, or schedules or approvals to report", e)
	}
	return nil
}

// checkChannels has to run last, since agents and policies may come later in the file.
func (c *Config) checkChannels(channels entry) error {
	for _, channel := range channels.children() {
		_, unknown := c.Policies.Get(c.Discord.Channels[channel.key()].Policy)
		if err := channel.blame("policy", unknown); err != nil {
			return err
		}
	}
	return c.checkPlayers(channels)
}

// discordID takes an id with or without quotes. It never shows what it refuses,
// which may be the token.
func discordID(into *chat.ID, of string) value {
	return func(e entry) error {
		n, _ := e.value.(int64)
		var err error
		if s, quoted := e.value.(string); quoted {
			n, err = strconv.ParseInt(s, 10, 64)
		}
		if err != nil || n <= 0 {
			return e.errorf(`%s takes the digits of an id, not a name; turn on Discord's Developer Mode and use "Copy %s ID"`, e, of)
		}
		*into = chat.ID(n)
		return nil
	}
}
