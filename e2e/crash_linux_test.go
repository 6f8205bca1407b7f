package e2e_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/internal/agent/scripted"
	"github.com/drover-sh/drover/internal/store/pgtest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// The seed fixes the kills and their delays, though not the scheduler's timing.
var (
	crashSeed = flag.Uint64("seed", 1, "seed of the crash tests")
	kills     = flag.Int("kills", 40, "kills in the crash test with the scripted agent")
	realKills = flag.Int("real-kills", 6, "kills in the crash test with each real agent")
)

const instantContinues = "continue = { first_delay = '1ms', max_delay = '2ms' }\n"

// A tally compares drover's record with what arrived at the agent's end.
type tally struct {
	Lost, Doubled, Reordered, ProcessesLeft int
	// Untrue counts outcomes that the agent's end contradicts or that no kill explains.
	Untrue int
}

func TestCrashesWithTheScriptedAgent(t *testing.T) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) { newUser(t).crashWithScripted("") })
	t.Run("PostgreSQL", func(t *testing.T) {
		u, server := newUser(t), pgtest.Start(t)
		u.crashWithScripted(fmt.Sprintf("fleet = { database = %q, name = 'only' }", pgtest.URL(server.Address, server.NewDatabase())))
	})
}

func (u *user) crashWithScripted(settings string) {
	u.useScripted(instantContinues + settings)
	s := &storm{
		user: u, random: rand.New(rand.NewPCG(*crashSeed, 0)), window: 30 * time.Millisecond,
		points: crashPoints(drover.EventAdmission, drover.EventHandover, drover.EventDispatch, drover.EventToolCall, drover.EventWaiting, drover.EventOutcome),
		prompt: func(id string, n int) string {
			steps := []string{"!pause 2ms\n!say done", "!tool read a\n!say done", "!say so\n!fail 529 Overloaded\n!say done", "!run true\n!say done"}
			return id + "\n" + steps[n%len(steps)]
		},
	}
	s.rage(*kills, "a", "b", "c")
	s.judge(u.arrivals())
}

// arrivals lists the ids that reached the scripted agent, and checks that its processes never took turns.
func (u *user) arrivals() (arrivals []string) {
	prompts, err := scripted.Prompts(filepath.Join(u.box.Home, "scripted"))
	assert.NoError(u, err)
	speakers := map[string][]int{}
	for _, prompt := range prompts {
		arrivals = append(arrivals, messageIDs(prompt.Text)...)
		if pids := speakers[prompt.Conversation]; len(pids) == 0 || pids[len(pids)-1] != prompt.PID {
			// A pid may come round again, but not within a few processes.
			assert.Equal(u, false, slices.Contains(pids[max(len(pids)-5, 0):], prompt.PID))
			speakers[prompt.Conversation] = append(pids, prompt.PID)
		}
	}
	return arrivals
}

func TestCrashesWithRealAgents(t *testing.T) {
	t.Parallel()
	for _, cli := range realCLIs() {
		if !cli.adapter().Traits().ProvesAbsence {
			continue
		}
		t.Run(cli.name, func(t *testing.T) {
			u, model := cli.newUser(t, func(r modelapi.Request) modelapi.Reply {
				if r.AfterTool() {
					return modelapi.Text("done")
				}
				return modelapi.Shell("true")
			})
			u.configure(instantContinues)
			s := &storm{
				user: u, random: rand.New(rand.NewPCG(*crashSeed, 0)), window: 600 * time.Millisecond,
				points: crashPoints(drover.EventHandover, drover.EventDispatch, drover.EventToolCall, drover.EventOutcome, drover.EventAdmission),
				prompt: func(id string, _ int) string { return "please do " + id },
			}
			s.rage(*realKills, "a")

			// A message arrives anew whenever a request holds it more often than any before.
			var arrivals []string
			most := map[string]int{}
			for _, request := range model.Requests() {
				times := map[string]int{}
				for _, id := range messageIDs(strings.Join(request.UserTexts(), "\n")) {
					if times[id]++; times[id] > most[id] {
						most[id], arrivals = times[id], append(arrivals, id)
					}
				}
			}
			assert.Equal(u, 0, s.judge(arrivals))
		})
	}
}

var messageID = regexp.MustCompile(`\b[a-z]+-\d{5}\b`)

func messageIDs(text string) []string { return messageID.FindAllString(text, -1) }

// judge ends the storm, and returns how many messages were left unknown.
func (s *storm) judge(arrivals []string) (unknown int) {
	got, outcomes := s.compare(s.client, s.acknowledged, arrivals)
	got.Reordered = reordered(arrivals)
	summary := fmt.Sprintf("seed %d, kills %v, outcomes %v", *crashSeed, s.kills, outcomes)
	s.killDaemon()
	s.allEnd(promisedEnd, s.doomed)
	got.ProcessesLeft = s.left + len(s.agentProcesses())
	s.Logf("%s: %+v, unknown %d", summary, got, outcomes[drover.OutcomeUnknown])
	assert.Equal(s, tally{}, got)
	return outcomes[drover.OutcomeUnknown]
}

// compare holds each acknowledged message's record against what arrived.
func (u *user) compare(client *drover.Client, acknowledged map[string][]string, arrivals []string) (got tally, outcomes map[drover.Outcome]int) {
	times := map[string]int{}
	for _, id := range arrivals {
		times[id]++
	}
	outcomes = map[drover.Outcome]int{}
	for _, ids := range acknowledged {
		for _, id := range ids {
			m, err := client.Message(u.Context(), drover.MessageID(id))
			outcomes[m.Outcome]++
			switch {
			case times[id] > 1:
				got.Doubled++
			case err != nil, m.Open(), m.Outcome == drover.OutcomeCompleted && times[id] == 0:
				got.Lost++
			case m.Outcome == drover.OutcomeCompleted, m.Outcome == drover.OutcomeUnknown, m.Outcome == drover.OutcomeRejected && times[id] == 0:
				continue
			default:
				got.Untrue++
			}
			u.Errorf("%s arrived %d times, and ended %q: %s%s (%v)", id, times[id], m.Outcome, m.StopDetail, m.Reason, err)
		}
	}
	return got, outcomes
}

func reordered(arrivals []string) (count int) {
	last := map[string]string{}
	for _, id := range arrivals {
		session, _, _ := strings.Cut(id, "-")
		if id < last[session] {
			count++
		}
		last[session] = id
	}
	return count
}
