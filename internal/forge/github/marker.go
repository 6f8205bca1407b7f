package github

import (
	"unicode/utf8"

	"github.com/drover-sh/drover/internal/forge"
)

const (
	// maxBody is the most characters that GitHub takes in a post.
	maxBody   = 65536
	cutNotice = "\n\n… (cut to fit GitHub's limit)"
)

// marked returns a body that fits in a post and holds this marker alone.
func marked(body, marker string) string {
	end := "\n\n" + forge.Hidden(marker)
	return fit(forge.WithoutMarkers(body), maxBody-len(end)) + end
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
