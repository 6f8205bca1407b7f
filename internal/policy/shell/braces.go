package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxBraces bounds how deep the braces of one word can nest.
const maxBraces = 64

// braces returns the words that a word's braces make.
func (r *reader) braces(word *syntax.Word) [][]syntax.WordPart {
	opened := 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			opened += strings.Count(lit.Value, "{")
		}
	}
	if opened > maxBraces {
		r.err = ErrTooComplex
		return nil
	}
	if split := *word; syntax.SplitBraces(&split) { // A copy, since a loop reads its words again.
		return r.alternatives(split.Parts)
	}
	return [][]syntax.WordPart{word.Parts}
}

// alternatives lets the two ends of a range such as {1..500} stand for all of it.
func (r *reader) alternatives(parts []syntax.WordPart) (words [][]syntax.WordPart) {
	for i, part := range parts {
		if brace, ok := part.(*syntax.BraceExp); ok {
			for n, choice := range brace.Elems {
				if (!brace.Sequence || n < 2) && r.spend(len(parts)*bytesPerNode) {
					words = append(words, r.alternatives(slices.Concat(parts[:i], choice.Parts, parts[i+1:]))...)
				}
			}
			return words
		}
	}
	return [][]syntax.WordPart{parts}
}
