// Package schedule decides when a schedule fires.
package schedule

// State is a schedule.
type State struct{ Name string }
