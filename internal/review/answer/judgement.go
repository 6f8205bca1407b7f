package answer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
)

// Disposition is what the judge makes of a cluster.
type Disposition string

// The judge's dispositions.
const (
	Act    Disposition = "act"
	Defer  Disposition = "defer"
	Reject Disposition = "reject"
)

// NoDuplicate is the DuplicateOf of a [Ruling] that stands by itself.
const NoDuplicate = -1

// A Ruling is the judge's word on one cluster.
type Ruling struct {
	Disposition          Disposition
	Rationale, Criterion string
	// Draft is always set for a deferred cluster that is no duplicate.
	Draft *drover.Draft
	// DuplicateOf is the index of a ruling that is itself no duplicate, or [NoDuplicate].
	DuplicateOf int
}

type judgementJSON struct {
	Dispositions list[rulingJSON] `json:"dispositions"`
}

type rulingJSON struct {
	Index       numeral      `json:"index"`
	Disposition string       `json:"disposition"`
	Rationale   string       `json:"rationale"`
	Criterion   string       `json:"criterion"`
	Draft       drover.Draft `json:"followUpDraft"`
	DuplicateOf numeral      `json:"duplicateOf"`
}

// Judgement reads a judge's answer as one ruling for each cluster, in order.
func Judgement(text string, clusters int) ([]Ruling, error) {
	return read(withoutEcho(text), dispositionsShape(), func(j judgementJSON) ([]Ruling, error) {
		return j.rulings(clusters)
	})
}

func (j judgementJSON) rulings(clusters int) ([]Ruling, error) {
	rulings := make([]Ruling, clusters)
	for _, entry := range j.Dispositions {
		index, known := entry.Index.index(clusters)
		switch {
		case entry.Index == "":
			return nil, errors.New("an entry has no index")
		case !known:
			return nil, fmt.Errorf("index %s is unknown", brief(entry.Index))
		case rulings[index].Disposition != "":
			return nil, fmt.Errorf("index %d is repeated", index)
		}
		var err error
		if rulings[index], err = entry.ruling(index, clusters); err != nil {
			return nil, fmt.Errorf("at index %d, %w", index, err)
		}
	}
	if index := slices.Index(rulings, Ruling{}); index >= 0 {
		return nil, fmt.Errorf("index %d is missing", index)
	}
	return rulings, resolveDuplicates(rulings)
}

func (r rulingJSON) ruling(index, clusters int) (Ruling, error) {
	disposition, err := oneOf("disposition", r.Disposition, Act, Defer, Reject)
	if err != nil {
		return Ruling{}, err
	}
	ruling := Ruling{
		Disposition: disposition, DuplicateOf: NoDuplicate,
		Rationale: strings.TrimSpace(r.Rationale), Criterion: strings.TrimSpace(r.Criterion),
	}
	if title := strings.TrimSpace(r.Draft.Title); title != "" {
		ruling.Draft = &drover.Draft{Title: title, Body: strings.TrimSpace(r.Draft.Body)}
	}
	if r.DuplicateOf != "" {
		original, known := r.DuplicateOf.index(clusters)
		if !known {
			return Ruling{}, fmt.Errorf("duplicateOf %s is unknown", brief(r.DuplicateOf))
		}
		if original != index {
			ruling.DuplicateOf = original
		}
	}
	if disposition == Defer && ruling.Draft == nil && ruling.DuplicateOf == NoDuplicate {
		return Ruling{}, errors.New("defer needs a followUpDraft with a title and a body")
	}
	return ruling, nil
}

// resolveDuplicates points each duplicate at the end of its chain. It shortens a
// chain as it leaves it, so none is walked twice.
func resolveDuplicates(rulings []Ruling) error {
	for start := range rulings {
		end := start
		for steps := 0; rulings[end].DuplicateOf != NoDuplicate; steps++ {
			if steps == len(rulings) {
				return fmt.Errorf("duplicateOf goes round in a circle from index %d", start)
			}
			end = rulings[end].DuplicateOf
		}
		for at := start; at != end; {
			next := rulings[at].DuplicateOf
			rulings[at].DuplicateOf, at = end, next
		}
	}
	return nil
}
