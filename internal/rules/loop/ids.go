package loop

import "strings"

const (
	// maxID bounds how far a look ahead goes, which keeps the cost of an output linear.
	maxID       = 80
	epochDigits = 10
)

// labelled finds noise by the word before it, as in pid=412 or "request_id": "7f3a".
// The word starts s and has the given size. If the length is not zero, s[keep:length] is noise.
func labelled(s string, size int) (keep, length int) {
	var buffer [len("correlationid")]byte
	if size > len(buffer) {
		return 0, 0
	}
	for i := range size {
		buffer[i] = lower(s[i])
	}
	s = s[:min(len(s), maxID)]
	switch string(buffer[:size]) {
	case "pid", "ppid", "goroutine", "elapsed":
		return numberAfter(s, size)
	case "ts", "timestamp":
		// A shorter number may be the line in cart.ts:12.
		if keep, length = numberAfter(s, size); length-keep >= epochDigits {
			return keep, length
		}
	case "duration":
		if strings.HasPrefix(s[size:], "_") {
			size = skip(s, size+1, isLetter)
		}
		return numberAfter(s, size)
	case "node", "pytest":
		// As in (node:412) and /tmp/pytest-of-root/pytest-7/.
		if keep, length = size+1, skip(s, size+1, isDigit); length > keep &&
			(s[size] == ':' && at(s, length) == ')' || s[size] == '-' && at(s, length) == '/') {
			return keep, length
		}
	case "request", "req", "trace", "span", "correlation", "chunk":
		if next := skip(s, size, isGap); strings.EqualFold(s[next:skip(s, next, isAlnum)], "id") {
			return idAfter(s, next+len("id"))
		}
		if strings.HasPrefix(s, "req_") && skip(s, size+1, isAlnum) >= len("req_")+12 {
			return idAfter(s, size)
		}
	case "requestid", "reqid", "traceid", "spanid", "correlationid", "toolu":
		return idAfter(s, size)
	}
	return 0, 0
}

func isGap(c byte) bool { return strings.IndexByte(` :="'_-\`, c) >= 0 }

func isIDChar(c byte) bool { return isAlnum(c) || c == '-' || c == '_' }

func numberAfter(s string, label int) (keep, length int) {
	keep = skip(s, label, isGap)
	if !isDigit(at(s, keep)) {
		return 0, 0
	}
	length = number(s, keep)
	if next := at(s, length); isLetter(next) || strings.IndexByte("%/:-", next) >= 0 {
		return 0, 0 // The number is the start of something else.
	}
	return keep, length
}

func idAfter(s string, label int) (keep, length int) {
	keep = skip(s, label, isGap)
	length = skip(s, keep, isIDChar)
	// A short number is more likely a count, and a word is no id.
	id := s[keep:length]
	if len(id) < 6 || skip(id, 0, isLetter) == len(id) && skip(id, 0, isHex) < len(id) {
		return 0, 0
	}
	return keep, length
}

// tempName returns the length of a made-up name in the temporary folder, and zero for one that somebody chose.
func tempName(s string) int {
	s = s[:min(len(s), maxID)]
	end := skip(s, 0, isIDChar)
	if strings.HasPrefix(s, "tmp.") {
		return skip(s, len("tmp."), isAlnum) // mktemp's
	}
	name := s[:end]
	tail := name[strings.LastIndexAny(name, "-_")+1:]
	switch {
	case strings.HasPrefix(name, "tmp") && len(name) == len("tmp")+8 && strings.Count(name, "_") < 2, // Python's
		isLetter(at(tail, 0)) && len(tail)-len(strings.TrimRight(tail, "0123456789")) > len("20261225"), // Go's
		len(tail) >= 6 && strings.ToLower(tail[1:]) != tail[1:]:                                         // mkdtemp's
		return end
	}
	return 0
}
