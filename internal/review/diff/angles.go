package diff

import (
	"slices"
	"strings"
)

const (
	// testableLines of changed code deserve the question whether tests cover them.
	testableLines = 20
	// sizeableLines of new code have room for a simpler design.
	sizeableLines = 150
	// maxLine is how much of a line is searched, since longer ones are data.
	maxLine = 400
)

// Angles returns the review angles that the change gives reason for, in the order
// correctness, tests, security, api-contract, concurrency, docs, simplicity. A
// change of prose alone needs only docs, and any other needs correctness.
func (d Diff) Angles() []string {
	var e evidence
	for _, s := range d.sections {
		e.weigh(s)
	}
	if e.prose && !e.beyondProse {
		return []string{"docs"}
	}
	angles := []string{"correctness"}
	add := func(angle string, needed bool) {
		if needed {
			angles = append(angles, angle)
		}
	}
	add("tests", e.tests || e.added+e.removed >= testableLines)
	add("security", e.security)
	add("api-contract", e.contract)
	add("concurrency", e.concurrency)
	add("docs", e.prose)
	add("simplicity", e.added-e.removed/2 >= sizeableLines)
	return angles
}

// evidence is what the files of a change have shown so far.
type evidence struct {
	prose, beyondProse                     bool
	tests, security, contract, concurrency bool
	added, removed                         int // lines of code, without tests and comments
}

func (e *evidence) weigh(s section) {
	if s.Path == "" {
		return
	}
	k := kindOf(s.Path)
	// Code that is renamed to prose is gone from the program.
	wasCode := s.OldPath != "" && !slices.Contains([]kind{prose, picture}, kindOf(s.OldPath))
	e.beyondProse = e.beyondProse || wasCode || k != prose && k != picture

	switch k {
	case prose:
		e.prose = true
	case test:
		e.tests = true
	case source, other:
		signs := knownSigns()
		e.security = e.security || signs.securityPath.MatchString(s.Path)
		e.contract = e.contract || signs.contractPath.MatchString(s.Path)
		e.weighLines(s, k, signs)
	case picture, derived:
	}
}

func (e *evidence) weighLines(s section, k kind, signs signs) {
	var added, removed []string
	public := k == source && !signs.privatePath.MatchString(s.Path)
	for _, h := range s.hunks {
		for line := range strings.Lines(h.body) {
			indented := line[1:min(len(line), maxLine)]
			switch code := strings.TrimSpace(indented); {
			case isRemark(code):
			case line[0] == '+':
				added = append(added, code)
			case line[0] == '-':
				removed = append(removed, code)
				// A new declaration breaks nobody, but one that changes or goes may.
				e.contract = e.contract || public && signs.exported.MatchString(indented)
			}
		}
	}

	code := newExcerpt(slices.Concat(added, removed))
	e.security = e.security || code.mentions(signs.security) || signs.builtQuery.MatchString(code.text)
	if k != source {
		return
	}
	e.added, e.removed = e.added+len(added), e.removed+len(removed)
	e.tests = e.tests || code.mentions(signs.inlineTest)
	e.contract = e.contract || code.mentions(signs.contract)
	e.concurrency = e.concurrency || code.mentions(signs.concurrency) ||
		strings.HasSuffix(s.Path, ".go") && strings.Contains(code.text, "\ngo ")
}
