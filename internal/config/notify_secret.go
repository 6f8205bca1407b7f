package config

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/drover-sh/drover/internal/sys/loopback"
	"github.com/drover-sh/drover/internal/sys/textfile"
)

// The errors here never show a value. Each is a clause to follow the key's name.

// Load returns the secret as it is now, or "" if none is configured.
func (s TargetSecret) Load(getenv func(string) string) (string, error) {
	var content string
	switch {
	case s.Env != "":
		if content = getenv(s.Env); content == "" {
			return "", fmt.Errorf("is to come from %s, which the daemon does not have; export it, then use `drover daemon restart`", s.Env)
		}
	case s.File != "":
		data, err := ReadFile(s.File)
		if err == nil {
			content, err = textfile.Decode(data)
		}
		if err != nil {
			return "", fmt.Errorf("cannot be read: %w", err)
		}
	default:
		return s.Value, nil
	}
	words := strings.Fields(content)
	if len(words) != 1 {
		return "", fmt.Errorf("must be all that %s holds", cmp.Or(s.Env, s.File))
	}
	return words[0], nil
}

// Address checks the target's URL.
func (t Target) Address(raw string) (*url.URL, error) {
	address, err := url.Parse(raw)
	if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, errors.New(`must be a URL that starts with "https://"`)
	}
	// A server on one's own network often has no certificate, and no password to lose.
	hasPassword := t.Kind == TargetSlack || t.Kind == TargetDiscord || t.Token != TargetSecret{} || address.User != nil
	if hasPassword && address.Scheme == "http" && !loopback.Host(address.Hostname()) {
		return nil, errors.New("would show a secret to the network; use https")
	}
	if t.Kind == TargetNtfy {
		address.Path, address.RawPath = strings.TrimSuffix(address.Path, "/"), ""
		const allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
		if topic := address.Path[strings.LastIndex(address.Path, "/")+1:]; topic == "" || len(topic) > 64 || strings.Trim(topic, allowed) != "" {
			return nil, errors.New(`must end in a topic of up to 64 letters, digits, "_" and "-", as in "https://ntfy.sh/TOPIC"`)
		}
	}
	return address, nil
}

// SigningKey reads a secret in the form of Standard Webhooks.
func SigningKey(secret string) ([]byte, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err != nil || len(key) < 24 {
		return nil, errors.New("must be \"whsec_\" and 24 or more bytes in base64; make one with `echo whsec_$(openssl rand -base64 32)`")
	}
	return key, nil
}
