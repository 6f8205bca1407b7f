package reviewrules

import "github.com/drover-sh/drover"

// HostRetired ends a review for good. Its checkouts went with the host, so there
// is nothing to tidy.
type HostRetired struct{}

func (HostRetired) apply(s *step) {
	if s.Phase == Over {
		return
	}
	if s.Ending.Verdict == "" {
		s.conclude(drover.VerdictNone, "Its host %s was retired; start another review.", s.Host)
	}
	s.Ending.ResumeAt = ""
	Tidied{}.apply(s)
}
