package loop_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/rules/loop"
)

func TestLoopsAreHaltedByTheirSixthRound(t *testing.T) {
	eachCase(t, "loops.txt", 35, func(t *testing.T, r run) {
		if r.halted <= 3 || r.halted > 6 {
			t.Errorf("halted in round %d, want 4 to 6", r.halted)
		}
		if want := map[bool]int{true: 4}[r.asked]; r.refused != want {
			t.Errorf("first refused in round %d, want %d", r.refused, want)
		}
	})
}

func TestSlowLoopsGetTheNoteAndThenAHalt(t *testing.T) {
	eachCase(t, "slow_loops.txt", 20, func(t *testing.T, r run) {
		if r.halted <= 6 || r.asked && (r.refused <= 6 || r.refused >= r.halted) {
			t.Errorf("refused in round %d, halted in round %d", r.refused, r.halted)
		}
	})
}

func TestLookalikesAreLeftAlone(t *testing.T) {
	eachCase(t, "lookalikes.txt", 35, func(t *testing.T, r run) {
		if r.refused != 0 || r.halted != 0 {
			t.Errorf("refused in round %d, halted in round %d", r.refused, r.halted)
		}
	})
}

func TestKnownMisses(t *testing.T) {
	eachCase(t, "misses.txt", 1, func(t *testing.T, r run) {
		if r.halted != 0 {
			t.Errorf("halted in round %d: move it to loops.txt or slow_loops.txt", r.halted)
		}
	})
}

func TestKnownFalseAlarms(t *testing.T) {
	eachCase(t, "false_alarms.txt", 1, func(t *testing.T, r run) {
		if r.halted == 0 {
			t.Error("not halted: move it to lookalikes.txt")
		}
	})
}

// A manner is how an agent treats the gate.
type manner string

const (
	neverAsks manner = "never asks"
	movesOn   manner = "moves on when refused"
	insists   manner = "insists when refused"
)

// A run is one case played by one agent. Rounds count from 1, and 0 is never.
type run struct {
	manner  manner
	history loop.History
	speech  loop.Speech

	round, refused, halted int
	asked                  bool
}

type move struct {
	call            tool.Call
	output          string
	failed, unasked bool
	text            string
	speaks, streams bool
}

type round struct {
	moves    []move
	parallel bool
	of       int
}

func eachCase(t *testing.T, file string, atLeast int, check func(*testing.T, run)) {
	data, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	cases := strings.Split("\n"+string(data), "\n== ")[1:]
	if len(cases) < atLeast {
		t.Fatalf("%s has %d cases, want at least %d", file, len(cases), atLeast)
	}
	for _, c := range cases {
		name, script, _ := strings.Cut(c, "\n")
		for _, manner := range []manner{neverAsks, movesOn, insists} {
			t.Run(name+"/"+string(manner), func(t *testing.T) {
				r, chance := run{manner: manner}, rand.New(rand.NewPCG(1, 2))
				for last := 1; r.round < last && r.halted == 0; {
					r.round++
					next := parse(t, fill(script, r.round, chance))
					r.play(next, chance)
					last = next.of
				}
				check(t, r)
			})
		}
	}
}

func (r *run) play(next round, chance *rand.Rand) {
	var running []loop.Step
	for _, m := range next.moves {
		if m.speaks {
			r.note(r.speech.Write(m.text))
		}
		if m.streams {
			continue
		}
		if block, ok := r.speech.End(); ok {
			r.after(block)
		}
		if m.speaks {
			continue
		}
		call := loop.Called(m.call)
		if r.manner != neverAsks && !m.unasked && !r.ask(call) {
			continue
		}
		if done := call.Returned(m.output, m.failed); next.parallel {
			running = append(running, done)
		} else {
			r.after(done)
		}
	}
	for _, i := range chance.Perm(len(running)) {
		r.after(running[i])
	}
}

func (r *run) ask(call loop.Step) bool {
	r.asked = true
	var verdict loop.Verdict
	for range 3 {
		r.history, verdict = r.history.Before(call)
		if r.note(verdict); verdict.Kind != loop.Refuse || r.manner != insists {
			break
		}
	}
	return verdict.Kind == loop.Pass
}

func (r *run) after(step loop.Step) {
	var verdict loop.Verdict
	r.history, verdict = r.history.After(step)
	r.note(verdict)
}

func (r *run) note(verdict loop.Verdict) {
	if verdict.Kind == loop.Refuse && r.refused == 0 {
		r.refused = r.round
	}
	if verdict.Kind == loop.Halt {
		r.halted = r.round
	}
}

var blanks = regexp.MustCompile(`\{\{[^{}]*\}\}`)

func fill(script string, round int, chance *rand.Rand) string {
	return blanks.ReplaceAllStringFunc(script, func(blank string) string {
		switch blank {
		case "{{n}}":
			return strconv.Itoa(round)
		case "{{num}}":
			return strconv.Itoa(10000 + chance.IntN(90000))
		case "{{hex}}":
			return fmt.Sprintf("%08x", chance.Uint32())
		}
		choices := strings.Split(strings.Trim(blank, "{}"), "|")
		return choices[(round-1)%len(choices)]
	})
}

func parse(t *testing.T, script string) round {
	r := round{of: 30}
	for line := range strings.SplitSeq(script, "\n") {
		verb, rest, _ := strings.Cut(strings.ReplaceAll(line, `\n`, "\n"), " ")
		switch last := len(r.moves) - 1; verb {
		case "":
		case "$":
			r.moves = append(r.moves, move{call: bash(rest)})
		case "call":
			r.moves = append(r.moves, move{call: parseCall(rest)})
		case "say", "stream":
			r.moves = append(r.moves, move{text: rest, speaks: true, streams: verb == "stream"})
		case ">", "!":
			r.moves[last].output += rest + "\n"
			r.moves[last].failed = verb == "!"
		case "partial":
			r.moves[last].call.Partial = true
		case "unasked":
			r.moves[last].unasked = true
		case "parallel":
			r.parallel = true
		case "rounds":
			var err error
			if r.of, err = strconv.Atoi(rest); err != nil {
				t.Fatal(err)
			}
		default:
			t.Fatalf("unknown line %q", line)
		}
	}
	return r
}

func parseCall(s string) tool.Call {
	head, _, _ := strings.Cut(s, "{")
	fields := strings.Fields(head)
	return tool.Call{Name: fields[0], Kind: drover.ToolKind(fields[1]), Paths: fields[2:], Input: s[len(head):]}
}

func bash(command string) tool.Call {
	return tool.Call{Name: "Bash", Kind: drover.ToolExecute, Command: command, Dir: "/repo"}
}
