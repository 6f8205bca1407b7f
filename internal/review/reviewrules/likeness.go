package reviewrules

import (
	"slices"
	"strings"
)

// notYetHeard returns the claims that say something new, or that have a higher severity than the finding.
func (f Finding) notYetHeard(claims []Claim) []Claim {
	if len(f.Claims) == 0 {
		return claims
	}
	type saying struct {
		summary, recommendation, thread string
		comments                        int
	}
	words := func(c Claim) saying { return saying{plain(c.Summary), plain(c.Recommendation), c.Thread, c.Comments} }
	heard, severity := map[saying]bool{}, rank(gravest(f.Claims))
	for _, claim := range f.Claims {
		heard[words(claim)] = true
	}
	return slices.DeleteFunc(slices.Clone(claims), func(c Claim) bool { return heard[words(c)] && rank(c.Severity) <= severity })
}

func plain(words string) string { return strings.ToLower(strings.Join(strings.Fields(words), " ")) }

// nearLines is about how far the fixes of a round may shift a line.
const nearLines = 20

// A findingIndex recognises an earlier finding at a new head. It matches the same summary near the same
// line, or the same recommendation at exactly that line, since a recommendation may be as general as
// "check the error". Each finding matches only once, so that the same problem in a second place is a
// second finding.
type findingIndex struct {
	at    map[likeness][]int
	taken map[int]bool
}

type likeness struct {
	file, words string
	// stretch is the line number divided by nearLines, for a near match. line is set for an exact match.
	stretch, line int
}

func threadLikeness(thread string) likeness { return likeness{words: thread, line: -1} }

// likenesses returns a claim's keys in the index: for its own stretch of lines, and for reach stretches on
// either side.
func likenesses(c Claim, reach int) []likeness {
	if c.Thread != "" {
		return []likeness{threadLikeness(c.Thread)}
	}
	var all []likeness
	if c.Line > 0 && c.Recommendation != "" {
		all = append(all, likeness{file: c.File, words: plain(c.Recommendation), line: c.Line})
	}
	for _, offset := range []int{0, -1, 1}[:1+2*reach] {
		all = append(all, likeness{file: c.File, words: plain(c.Summary), stretch: c.Line/nearLines + offset})
	}
	return all
}

func indexFindings(findings []Finding) findingIndex {
	index := findingIndex{map[likeness][]int{}, map[int]bool{}}
	for i, finding := range findings {
		if finding.OwnThread != "" {
			index.at[threadLikeness(finding.OwnThread)] = []int{i}
		}
		for _, claim := range finding.Claims {
			for _, like := range likenesses(claim, 0) {
				index.at[like] = append(index.at[like], i)
			}
		}
	}
	return index
}

// take returns the finding that claims repeat, or -1.
func (index findingIndex) take(claims []Claim) int {
	for _, claim := range claims {
		for _, like := range likenesses(claim, 1) {
			for len(index.at[like]) > 0 {
				at := index.at[like][0]
				if index.at[like] = index.at[like][1:]; !index.taken[at] {
					index.taken[at] = true
					return at
				}
			}
		}
	}
	return -1
}
