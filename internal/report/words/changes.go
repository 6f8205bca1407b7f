package words

import (
	"fmt"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

const nameLength = 200

// Names lists the first few on one line, and counts the rest.
func Names(names drover.Names) string {
	shown := make([]string, len(names.First))
	for i, name := range names.First {
		shown[i] = text.Line(name, nameLength)
	}
	list := strings.Join(shown, ", ")
	if more := names.Count - len(shown); more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return list
}

// Changed is empty if a message changed no file.
func Changed(changes *drover.Changes) string {
	switch {
	case changes == nil:
		return ""
	case changes.Undone:
		return "undone"
	case changes.Files > 0:
		return Count(changes.Files, "file") + " changed"
	}
	return ""
}

// Harms has a sentence for each kind of harm that a message did, until it is undone or kept.
func Harms(changes *drover.Changes) string {
	if changes == nil || changes.Undone || changes.Kept {
		return ""
	}
	var sentences []string
	for _, harm := range changes.Harms {
		sentences = append(sentences, fmt.Sprintf(harmSentence(harm.Kind), Names(harm.Names)))
	}
	return strings.Join(sentences, " ")
}

func harmSentence(kind drover.HarmKind) string {
	switch kind {
	case drover.HarmGitCode:
		return "It changed what git runs, so look before you use git there: %s."
	case drover.HarmRepository:
		return "It destroyed your repository: %s."
	case drover.HarmCommits:
		return "It removed commits that are now on no branch, from: %s."
	case drover.HarmStash:
		return "It dropped your stash: %s."
	case drover.HarmChanges:
		return "It removed your uncommitted changes to: %s."
	case drover.HarmFiles:
		return "It removed files of yours that no commit has: %s."
	case drover.HarmUnsaved:
		return "It removed what was too large to save, which no undo brings back: %s."
	default:
		return "It may have removed work of yours, and drover could not look (%s)."
	}
}

// Keep says how to accept a message's harms.
func Keep(id drover.MessageID) string {
	return fmt.Sprintf("If that was meant, `drover undo %s --keep` accepts it.", id)
}

// Unsaved is the sentence about what a checkpoint lacks, if anything.
func Unsaved(names drover.Names) string {
	if names.Count == 0 {
		return ""
	}
	return "Too large for the checkpoint, or not readable: " + Names(names) + "."
}
