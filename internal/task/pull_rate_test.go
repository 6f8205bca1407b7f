package task_test

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/forgetest"
)

var (
	quietPulls = flag.Int("pulls", 3, "how many pull requests the test of the rate limit watches")
	quietPolls = flag.Int("polls", 6, "for how many polls it does so")
)

// A tenth of GitHub's hourly limit is 500 points, and an hour has 60 polls. That is for 100 pull requests.
func TestQuietPullRequestsStayUnderATenthOfTheRateLimit(t *testing.T) {
	t.Parallel()
	m := newMember(t, forgetest.Kind{Start: forgetest.StartGitHub})
	for i := range *quietPulls {
		name := fmt.Sprint("t", i)
		task := m.opened(name, "touch "+name+".txt")
		m.ci(task.Head, []drover.Checks{drover.ChecksPassed, drover.ChecksPending}[i%2], "")
	}
	polls := func() (n int) {
		for _, r := range m.forge.Network().Requests() {
			if r.Method == http.MethodGet && strings.HasSuffix(r.Path, "/pulls") {
				n++
			}
		}
		return n / (*quietPulls/100 + 1) // A page has 100.
	}
	pass := func(n int) {
		end := polls() + n
		m.until("t0", "enough polls", func(drover.Task) bool { return polls() >= end })
	}
	for i := 0; i < *quietPulls; i += 2 {
		m.until(fmt.Sprint("t", i), "the green head", func(task drover.Task) bool { return task.Pull.ReadyToMerge })
	}
	pass(3)

	github := m.forge.(*forgetest.GitHub).Server
	before := github.Points()
	const moves = 3
	for i := range moves {
		forgetest.Push(m, m.forge, forgetest.Colleague, "main", "main.txt", fmt.Sprint(i))
		pass(*quietPolls / moves)
	}
	after := github.Points()
	points := after.REST - before.REST + after.GraphQL - before.GraphQL
	t.Logf("%d pull requests cost %d points in %d polls: %+v before, and %+v after", *quietPulls, points, *quietPolls, before, after)
	// Each move of main changes the list, however few are on it.
	if allowed := max(moves, 500**quietPulls**quietPolls/(100*60)); points > allowed {
		t.Errorf("they may cost %d", allowed)
	}
}
