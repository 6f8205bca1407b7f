package reviewrules

import (
	"slices"
	"strings"
)

// notYetHeard returns the claims that say anything new, or more gravely.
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

// A findingIndex knows a finding again at another head: by its summary near its
// line, or by its recommendation at it, since that may be as general as "check
// the error". Each is found once, so that a second place is a second finding.
type findingIndex struct {
	at    map[likeness][]int
	taken map[int]bool
}

type likeness struct {
	file, words string
	// stretch numbers the file's runs of nearLines, and line is for an exact match.
	stretch, line int
}

func threadLikeness(thread string) likeness { return likeness{words: thread, line: -1} }

// likenesses has the claim's own stretch, and those up to reach on either side.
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
