package discord

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/textfile"
)

const maxTokenBytes = 4 << 10

func readToken(cfg config.Discord, env []string) (token string, err error) {
	source := cfg.TokenFile
	if source == "" {
		source = "$" + cfg.TokenEnv
		i := slices.IndexFunc(env, func(variable string) bool { return strings.HasPrefix(variable, cfg.TokenEnv+"=") })
		if i < 0 {
			return "", fmt.Errorf("the daemon has no %s; set it and run `drover daemon restart`, or use token_file", source)
		}
		_, token, _ = strings.Cut(env[i], "=")
	} else if token, err = readTokenFile(source); err != nil {
		return "", fmt.Errorf("%s cannot be read (%w); put the bot's token there", source, err)
	}
	token = strings.TrimPrefix(strings.TrimSpace(token), "Bot ")
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return "", fmt.Errorf("%s must hold the bot's token and nothing else", source)
	}
	return token, nil
}

// readTokenFile looks before it opens, since opening a pipe could block for ever.
func readTokenFile(path string) (string, error) {
	if info, err := os.Stat(path); err != nil {
		return "", errors.Unwrap(err)
	} else if !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer file.Close()
	return textfile.Read(file, maxTokenBytes)
}
