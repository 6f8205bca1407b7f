package holdback

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
)

// mostNamed bounds the entries of one reason, since a build can leave thousands of files.
const mostNamed = 30

var byGravity = []drover.LeftOutReason{
	drover.LeftOutSecret, drover.LeftOutPrivateKey, drover.LeftOutLarge, drover.LeftOutSubmodule, drover.LeftOutRepository,
	drover.LeftOutLink, drover.LeftOutSetupEdited, drover.LeftOutIgnored, drover.LeftOutSetup,
}

// Summary puts the gravest first. Where a reason has too many files, it names their
// fullest folders in their place, and in the end the root, as "./".
func Summary(all []drover.LeftOut) (summary []drover.LeftOut) {
	for _, reason := range byGravity {
		group := slices.DeleteFunc(slices.Clone(all), func(l drover.LeftOut) bool { return l.Reason != reason })
		slices.SortStableFunc(group, func(a, b drover.LeftOut) int {
			return cmp.Or(cmp.Compare(b.Commit, a.Commit), cmp.Compare(a.Path, b.Path))
		})
		for group = slices.Compact(group); len(group) > mostNamed; {
			group = foldFullest(group)
		}
		summary = append(summary, group...)
	}
	return summary
}

// foldFullest shortens a sorted group.
func foldFullest(group []drover.LeftOut) []drover.LeftOut {
	folder := func(l drover.LeftOut) drover.LeftOut {
		top, _, inFolder := strings.Cut(l.Path, "/")
		if inFolder {
			top += "/"
		}
		return drover.LeftOut{Path: top, Reason: l.Reason, Commit: l.Commit}
	}
	counts, fullest := map[drover.LeftOut]int{}, folder(group[0])
	for _, l := range group {
		if counts[folder(l)]++; counts[folder(l)] > counts[fullest] {
			fullest = folder(l)
		}
	}
	if counts[fullest] == 1 {
		return append(group[:mostNamed-1], drover.LeftOut{Path: "./", Reason: fullest.Reason})
	}
	for i, l := range group {
		if folder(l) == fullest {
			group[i] = fullest
		}
	}
	return slices.Compact(group)
}
