package codex

import (
	"path"
	"slices"
	"strings"
)

// unwrap leaves out the shell that Codex puts around a command, where the script
// is one word of plain quoting.
func unwrap(command string) string {
	words := strings.SplitN(command, " ", 3)
	if len(words) < 3 || !isShell(words[0]) || words[1] != "-c" && words[1] != "-lc" {
		return command
	}
	if script, ok := unquote(words[2]); ok {
		return script
	}
	return command
}

func isShell(program string) bool {
	return path.IsAbs(program) && slices.Contains([]string{"bash", "sh", "zsh"}, path.Base(program))
}

// unquote reads one word as a shell would. It reports false for more words than
// one, and for a word that a shell might expand.
func unquote(word string) (string, bool) {
	var (
		text  strings.Builder
		quote byte
	)
	for i := 0; i < len(word); i++ {
		switch c := word[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == '"' && c == '\\' && i+1 < len(word) && strings.IndexByte("\"\\$`", word[i+1]) >= 0:
			i++
			text.WriteByte(word[i])
		case quote == '"' && strings.IndexByte("\\$`", c) >= 0,
			quote == 0 && strings.IndexByte(" \t\n\\$`|&;<>()*?[{~#", c) >= 0:
			return "", false
		default:
			text.WriteByte(c)
		}
	}
	return text.String(), quote == 0
}
