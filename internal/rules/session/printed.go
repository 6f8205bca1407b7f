package session

import (
	"fmt"

	"github.com/drover-sh/drover"
)

const (
	outputRule = "output"
	// maxPrinted is some four million tokens, far more than a model says in a day.
	maxPrinted = 16 << 20
)

func (in Printed) apply(s *step) {
	if s.Work.Phase != Running {
		return
	}
	if s.Work.Printed += in.Bytes; s.Work.Printed >= maxPrinted {
		s.halt(s.haltFor(drover.StopLoopDetected, outputRule, fmt.Sprintf("The agent printed %d MiB, which is the limit for one message", maxPrinted>>20)))
	}
}
