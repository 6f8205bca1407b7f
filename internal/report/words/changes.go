package words

import (
	"cmp"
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
	return List(shown, names.Count)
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
		sentences = append(sentences, fmt.Sprintf(cmp.Or(harmSentences[harm.Kind], unknownHarm), Names(harm.Names)))
	}
	return strings.Join(sentences, " ")
}

var harmSentences = map[drover.HarmKind]string{
	drover.HarmGitCode:    "It changed what git runs, so look before you use git there: %s.",
	drover.HarmRepository: "It destroyed your repository: %s.",
	drover.HarmCommits:    "It removed commits that are now on no branch, from: %s.",
	drover.HarmStash:      "It dropped your stash: %s.",
	drover.HarmChanges:    "It removed your uncommitted changes to: %s.",
	drover.HarmFiles:      "It removed files of yours that no commit has: %s.",
	drover.HarmUnsaved:    "It removed what was too large to save, which no undo brings back: %s.",
}

const unknownHarm = "It may have removed work of yours, and drover could not look (%s)."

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
