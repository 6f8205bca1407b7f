package chat

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

const lineLength = 400

// Plain returns one line that shows as it is, but for commands in backticks.
func Plain(s string) string {
	var line strings.Builder
	spans := strings.Split(text.Line(s, lineLength), "`")
	for i, span := range spans {
		switch inCode := i%2 == 1; {
		case inCode && i < len(spans)-1 && span != "" && (i == 1 || spans[i-1] != ""):
			line.WriteString("`" + span + "`")
		case inCode:
			line.WriteString("'" + escape(span))
		default:
			line.WriteString(escape(span))
		}
	}
	return line.String()
}

func escape(s string) string {
	var escaped strings.Builder
	for _, r := range s {
		if strings.ContainsRune(`\*_~|<>[]#`, r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// block shows text as code. What could hide or reorder part of it is spelled
// out, and a zero-width space keeps its backticks from ending the block.
func block(s string) string {
	var code strings.Builder
	var last rune
	for _, r := range s {
		switch {
		case text.IsUnsafe(r) || unicode.Is(unicode.Cf, r):
			fmt.Fprintf(&code, `\u%04x`, r)
		case r == '`' && last == '`':
			code.WriteString("\u200b`")
		default:
			code.WriteRune(r)
		}
		last = r
	}
	return fence + "\n" + code.String() + closing
}

// moment is shown in each reader's own zone.
func moment(t time.Time) string { return fmt.Sprintf("<t:%d:t> (<t:%[1]d:R>)", t.Unix()) }

func who(actor drover.Actor) string {
	if user := idAfter(actorPrefix, string(actor)); user != 0 {
		return "<@" + user.String() + ">"
	}
	return Plain(string(actor))
}
