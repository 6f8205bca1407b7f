package github

import (
	"net/url"
	"strings"
	"unicode/utf8"
)

const (
	// maxBody is the most characters that GitHub takes in a post.
	maxBody     = 65536
	markerStart = "<!-- drover:"
	cutNotice   = "\n\n… (cut to fit GitHub's limit)"
)

// Has reports whether drover posted the comment with a marker. Anyone can copy a marker, so only the token's own
// posts count.
func (c Comment) Has(marker string) bool { return c.Own && strings.Contains(c.Body, hidden(marker)) }

// Marked reports whether drover posted the comment with any marker, which tells it from what the token's user
// wrote by hand.
func (c Comment) Marked() bool { return c.Own && strings.Contains(c.Body, markerStart) }

// endsInMarker tells a post of drover's from a reply that quotes one.
func endsInMarker(body string) bool {
	body = strings.TrimSpace(body)
	return strings.HasPrefix(body[strings.LastIndex(body, "\n")+1:], markerStart)
}

func hidden(marker string) string { return markerStart + url.PathEscape(marker) + " -->" }

// marked returns a body that fits in a post and holds this marker alone. The body may quote a stranger, whose
// markers must not become ours.
func marked(body, marker string) string {
	body = strings.ReplaceAll(body, markerStart, "&lt;"+markerStart[1:])
	end := "\n\n" + hidden(marker)
	return fit(body, maxBody-len(end)) + end
}

// fit cuts a text to a number of characters, and says so if there is room.
func fit(body string, limit int) string {
	if utf8.RuneCountInString(body) <= limit {
		return body
	}
	if kept := limit - utf8.RuneCountInString(cutNotice); kept >= 0 {
		return string([]rune(body)[:kept]) + cutNotice
	}
	return string([]rune(body)[:max(limit, 0)])
}
