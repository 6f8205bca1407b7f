package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/githubapi"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc/proctest"
)

func TestPullSurvivesFaultsAndKills(t *testing.T) {
	const threads = 105
	// In each round, one reviewer finishes while the other is still at work.
	p := propose(newAuthor(t, cast{Judge: actOnAll, Fixer: tackleAll, Reviewer: `
		if test $DROVER_ANGLE = security; then test -e "$stage/at-$round" || gate $round
		else until test -e "$stage/at-$round"; do sleep 0.02; done; fi; review`}), githubapi.Proposal{Draft: true})
	reviewed := p.pull.Head()
	for i := range threads {
		p.comment(teammate, fmt.Sprintf("Remark %d.", i))
	}

	// The first daemon only takes the request.
	held := make(chan struct{})
	p.github.Hook(func(call githubapi.Call, _ githubapi.Moment) {
		if call.Operation == githubapi.Query {
			select {
			case <-held:
			case <-t.Context().Done():
			}
		}
	})
	id := p.beginReview("--pr", "1", "--fix", "--ready", "--angles", "correctness,security", "--verify", "! grep BUG app.txt")
	p.killDaemon()
	p.eventually(patience, "the daemon is gone", func() bool { return !p.daemon().Running })
	close(held)

	s := &saboteur{proposer: p, chance: githubapi.Seeded(1, 0.1), writes: map[githubapi.Operation]int{}}
	p.github.Inject(s.plan)
	p.github.Hook(s.hook)
	points, lives := crashPoints(reviewStep), 0
	for ; s.diesAt(points[lives%2], drover.ReviewID(id)); lives++ {
		if lives > 100 {
			p.Fatal("the review gets nowhere")
		}
	}

	review, fixed := p.reviewFrom(0, "wait", id), p.pull.Head()
	assert.Equal(p, []any{2, threads + 1, false}, []any{review.Rounds, len(review.Findings), p.pull.IsDraft()})
	assert.Equal(p, reviewed, p.origin.Run("rev-parse", "feature^"))
	assert.Equal(p, []string{reviewed, fixed}, p.reviewedCommits())
	assert.Equal(p, threads+1, len(p.pull.Threads()))
	p.settled(fixed, p.pull.Threads()...)
	asked := p.Asked()
	assert.Equal(p, []int{2, 1, 1}, []int{asked["correctness"], asked["judge"], asked["fixer"]})
	// The reviewer that was cut off is continued, and never starts over.
	assert.Equal(p, 2, strings.Count(strings.Join(p.Prompts("*.security*"), ""), "## The diff"))
	p.LeftNothingBut()

	faults := map[githubapi.Fault]int{}
	for _, call := range p.github.Calls() {
		faults[call.Fault]++
	}
	assert.Equal(p, len(githubapi.Passing())+1, len(faults))
	assert.Equal(p, 8, s.kills)
	p.Logf("%d kills at commits and %d at writes; prompts: %v; calls by fault: %v", lives-s.kills, s.kills, asked, faults)
}

// A saboteur spoils some calls at random, and the first few writes of each kind on purpose.
type saboteur struct {
	*proposer
	chance githubapi.Plan

	mu     sync.Mutex
	victim *os.Process
	writes map[githubapi.Operation]int
	// fatal is the side of the latest write on which the daemon dies, if any.
	fatal githubapi.Moment
	kills int
}

func (s *saboteur) plan(call githubapi.Call) githubapi.Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !call.Operation.Writes() {
		return s.chance(call)
	}
	s.writes[call.Operation]++
	switch s.writes[call.Operation] {
	case 1:
		return githubapi.SecondaryLimit
	case 2:
		return githubapi.ErrorBefore
	case 3:
		s.fatal = githubapi.Before
		return githubapi.DropBefore
	case 4:
		s.fatal = githubapi.After
		return githubapi.None
	case 5:
		return githubapi.ErrorAfter
	}
	return s.chance(call)
}

func (s *saboteur) hook(_ githubapi.Call, moment githubapi.Moment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if moment == s.fatal {
		s.fatal, s.kills = "", s.kills+1
		_ = s.victim.Kill()
	}
}

// diesAt runs one daemon, and reports false if it lives to tell of a verdict.
func (s *saboteur) diesAt(point string, id drover.ReviewID) bool {
	self, err := os.Executable()
	assert.NoError(s, err)
	daemon, log := exec.CommandContext(s.Context(), self), newOutput()
	daemon.Env, daemon.Stderr = append([]string{"DROVER_HOME=" + s.home, proctest.Variable(), crashVariable + "=" + point}, s.env...), log
	s.mu.Lock()
	err = daemon.Start()
	s.victim = daemon.Process
	s.mu.Unlock()
	assert.NoError(s, err)
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = daemon.Wait()
	}()

	client, err := drover.NewClient(drover.Options{Home: s.home})
	assert.NoError(s, err)
	defer client.Close()
	var died bool
	s.eventually(patience, "a crash or a verdict", func() bool {
		select {
		case <-exited:
			died = true
			return true
		default:
			review, err := client.WaitForReview(s.Context(), id)
			return err == nil && !review.Open()
		}
	})
	if died && daemon.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		s.Fatalf("the daemon ended by itself:\n%s", log)
	}
	return died
}
