package loop

import (
	"path"
	"strings"
)

// hashCommand is the same for commands that differ only in spacing, quoting,
// comments and the order of neighbouring flags.
func hashCommand(command string) hash {
	words, ok := split(command, make([]word, 0, 16))
	if !ok {
		return blank.field(strings.TrimSpace(command))
	}
	if script, ok := unwrap(words); ok {
		return hashCommand(script)
	}
	if last := len(words) - 1; last > 0 && words[last] == (word{text: ";", operator: true}) {
		words = words[:last]
	}

	// Flags are summed, since a sum has no order. Most keep their place among
	// the other words, any of which may be their value.
	h := blank
	var flags, floating hash
	for _, w := range words {
		switch {
		case w.operator, w.text == "--":
			h, flags, floating = h.with(flags).with(floating).field(w.text), 0, 0
			if w.operator {
				h = h.char(live)
			}
		case floats(w.text):
			floating += hashFlag(w.text)
		case isFlag(w.text):
			flags += hashFlag(w.text)
		default:
			h, flags = h.with(flags).field(w.text), 0
		}
	}
	return h.with(flags).with(floating)
}

// unwrap returns the script of a command such as /bin/bash -lc 'make test'.
func unwrap(words []word) (script string, ok bool) {
	if len(words) != 3 || words[1].text != "-c" && words[1].text != "-lc" {
		return "", false
	}
	shell := path.Base(words[0].text)
	// The shell is left out of the hash, so sh, which lacks much of their syntax, is not among these.
	return words[2].text, shell == "bash" || shell == "zsh"
}

// isFlag is false for a negative number, and for a flag with a file or a script attached.
func isFlag(s string) bool {
	name := strings.TrimLeft(s, "-")
	return name != s && isLetter(at(name, 0)) && !strings.ContainsAny(name, "/. ")
}

// floats reports whether a flag commonly takes no value and may stand anywhere.
func floats(s string) bool {
	switch s {
	case "-v", "-vv", "-q", "-x", "--verbose", "--quiet", "--silent":
		return true
	}
	return false
}

// hashFlag takes a short cluster such as -rn letter by letter.
func hashFlag(flag string) hash {
	if len(flag) > len("-abc") || skip(flag, 1, isLetter) < len(flag) {
		return blank.text(flag).mixed()
	}
	var sum hash
	for i := 1; i < len(flag); i++ {
		sum += blank.char(flag[i]).mixed()
	}
	return sum
}
