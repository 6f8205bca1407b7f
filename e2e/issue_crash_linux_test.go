package e2e_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/forgetest"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent/scripted"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc/proctest"
)

// teamAgent is for sh, and gets each prompt as its input.
var teamAgent = fmt.Sprintf(`case $(cat) in
*%q*) %s ;;
*%q*) %s ;;
*%q*) %s ;;
*%q*) %s ;;
esac
echo That is done.
`, conflictWords, conflictCommand, remarkWords, remarkCommand, ciWords, ciCommand, issueWords, issueCommand)

// useTeamAgent returns the folder of the scripted agent's state.
func (m *team) useTeamAgent() string {
	m.economize()
	state, script := filepath.Join(m.box.Home, "scripted"), filepath.Join(m.Stage, "script")
	m.write(filepath.Join(m.Stage, "agent"), teamAgent)
	m.write(script, "# *\nanswer sh "+m.Stage+"/agent\n")
	m.configure(fmt.Sprintf("%s[agents.scripted]\nkind = 'acp'\ncommand = [%q, 'scripted-agent', '--state', %q, '--script', %q]\n%s",
		quickContinues, plainBinary(), state, script, m.forge.Setup().Config))
	return state
}

func TestAnIssueIsMergedOnceThroughKillsAndFaults(t *testing.T) {
	t.Parallel()
	for i, kind := range sandbox.InTurn(t.Name(), forgetest.Kinds...) {
		t.Run(kind.Name, func(t *testing.T) {
			m := newTeam(authorOf(newUser(t)), kind)
			state := m.useTeamAgent()
			w := &wrecker{team: m, chance: forgetest.Seeded(*crashSeed, 0.1), turn: int(*crashSeed) + i, tries: map[string]int{}}
			m.forge.Network().Inject(w.plan)
			m.forge.Network().Hook(w.hook)
			stop := w.keepServing()
			defer stop()
			client := m.client()
			m.eventually(patience, "the issue is asked for", func() bool {
				taken, err := client.SendIssues(m.Context(), drover.IssuesRequest{
					Label: "drover", Request: drover.Request{Dir: m.box.Work, Land: drover.LandPullMerge},
				})
				return err == nil && len(taken) == 1
			})
			m.seeThrough()
			stop()
			m.forge.Network().Inject(nil)
			m.exits(0, "daemon", "start")
			m.isTidy()

			var prompts strings.Builder
			for _, prompt := range assert.Must(scripted.Prompts(state)) {
				prompts.WriteString(prompt.Text)
			}
			for words, times := range map[string]int{issueWords: 1, ciWords: 1, remarkWords: 1, conflictWords: 1, strangerWords: 0} {
				assert.Equal(m, fmt.Sprint(words, times), fmt.Sprint(words, strings.Count(prompts.String(), words)))
			}
			faults := map[forgetest.Fault]int{}
			for _, request := range m.forge.Network().Requests() {
				faults[request.Fault]++
			}
			assert.Equal(m, len(forgetest.Faults)+1, len(faults))
			m.Logf("%d kills at commits and %d at writes; requests by fault: %v", w.lives-w.kills, w.kills, faults)
		})
	}
}

// A wrecker kills the daemon around the commits of a task, and around each write to the forge.
type wrecker struct {
	*team
	chance forgetest.Plan

	mu     sync.Mutex
	victim *os.Process
	// tries counts the writes to each address since one took effect. turn chooses what befalls the next that does.
	tries map[string]int
	turn  int
	// fatal is the side of a request on which the daemon dies.
	fatal        forgetest.Moment
	fatalRequest int
	lives, kills int
}

func (w *wrecker) plan(r forgetest.Request) forgetest.Fault {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !r.Writes {
		return w.chance(r)
	}
	if w.tries[r.Path]++; w.tries[r.Path] == 1 {
		w.fatal, w.fatalRequest = forgetest.Before, r.Number
		return forgetest.LostRequest
	} else if w.tries[r.Path] == 2 && !r.Git {
		return forgetest.RateLimit
	}
	w.tries[r.Path], w.turn = 0, w.turn+1
	fault := []forgetest.Fault{forgetest.None, forgetest.LostReply, forgetest.ErrorAfter}[w.turn%3]
	if fault == forgetest.None {
		w.fatal, w.fatalRequest = forgetest.After, r.Number
	}
	return fault
}

func (w *wrecker) hook(r forgetest.Request, moment forgetest.Moment) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stir(); r.Number == w.fatalRequest && moment == w.fatal {
		w.kills++
		_ = w.victim.Kill()
	}
}

// keepServing starts a daemon whenever the last has died, until it is stopped.
func (w *wrecker) keepServing() (stop func()) {
	ctx, cancel := context.WithCancel(w.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		for points := crashPoints(pullStep); ctx.Err() == nil; w.lives++ {
			daemon := w.command("serve")
			// Each look at a pull request notes its time, so only a life of a few commits can get further.
			point := fmt.Sprint(points[w.lives%2], " ", w.lives/2%4)
			daemon.Path, daemon.Env = assert.Must(os.Executable()), append(daemon.Env, proctest.Variable(), crashVariable+"="+point)
			w.mu.Lock()
			w.victim = daemon.begin().Process
			w.mu.Unlock()
			unhook := context.AfterFunc(ctx, daemon.cancel)
			if _ = daemon.Wait(); unhook() && daemon.ProcessState.ExitCode() != -1 {
				w.Errorf("the daemon ended by itself: %s", daemon.stderr)
				return
			}
		}
	})
	return func() { cancel(); serving.Wait() }
}
