package schedulerules

import "fmt"

// Restored is the first input in a store that was restored from a backup. The original daemon may have run
// the slots that look missed, and may still be running.
type Restored struct{}

func (Restored) apply(s *step) {
	if over := s.Next.IsZero() && s.Current.TryAt == nil; !over && !s.Paused {
		s.pauseAndTell(fmt.Sprintf("Schedule %s is paused, since the store was restored from a backup; "+
			"`drover schedule resume %[1]s` has it go on.", s.Name))
	}
}
