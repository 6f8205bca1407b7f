package engine

import (
	"container/heap"
	"time"
)

// alarms wake each session at one wall-clock time. They mirror deadlines that
// are in the store, and are rebuilt from it at each start.
type alarms struct {
	queue  alarmHeap
	byName map[string]*alarm
}

type alarm struct {
	name  string
	at    time.Time
	index int
}

func (a *alarm) before(other *alarm) bool {
	return a.at.Before(other.at) || a.at.Equal(other.at) && a.name < other.name
}

func newAlarms() *alarms { return &alarms{byName: map[string]*alarm{}} }

func (a *alarms) set(name string, at time.Time) {
	a.clear(name)
	a.byName[name] = &alarm{name: name, at: at}
	heap.Push(&a.queue, a.byName[name])
}

func (a *alarms) clear(name string) {
	if old, set := a.byName[name]; set {
		heap.Remove(&a.queue, old.index)
		delete(a.byName, name)
	}
}

// next returns the earliest time, or zero.
func (a *alarms) next() time.Time {
	if len(a.queue) == 0 {
		return time.Time{}
	}
	return a.queue[0].at
}

// takeDue clears and names the alarms whose time has come.
func (a *alarms) takeDue(now time.Time) []string {
	var names []string
	for len(a.queue) > 0 && !a.queue[0].at.After(now) {
		names = append(names, a.queue[0].name)
		a.clear(a.queue[0].name)
	}
	return names
}

type alarmHeap []*alarm

func (h alarmHeap) Len() int           { return len(h) }
func (h alarmHeap) Less(i, j int) bool { return h[i].before(h[j]) }

func (h alarmHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *alarmHeap) Push(value any) {
	added := value.(*alarm)
	added.index = len(*h)
	*h = append(*h, added)
}

func (h *alarmHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
