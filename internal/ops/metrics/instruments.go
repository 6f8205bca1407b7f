package metrics

import (
	"slices"
	"sync/atomic"
)

// A tally counts the values of an enum. It has a series for each from the start,
// and never another.
type tally[T ~string] struct {
	values []T
	counts []atomic.Int64
}

func tallyOf[T ~string](values ...T) tally[T] {
	return tally[T]{values, make([]atomic.Int64, len(values))}
}

func (t tally[T]) add(value T, n int) {
	if i := slices.Index(t.values, value); i >= 0 {
		t.counts[i].Add(int64(n))
	}
}

func (t tally[T]) writeTo(f family, labelName string) {
	for i, value := range t.values {
		f.sample(float64(t.counts[i].Load()), label{labelName, string(value)})
	}
}

// A histogram takes whole numbers, of which perUnit make one of the metric's unit.
type histogram struct {
	perUnit float64
	bounds  []int64
	// counts has one more than bounds, for what is past the last.
	counts []atomic.Int64
	sum    atomic.Int64
}

func newHistogram(perUnit float64, bounds ...int64) *histogram {
	return &histogram{perUnit: perUnit, bounds: bounds, counts: make([]atomic.Int64, len(bounds)+1)}
}

func (h *histogram) observe(value int64) {
	i, _ := slices.BinarySearch(h.bounds, value)
	h.counts[i].Add(1)
	h.sum.Add(value)
}

func (h *histogram) writeTo(f family) {
	var total int64
	for i := range h.counts {
		total += h.counts[i].Load()
		bound := "+Inf"
		if i < len(h.bounds) {
			bound = number(float64(h.bounds[i]) / h.perUnit)
		}
		f.part("_bucket").sample(float64(total), label{"le", bound})
	}
	f.part("_sum").sample(float64(h.sum.Load()) / h.perUnit)
	f.part("_count").sample(float64(total))
}
