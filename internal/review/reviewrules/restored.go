package reviewrules

import "github.com/drover-sh/drover"

// Restored is the first input in a store that was restored from a backup.
type Restored struct{}

func (Restored) apply(s *step) {
	if s.Ending.Verdict == "" {
		s.end(s.interruption(drover.VerdictNone, "It was open in the backup that was restored, and may have gone on since"))
	}
}
