package config

// Discord is the chat bridge.
type Discord struct{}

func defaultDiscord() Discord { return Discord{} }

func (*Discord) keys() table { return table{} }

func (*Discord) settle(entry) error { return nil }

func (*Config) checkChannels(entry) error { return nil }
