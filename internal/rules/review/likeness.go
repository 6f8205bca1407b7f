package review

import (
	"slices"
	"strings"
)

// notYetHeard returns the claims that say anything new, or more gravely.
func (f Finding) notYetHeard(claims []Claim) []Claim {
	if len(f.Claims) == 0 {
		return claims
	}
	words := func(c Claim) [3]string { return [3]string{plain(c.Summary), plain(c.Recommendation), c.Thread} }
	heard, severity := map[[3]string]bool{}, rank(gravest(f.Claims))
	for _, claim := range f.Claims {
		heard[words(claim)] = true
	}
	return slices.DeleteFunc(slices.Clone(claims), func(c Claim) bool { return heard[words(c)] && rank(c.Severity) <= severity })
}

func plain(words string) string { return strings.ToLower(strings.Join(strings.Fields(words), " ")) }

// A findingIndex knows a finding again at another head. Lines shift, so the same
// summary in a file is enough. A recommendation may be as general as "check the
// error", and so needs the line too.
type findingIndex map[likeness]int

type likeness struct {
	file, words string
	line        int
}

func likenesses(c Claim) []likeness {
	all := []likeness{{file: c.File, words: plain(c.Summary)}}
	if c.Line > 0 && c.Recommendation != "" {
		all = append(all, likeness{c.File, plain(c.Recommendation), c.Line})
	}
	if c.Thread != "" {
		all = []likeness{{words: c.Thread, line: -1}}
	}
	return all
}

func indexFindings(findings []Finding) findingIndex {
	index := findingIndex{}
	for i, finding := range findings {
		for _, claim := range finding.Claims {
			for _, like := range likenesses(claim) {
				index[like] = i
			}
		}
	}
	return index
}

func (index findingIndex) find(claims []Claim) int {
	for _, claim := range claims {
		for _, like := range likenesses(claim) {
			if at, known := index[like]; known {
				return at
			}
		}
	}
	return -1
}
