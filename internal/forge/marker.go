package forge

import (
	"net/url"
	"slices"
	"strings"
)

const markerStart = "<!-- drover:"

// Has reports whether drover posted the comment with a marker. Anyone can copy a marker, so only the token's own
// posts count.
func (c Comment) Has(marker string) bool { return c.Own && strings.Contains(c.Body, Hidden(marker)) }

// Marked reports whether drover posted the comment with any marker, which tells it from what the token's user
// wrote by hand.
func (c Comment) Marked() bool { return c.Own && strings.Contains(c.Body, markerStart) }

// EndsInMarker tells a post of drover's from a reply that quotes one.
func EndsInMarker(body string) bool { return strings.HasPrefix(lastLine(body), markerStart) }

// MarkerOf returns the marker in which a post ends, if any. Anyone can write one.
func MarkerOf(body string) string {
	if !EndsInMarker(body) {
		return ""
	}
	marker, _ := url.PathUnescape(strings.TrimSuffix(lastLine(body)[len(markerStart):], " -->")) // A spoiled one is none.
	return marker
}

func lastLine(body string) string {
	body = strings.TrimSpace(body)
	return body[strings.LastIndex(body, "\n")+1:]
}

// Hidden is a marker as a post holds it, where readers do not see it.
func Hidden(marker string) string { return markerStart + url.PathEscape(marker) + " -->" }

// WithoutMarkers spoils the markers in a text. It may quote a stranger, whose markers must not become ours.
func WithoutMarkers(body string) string {
	return strings.ReplaceAll(body, markerStart, "&lt;"+markerStart[1:])
}

// Trusted reports whether a comment is from the token's user, from a person with write access, or from a listed
// bot. It ignores the suffix [bot], which people leave out.
func (c Comment) Trusted(bots []string) bool {
	bare := func(login string) string { return strings.ToLower(strings.TrimSuffix(login, "[bot]")) }
	return c.Own || c.CanWrite && !c.Bot || (c.Bot || c.MayBeBot) && slices.ContainsFunc(bots, func(listed string) bool { return bare(listed) == bare(c.Author) })
}
