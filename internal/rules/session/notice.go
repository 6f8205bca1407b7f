package session

// Noticed is a sentence for the journal, whatever the session is doing.
type Noticed struct{ Text string }

func (in Noticed) apply(s *step) { s.notice(in.Text) }
