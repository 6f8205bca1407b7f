// Package findings holds the pure functions of a review: grouping findings by root
// cause, choosing which to act on, and checking that fixes are what they claim to be.
// The review loop calls the typed functions, and those that end in JSON offer the
// same ones to other harnesses.
package findings

import (
	"strconv"
	"strings"
	"unicode"
)

// An Item is the part of a finding that tells its root cause.
type Item struct {
	File           string
	Line           int
	Recommendation string
}

// A Group is the findings of one root cause.
type Group struct {
	// Key is empty for a finding that lacks a part of one, and so stands alone.
	Key string
	// Members are indices in input order. The first is the representative.
	Members []int
}

// Cluster groups the items that ask for the same change at the same place, in
// input order. Without a head, each stands alone.
func Cluster(head string, items []Item) []Group {
	head = trim(head)
	groups := make([]Group, 0, len(items))
	byKey := make(map[string]int, len(items))
	for i, item := range items {
		key := item.key(head)
		if at, known := byKey[key]; known && key != "" {
			groups[at].Members = append(groups[at].Members, i)
			continue
		}
		byKey[key] = len(groups)
		groups = append(groups, Group{Key: key, Members: []int{i}})
	}
	return groups
}

// ClusterIDs gives each finding the index of its representative. The groups are
// all those that [Cluster] returned.
func ClusterIDs(groups []Group) []int {
	var count int
	for _, group := range groups {
		count += len(group.Members)
	}
	ids := make([]int, count)
	for _, group := range groups {
		for _, member := range group.Members {
			ids[member] = group.Members[0]
		}
	}
	return ids
}

func (item Item) key(head string) string {
	file := trim(item.File)
	words := strings.FieldsFunc(lower(item.Recommendation), isSpace)
	if head == "" || file == "" || item.Line < 1 || len(words) == 0 {
		return ""
	}
	return head + "\x00" + file + ":" + strconv.Itoa(item.Line) + "\x00" + strings.Join(words, " ")
}

func trim(s string) string { return strings.TrimFunc(s, isSpace) }

// isSpace is JavaScript's white space, so that keys equal those of harnesses written in it.
func isSpace(r rune) bool { return r == '\ufeff' || r != '\u0085' && unicode.IsSpace(r) }

// lower adds the two rules that JavaScript has and strings.ToLower lacks: İ keeps its
// dot, and a Greek word ends in another sigma.
func lower(s string) string {
	runes := []rune(strings.ReplaceAll(s, "İ", "i\u0307"))
	isLetter := func(i int) bool { return i >= 0 && i < len(runes) && unicode.IsLetter(runes[i]) }
	for i, r := range runes {
		if r == 'Σ' && isLetter(i-1) && !isLetter(i+1) {
			r = 'ς'
		}
		runes[i] = unicode.ToLower(r)
	}
	return string(runes)
}
