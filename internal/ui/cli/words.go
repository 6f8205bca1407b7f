package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

const separator = words.Separator

// ago is coarser than span, for a column.
func ago(then, now time.Time) string {
	switch d := now.Sub(then); {
	case d < 2*time.Hour:
		return words.Span(d)
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h", d/time.Hour)
	default:
		return fmt.Sprintf("%d d", d/(24*time.Hour))
	}
}

// describeWait says why work waits, until when, and what frees it.
func describeWait(out *stream, wait drover.Wait, now time.Time) string {
	parts := []string{clean(wait.Label)}
	switch {
	case wait.Until != nil && wait.Cause == drover.WaitContinue:
		parts = append(parts, words.Until("continuing", *wait.Until, now))
	case wait.Until != nil && wait.Cause == drover.WaitApproval:
		parts = append(parts, words.Until("denied", *wait.Until, now))
	case wait.Until != nil:
		parts = append(parts, words.Until("next try", *wait.Until, now))
	}
	if wait.Limit > 0 {
		parts = append(parts, describeCount(out, wait.Count, wait.Limit))
	}
	if wait.Remedy != "" && wait.Cause != drover.WaitContinue {
		parts = append(parts, out.paint(quiet, "to free it: "+wait.Remedy))
	}
	return strings.Join(parts, separator)
}

// waitNotes is the note under a row whose work waits, and is empty for any other.
func waitNotes(out *stream, wait *drover.Wait, now time.Time) []string {
	if wait == nil {
		return nil
	}
	return []string{describeWait(out, *wait, now)}
}

// describeCount turns yellow from 90% of the limit.
func describeCount(out *stream, count, limit int) string {
	countTone := plain
	if count*10 >= limit*9 {
		countTone = warning
	}
	return out.paint(countTone, fmt.Sprintf("%d/%d", count, limit))
}

// shortPath writes the user's home as ~.
func shortPath(path string) string {
	if dir, err := os.UserHomeDir(); err == nil && dir != "/" && strings.HasPrefix(path+"/", dir+"/") {
		return "~" + path[len(dir):]
	}
	return path
}

// standing is a message's outcome, or else what it is doing.
func standing(out *stream, message drover.Message) string {
	return out.paintAs(words.Standing(message))
}

// describeEnd is the last line about a message.
func describeEnd(out *stream, message drover.Message) string {
	facts := append(words.Ending(message), "message "+string(message.ID))
	line := standing(out, message) + out.paint(quiet, separator+strings.Join(facts, separator))
	if work := words.Branch(message.Branch); work != "" {
		line += "\n" + clean(work)
	}
	if sentence := words.Explanation(message); sentence != "" {
		line += "\n" + clean(sentence)
	}
	return strings.Join(slices.Concat([]string{line}, describeChanges(out, message), describeDenials(out, message)), "\n")
}

// describeDenials lists what a message could not do, which a person may have to.
func describeDenials(out *stream, message drover.Message) []string {
	var lines []string
	for _, denial := range message.Denials {
		call := text.Line(words.Tool(denial.Tool)+" "+denial.Tool.Summary, outputLength)
		lines = append(lines, out.paint(warning, "denied: ")+call+out.paint(quiet, separator+denial.Rule))
	}
	if more := message.Denied - len(message.Denials); more > 0 {
		lines = append(lines, out.paint(quiet, fmt.Sprintf("and %d more denied", more)))
	}
	return lines
}
