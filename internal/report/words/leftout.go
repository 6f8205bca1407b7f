package words

import (
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

// namedLeftOut is how many files a sentence names. The JSON has more.
const namedLeftOut = 8

// LeftOut lists files with their reasons, on one line.
func LeftOut(all []drover.LeftOut) string {
	var named []string
	for _, l := range all[:min(len(all), namedLeftOut)] {
		named = append(named, fmt.Sprintf("%s (%s)", text.Line(l.Path, nameLength), leftOutReason(l)))
	}
	return List(named, len(all))
}

func leftOutReason(l drover.LeftOut) string {
	reason := map[drover.LeftOutReason]string{
		drover.LeftOutSecret: "may hold a secret", drover.LeftOutPrivateKey: "a private key", drover.LeftOutLarge: "over 50 MB",
		drover.LeftOutSubmodule: "in a submodule", drover.LeftOutRepository: "a repository of its own", drover.LeftOutLink: "a link out of the tree",
		drover.LeftOutSetupEdited: "from the set-up, and changed since", drover.LeftOutIgnored: "ignored", drover.LeftOutSetup: "from the set-up",
	}[l.Reason]
	if l.Secret != "" {
		reason = "holds " + text.Line(l.Secret, nameLength)
	}
	if l.Commit != "" {
		reason += fmt.Sprintf(", in commit %.10s", l.Commit)
	}
	return reason
}

// Needing returns those that need a person.
func Needing(all []drover.LeftOut) []drover.LeftOut {
	return slices.DeleteFunc(slices.Clone(all), func(l drover.LeftOut) bool { return !l.NeedsPerson() })
}

// Committed returns those that an agent committed itself.
func Committed(all []drover.LeftOut) []drover.LeftOut {
	return slices.DeleteFunc(slices.Clone(all), func(l drover.LeftOut) bool { return l.Commit == "" })
}

// OffBranch returns those that somebody wrote, and that are on no branch.
func OffBranch(all []drover.LeftOut) []drover.LeftOut {
	return slices.DeleteFunc(slices.Clone(all), func(l drover.LeftOut) bool { return l.Commit != "" || l.Reason == drover.LeftOutSetup })
}

// LeftOutOf has the sentences on what a message left in the worktree at a path.
func LeftOutOf(all []drover.LeftOut, checked bool, path string) (sentences []string) {
	if committed := Committed(all); len(committed) > 0 {
		sentences = append(sentences, fmt.Sprintf("The agent itself committed %s, so do not push or merge the branch until that is out of its history.", LeftOut(committed)))
	}
	if off := OffBranch(all); len(off) > 0 {
		sentences = append(sentences, fmt.Sprintf("Not on the branch, and only in %s: %s.", path, LeftOut(off)))
		if checked {
			sentences = append(sentences, "The check ran with those in place, so it may fail on the branch alone.")
		}
	}
	if setUp := slices.DeleteFunc(slices.Clone(all), func(l drover.LeftOut) bool { return l.Commit != "" || l.Reason != drover.LeftOutSetup }); checked && len(setUp) > 0 {
		sentences = append(sentences, fmt.Sprintf("The check also had %s.", LeftOut(setUp)))
	}
	if slices.ContainsFunc(all, canBeAllowed) {
		sentences = append(sentences, "If a file belongs on the branch, add it to allow under [commit] in .drover.toml, and send another message.")
	}
	return sentences
}

func canBeAllowed(l drover.LeftOut) bool {
	return l.NeedsPerson() && l.Reason != drover.LeftOutSubmodule && l.Reason != drover.LeftOutRepository
}

// Kept says where the files of a removed checkout are.
func Kept(dir string) string {
	return fmt.Sprintf("The files that no commit has are kept for 14 days in %s.", dir)
}

// Unreviewed is empty if a review saw all the work.
func Unreviewed(all []drover.LeftOut) string {
	if len(all) == 0 {
		return ""
	}
	return "Held back, and so not reviewed: " + LeftOut(all) + "."
}
