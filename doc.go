// Package drover is the Go client of drover, a supervisor for coding agents. It also defines the types
// that the client, the daemon and the JSON API share.
//
// A [Client] hands the daemon a [Request] and gets back a [Message]. The
// message reaches its agent at most once, is carried through API errors and
// usage limits, and ends with exactly one [Outcome].
//
// The string enums here are open: a newer daemon may send values that this
// package does not name, and they are kept as they came.
package drover
