package issue_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/forgetest"
	"github.com/drover-sh/drover/internal/agent/scripted"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/daemon/daemontest"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

func TestMain(m *testing.M) { os.Exit(daemontest.Main(m)) }

const (
	label  = "drover"
	secret = "made-up-secret-4711"
	// script has the agent act by an issue's title.
	script = `# Ask
answer echo "Should @colleague's be red or blue, with $MY_SECRET and <$TEA_LOGIN$GH_ENTERPRISE_TOKEN>?"
# Hang
run echo begun > begun.txt
hang
# as much again
usage 0 0.6
hang
# Spend
usage 0 0.6
say Is that enough?
# *
run echo done >> "$DROVER_TASK.txt"
say Done.
`
)

// A team has a repository on a forge.
type team struct {
	forgetest.Forge
	t *testing.T
	// served is signalled whenever the forge has served a request of drover's.
	served wakeup.Signal
}

func newTeam(t *testing.T, kind forgetest.Kind) *team {
	repo := gittest.New(t)
	repo.CommitFile("README.md", "Widgets\n")
	team := &team{kind.Start(t, repo), t, wakeup.New()}
	team.hook(func(forgetest.Request, forgetest.Moment) {})
	return team
}

func (t *team) hook(hook func(forgetest.Request, forgetest.Moment)) {
	t.Network().Hook(func(request forgetest.Request, moment forgetest.Moment) {
		if hook(request, moment); moment == forgetest.After {
			t.served.Notify()
		}
	})
}

// labelled opens an issue as a stranger, and has a colleague label it.
func (t *team) labelled(title string) int {
	number := t.OpenIssue(forgetest.Stranger, title, "It would help.")
	t.Label(forgetest.Colleague, number, label)
	return number
}

// posts returns the texts of drover's comments on an issue that have some words.
func (t *team) posts(number int, words string) (bodies []string) {
	for _, post := range t.Comments(number) {
		if post.Author == forgetest.Person && strings.Contains(post.Body, words) {
			bodies = append(bodies, post.Body)
		}
	}
	return bodies
}

// A person has a clone and a daemon.
type person struct {
	*daemontest.Machine
	team *team
	repo *gittest.Repo
}

func (t *team) join(settings string, fleet config.Fleet) *person {
	m, setup := daemontest.New(t.t), t.Setup()
	p := &person{m, t, gittest.New(t.t).At(m.Box.Work)}
	p.repo.Run("clone", "--quiet", t.GitURL(forgetest.Colleague, ""), ".")
	p.repo.Run("remote", "set-url", "origin", setup.CloneURL)
	path := filepath.Join(t.t.TempDir(), "script")
	m.Write(path, script)
	// The sandbox would withhold the secret that the agent is to give away.
	m.Configure("continue.first_delay = '10ms'\nsandbox.mechanism = 'none'\n"+settings+"\n"+setup.Config, "--script", path)
	m.Fleet = fleet
	p.start()
	return p
}

// start keeps the token from the daemon's own environment, unless that is all that a fleet's schedules have.
func (p *person) start() {
	env := append(p.Box.Env("MY_SECRET="+secret), p.team.Setup().Env...)
	if p.Fleet.Name != "" {
		p.Env = env
	}
	p.Start().Client.Close()
	p.Client = assert.Must(drover.NewClient(drover.Options{Home: p.Home.Dir, Caller: &drover.Caller{Dir: p.Box.Work, Env: env}}))
}

func each(t *testing.T, settings string, test func(p *person, team *team)) {
	t.Parallel()
	forgetest.InTurn(t, func(t *testing.T, kind forgetest.Kind) {
		team := newTeam(t, kind)
		test(team.join(settings, config.Fleet{}), team)
	})
}

// send returns the results by number. Without numbers, it takes the label's issues.
func (p *person) send(terms drover.Request, numbers ...int) map[int]drover.Issue {
	p.Helper()
	request := drover.IssuesRequest{Numbers: numbers, Request: terms}
	if len(numbers) == 0 {
		request.Label = strings.ToUpper(label)
	}
	issues, err := p.Client.SendIssues(p.Context(), request)
	assert.NoError(p, err)
	results := map[int]drover.Issue{}
	for _, issue := range issues {
		results[issue.Number] = issue
	}
	return results
}

func (p *person) is(issue drover.Issue, want drover.IssueState, words ...string) {
	p.Helper()
	if issue.State != want {
		p.Fatalf("want the state %s of %+v", want, issue)
	}
	assert.Contains(p, issue.Detail, words...)
}

// await returns a task when it first comes to a state.
func (p *person) await(name string, want drover.TaskState) drover.Task {
	p.Helper()
	for event, err := range p.Client.Events(p.Context(), drover.EventQuery{Follow: true}) {
		if assert.NoError(p, err); event.Session == name && event.Task != nil && event.Task.State == want {
			return *event.Task
		}
	}
	p.Fatalf("task %s was never %s", name, want)
	return drover.Task{}
}

// until looks again whenever the forge has served a request.
func (p *person) until(what string, done func() bool) {
	p.Helper()
	for !done() {
		select {
		case <-p.team.served:
		case <-p.Context().Done():
			p.Fatalf("never saw %s", what)
		}
	}
}

func (p *person) awaitPost(number int, words string) string {
	p.Helper()
	p.until(words, func() bool { return len(p.team.posts(number, words)) > 0 })
	return p.team.posts(number, words)[0]
}

func (p *person) prompts() (texts []string) {
	for _, prompt := range assert.Must(scripted.Prompts(filepath.Join(p.Box.Home, "scripted"))) {
		texts = append(texts, prompt.Text)
	}
	return texts
}

func (p *person) sessions() int { return len(assert.Must(p.Client.Status(p.Context(), true)).Sessions) }

func taskOf(number int) string { return fmt.Sprint("issue-", number) }
