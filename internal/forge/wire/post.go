package wire

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	// maxBody is the most characters that GitHub takes in a post, and enough on any forge.
	maxBody   = 65536
	cutNotice = "\n\n… (cut to fit the forge's limit)"
)

// Marked returns a body that fits in a post and holds this marker alone.
func Marked(body, marker string) string {
	end := "\n\n" + forge.Hidden(marker)
	return Fit(forge.WithoutMarkers(body), maxBody-len(end)) + end
}

// Fit cuts a text to a number of characters, and says so if there is room.
func Fit(body string, limit int) string {
	if utf8.RuneCountInString(body) <= limit {
		return body
	}
	if kept := limit - utf8.RuneCountInString(cutNotice); kept >= 0 {
		return string([]rune(body)[:kept]) + cutNotice
	}
	return string([]rune(body)[:max(limit, 0)])
}

// SplitInline tells the comments that can start a thread from those that lack a file or a line.
func SplitInline(comments []forge.Inline) (inline, loose []forge.Inline) {
	for _, comment := range comments {
		if comment.File != "" && comment.Line > 0 {
			inline = append(inline, comment)
		} else {
			loose = append(loose, comment)
		}
	}
	return inline, loose
}

// Fold appends comments to a body. If they are too long together, each part gets an equal share, so none is lost.
func Fold(body string, comments []forge.Inline) string {
	const separator, roomForMarker = "\n\n", 1024
	parts := []string{body}
	for _, comment := range comments {
		where := strings.ReplaceAll(text.Line(comment.File, 300), "`", "'")
		switch {
		case where == "":
			parts = append(parts, comment.Body)
		case comment.Line > 0:
			parts = append(parts, fmt.Sprintf("`%s:%d`\n%s", where, comment.Line, comment.Body))
		default:
			parts = append(parts, fmt.Sprintf("`%s`\n%s", where, comment.Body))
		}
	}
	whole := strings.Join(parts, separator)
	if len(comments) == 0 || Fit(whole, maxBody-roomForMarker) == whole {
		return whole
	}
	for i, part := range parts {
		parts[i] = Fit(part, (maxBody-roomForMarker)/len(parts)-len(separator))
	}
	return strings.Join(parts, separator)
}
