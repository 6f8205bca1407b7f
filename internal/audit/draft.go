package audit

import (
	"strings"

	"github.com/drover-sh/drover"
)

// A Draft is what [Head.Append] makes of an event, with gaps for a database to fill in as it numbers the event.
// The gaps are those of SQL's format: %1$s for the cursor, %2$s for the chain's new length and %3$s for its
// last hash. Line also has %4$s, for the hash of Covered.
type Draft struct{ Covered, Line string }

// Only a key has a bare quote before and after it, and each of these comes once.
var gaps = strings.NewReplacer("%", "%%",
	`"original_event_uid":"0"`, `"original_event_uid":"%1$s"`, `"sequence":0`, `"sequence":%2$s`, `"prev_hash":""`, `"prev_hash":"%3$s"`)

// DraftOf returns the draft of an event that the trail [Keeps].
func DraftOf(event drover.Event) (Draft, error) {
	event.Cursor = "0"
	r := translate(event)
	blank, err := r.canonical()
	covered := gaps.Replace(string(blank))
	return Draft{Covered: covered, Line: lineOf([]byte(covered), "%4$s")}, err
}
