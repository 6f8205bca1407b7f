package forge

// An Issue is untrusted text.
type Issue struct {
	Number           int
	URL, Title, Body string
	Author           string
	Open             bool
	Labels           []string
	// Stamp changes when anybody edits the issue or comments on it, unless they do so within a second of the change before.
	Stamp string
}

// A Labelling is how an issue came by a label.
type Labelling struct {
	// ID tells it from an earlier time at which the issue got that label.
	ID string
	By string
	// CanWrite is set if By is known to have write access.
	CanWrite bool
	// Edited is set if somebody who is not known to have write access may have changed the title or the body since.
	Edited bool
}

// A Blocker is an issue that must be closed before another.
type Blocker struct {
	Number int
	Open   bool
	// Elsewhere names its repository as OWNER/NAME, if that is another.
	Elsewhere string
}
