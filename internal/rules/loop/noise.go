package loop

import "strings"

// hashOutput covers every byte of an output but its noise: what differs between
// two runs that did the same. A number or an id with nothing to show that it is
// noise may be a count or a commit, and stays.
func hashOutput(s string) hash {
	h := blank
	for i := 0; i < len(s); {
		if !isAlnum(s[i]) {
			h = h.char(s[i])
			i++
			continue
		}
		end := skip(s, i, isAlnum)
		if keep, length := noise(s[:i], s[i:], end-i); length > 0 {
			h, i = h.text(s[i:i+keep]).char(0), i+length
		} else {
			h, i = h.text(s[i:end]), end
		}
	}
	return h
}

// noise looks at the start of s, which is a word of the given size. If the length is not zero, s[keep:length] is noise.
func noise(before, s string, size int) (keep, length int) {
	if strings.HasSuffix(before, "/tmp/") || strings.HasSuffix(before, "/T/") {
		if length = tempName(s); length > 0 {
			return 0, length
		}
	}
	if !isDigit(s[0]) {
		return labelled(s, size)
	}
	if size == len("25T08") && s[2] == 'T' {
		if length = clock(s[3:]); length > 0 {
			return 3, 3 + length
		}
	}
	if !strings.HasSuffix(before, ":") || isLogTime(before) {
		if length = clock(s); length > 0 {
			return 0, length
		}
	}
	if isAddress(s[:size]) || isLocalPort(before, s[:size]) {
		return 0, size
	}
	return 0, duration(s)
}

// isLogTime reports whether a web server's date, as in 25/Dec/2026:, ends the text.
func isLogTime(before string) bool {
	return len(before) >= 6 && before[len(before)-6] == '/' && skip(before, len(before)-5, isDigit) == len(before)-1
}

// clock returns the length of a time of day such as 8:42:04.123.
func clock(s string) int {
	i := skip(s, 0, isDigit)
	if i == 0 || i > 2 {
		return 0
	}
	for range 2 {
		if at(s, i) != ':' || skip(s, i+1, isDigit) != i+3 {
			return 0
		}
		i += 3
	}
	if (at(s, i) == '.' || at(s, i) == ',') && isDigit(at(s, i+1)) {
		i = skip(s, i+1, isDigit)
	}
	return i
}

// duration returns the length of a time such as 12 ms or 1m2.5s.
func duration(s string) int {
	i := number(s, 0)
	for _, unit := range []byte("hm") {
		if next := i + 1; at(s, i) == unit {
			if at(s, next) == ' ' {
				next++
			}
			if isDigit(at(s, next)) {
				i = number(s, next)
			}
		}
	}
	if at(s, i) == ' ' {
		i++
	}
	if strings.HasPrefix(s[i:], "µ") {
		i += len("µ")
	}
	end := skip(s, i, isAlnum)
	switch s[i:end] {
	case "ns", "us", "ms", "s", "sec", "secs", "second", "seconds", "milliseconds":
		// A unit that runs on is a rate or a name, as in ns/op and us-east-1.
		if strings.IndexByte("/-_.", at(s, end)) < 0 || !isAlnum(at(s, end+1)) {
			return end
		}
	}
	return 0
}

func number(s string, i int) int {
	i = skip(s, i, isDigit)
	if at(s, i) == '.' && isDigit(at(s, i+1)) {
		i = skip(s, i+1, isDigit)
	}
	return i
}

// isAddress takes what is too long for a 32-bit value and too short for a digest.
func isAddress(word string) bool {
	digits, ok := strings.CutPrefix(word, "0x")
	return ok && len(digits) > 8 && len(digits) <= 16 && skip(digits, 0, isHex) == len(digits)
}

// isLocalPort reports whether the word is a port that the system picked.
func isLocalPort(before, word string) bool {
	return len(word) == 5 && word >= "32768" && skip(word, 0, isDigit) == len(word) &&
		(strings.HasSuffix(before, "127.0.0.1:") || strings.HasSuffix(before, "localhost:") || strings.HasSuffix(before, "[::1]:"))
}
