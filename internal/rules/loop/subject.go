package loop

import (
	"path"
	"slices"
	"strings"
)

// commandSubject covers what a command works on. It leaves out the numbers
// that tune it and the text that it writes to a file, and reports whether it writes any.
func commandSubject(command string) (h hash, edits bool) {
	line, _, _ := strings.Cut(command, "\n")
	hasDocument := strings.Contains(line, "<<")
	if !hasDocument {
		line = command
	}
	words, ok := split(line, make([]word, 0, 16))
	if !ok {
		return hashCommand(command), false
	}
	if script, ok := unwrap(words); ok {
		return commandSubject(script)
	}
	h = blank
	for len(words) > 0 {
		end := slices.IndexFunc(words, func(w word) bool { return w.operator && !strings.ContainsAny(w.text, "<>") })
		if end < 0 {
			end = len(words)
		}
		if file := written(words[:end]); file != "" {
			h, edits = h.field(file), true
		} else {
			h = h.with(hashUntuned(words[:end]))
		}
		words = words[min(end+1, len(words)):]
	}
	if hasDocument && !edits {
		// The document is a script, which may work on anything.
		return hashCommand(command), false
	}
	return h, edits
}

// written returns the file that a simple command puts its own text into, if any.
func written(words []word) string {
	if len(words) < 3 {
		return ""
	}
	switch path.Base(words[0].text) {
	case "cat", "echo", "printf":
		i := slices.IndexFunc(words, func(w word) bool { return w.operator && (w.text == ">" || w.text == ">>") })
		copies := words[0].text == "cat" && !words[1].operator
		if i > 0 && i+1 < len(words) && !copies {
			return words[i+1].text
		}
	case "sed", "perl":
		if flag := words[1].text; strings.HasPrefix(flag, "-i") || flag == "-pi" {
			if end := slices.IndexFunc(words, func(w word) bool { return w.operator }); end > 0 {
				words = words[:end]
			}
			return words[len(words)-1].text
		}
	}
	return ""
}

func hashUntuned(words []word) hash {
	h := blank
	for i, w := range words {
		// A bare number that no flag takes names something, as in kill 412, and so does one in a sentence.
		bare := skip(w.text, 0, isDigit) == len(w.text) && (i == 0 || !isFlag(words[i-1].text))
		if bare || strings.Contains(w.text, " ") {
			h = h.field(w.text)
		} else {
			h = h.with(hashWithout(w.text, func(string) bool { return true }))
		}
	}
	return h
}

// hashWithout leaves out the unwanted numbers, unless they are part of a name such as part-12 or 12.txt.
func hashWithout(s string, unwanted func(number string) bool) hash {
	h := blank
	for i := 0; i < len(s); {
		end := max(i+1, skip(s, i, isNameChar))
		// One letter may follow, as in sed's 12p.
		number := strings.TrimLeft(s[i:end], "-")
		digits := skip(number, 0, isDigit)
		if digits == 0 || len(number) > digits+1 || !unwanted(number[:digits]) {
			h = h.text(s[i:end])
		}
		i = end
	}
	return h
}

func isNameChar(c byte) bool {
	return isAlnum(c) || c >= 0x80 || c == '/' || c == '.' || c == '_' || c == '-'
}
