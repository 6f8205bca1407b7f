package review

import (
	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
)

// routes take a request to the right host, since in a fleet a review stays on the host that has its
// repository.
type routes struct {
	stop   engine.Route[string, struct{}]
	resume engine.Route[resumeOrder, drover.Review]
}

type resumeOrder struct {
	Ref   string
	Raise drover.Budget
}

func (s *Service) newRoutes() routes {
	return routes{
		stop:   engine.NewRoute(s.Engine, "stop-review", engine.WithoutCaller(s.stopHere)),
		resume: engine.NewRoute(s.Engine, "resume-review", s.resumeHere),
	}
}
