package reviewrules

import "github.com/drover-sh/drover"

// Restored comes before any other input in a store that is a backup.
type Restored struct{}

func (Restored) apply(s *step) {
	if s.Ending.Verdict == "" {
		s.end(s.interruption(drover.VerdictNone, "It was open in the backup that was restored, and may have gone on since"))
	}
}
