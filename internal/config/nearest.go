package config

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// DidYouMean returns the end of a sentence that offers the nearest name, or
// nothing if none is near.
func DidYouMean(given string, names []string) string {
	if name, ok := nearest(given, names); ok {
		return fmt.Sprintf("; did you mean %q?", name)
	}
	return ""
}

// nearest returns the name that given most likely stands for: one that is a
// few slips away, or that holds it or is held by it.
func nearest(given string, names []string) (best string, found bool) {
	given = strings.ToLower(given)
	fewest := 0
	for _, name := range names {
		lower := strings.ToLower(name)
		slips := levenshtein.ComputeDistance(given, lower)
		overlaps := len(given) >= 3 && strings.Contains(lower, given) || len(lower) >= 3 && strings.Contains(given, lower)
		if (overlaps || slips <= (len(lower)+1)/2) && (!found || slips < fewest) {
			best, found, fewest = name, true, slips
		}
	}
	return best, found
}
