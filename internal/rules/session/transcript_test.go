package session_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
)

var update = flag.Bool("update", false, "rewrite the transcripts' indented lines")

// TestTranscripts plays each file in testdata. A line at the margin is a comment
// or an input, and the indented lines under it are what the rules did about it.
// As in the engine, an Alarm and an Offer follow every input.
func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			got := play(t, string(want))
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func play(t *testing.T, transcript string) string {
	h := newHarness()
	var out strings.Builder
	for line := range strings.Lines(transcript) {
		if strings.HasPrefix(line, " ") {
			continue
		}
		out.WriteString(line)
		if line == "\n" || strings.HasPrefix(line, "#") {
			continue
		}
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		var results []string
		switch verb {
		case "show":
			results = append(results, h.show(drover.MessageID(rest)))
		case "base":
			results = append(results, h.state.Worktree.Base)
		case "totals":
			for _, total := range []budget.Total{h.world.Totals.Task, h.world.Totals.Batch} {
				if total.Name != "" {
					results = append(results, join(total.Name, "spent", budget.Dollars(total.Spent.CostMicroUSD), "of", budget.Dollars(total.Limit.CostMicroUSD)))
				}
			}
		case "reason":
			results = append(results, string(h.messages[drover.MessageID(rest)].Reason))
		case "slot":
			results = append(results, fmt.Sprint("holds one: ", h.state.HoldsSlot()))
		case "may-move":
			results = append(results, fmt.Sprint(h.state.CheckMove(drover.MessageID(rest))))
		case "raise":
			results = h.raise(rest)
		}
		for _, input := range append(h.inputs(t, verb, rest), session.Alarm{}, session.Offer{}) {
			results = append(results, h.describeStep(input)...)
		}
		if h.state.Sight.Awaited && !h.hung {
			results = slices.Concat(results, h.describeStep(h.looked()), h.describeStep(session.Offer{}))
		}
		for _, result := range results {
			out.WriteString("    " + result + "\n")
		}
	}
	return out.String()
}

var endings = map[string]recovery.EndKind{
	"silent": recovery.Silent, "refused": recovery.Refused, "truncated": recovery.Truncated, "interrupted": recovery.Interrupted,
}

var simpleInputs = map[string]session.Input{
	"receipt": session.Receipt{}, "output": session.Answering{}, "idle": session.Idle{},
	"ask":  session.ToolAsks{Judged: judged(drover.ActionAllow, "ls")},
	"stop": session.Stop{}, "resume": session.Resume{}, "close": session.Close{},
	"prepared": session.Prepared{}, "saved": session.Saved{}, "found-gone": session.Prepared{Gone: true},
	"stall": session.Stalled{Detail: "The model was silent."},
}

func (h *harness) inputs(t *testing.T, verb, rest string) []session.Input {
	words := strings.Fields(rest)
	has := func(word string) bool { return slices.Contains(words, word) }
	one := func(input session.Input) []session.Input { return []session.Input{input} }
	if input, simple := simpleInputs[verb]; simple {
		return one(input)
	}
	if kind, ends := endings[verb]; ends {
		return one(session.TurnEnded{Kind: kind, Answer: rest})
	}
	if inputs, known := h.guardInputs(t, verb, rest); known {
		return inputs
	}
	if inputs, known := h.nightInputs(verb, rest); known {
		return inputs
	}
	switch verb {
	case "send":
		return one(h.parseSubmit(words))
	case "cancel":
		return one(session.Cancel{ID: drover.MessageID(rest)})
	case "ready":
		evidence := map[string]recovery.Evidence{"found": recovery.Found, "absent": recovery.Absent}[rest]
		return one(session.Started{Conversation: "c", Resumes: !has("forgetful"), Forgot: has("forgot"), Evidence: evidence})
	case "start-failed":
		return one(session.StartFailed{Cause: rejection.Cause{Kind: drover.RejectionKind(rest)}})
	case "unprepared":
		return one(session.Prepared{Cause: rejection.Cause{Kind: drover.RejectionKind(rest)}})
	case "undelivered":
		return one(session.Undelivered{Cause: rejection.Cause{Kind: drover.RejectionKind(rest)}})
	case "answer":
		return one(session.TurnEnded{Kind: recovery.Answered, Answer: rest})
	case "abandon":
		return one(session.TurnEnded{Kind: recovery.Answered, Answer: "started", Unfit: true, Abandoned: []string{rest}})
	case "error", "erasing-error":
		return one(session.TurnEnded{Kind: recovery.Errored, Failure: h.failure(rest), ErasedPrompt: verb != "error"})
	case "exit":
		if has("unaware") {
			h.given = ""
		}
		return one(session.Exited{Detail: "killed", Given: h.given})
	case "shutdown":
		h.world.ShuttingDown = true
		return one(session.Suspend{})
	case "restart":
		h.state, h.world.ShuttingDown = h.reloaded(), false
		return one(session.Restarted{})
	case "off":
		h.world.Policy.Enabled = false
		return one(session.ContinuesOff{})
	}
	h.changeWorld(t, verb, rest)
	return nil
}

func (h *harness) parseSubmit(words []string) session.Submit {
	input := submit(drover.MessageID(words[0]), drover.IfBusyQueue)
	input.Branch = h.branch
	for _, word := range words[1:] {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "model":
			input.Message.Model = drover.OptionalText(value)
		case "retry":
			input.Message.Origin, input.Message.RetryOf = drover.OriginRetry, drover.MessageID(value)
		case "budget":
			input.Message.Budget = parseBudget(value)
		case "session-budget":
			input.SessionBudget = parseBudget(value)
		case "opens":
			input.Opens, input.TaskBudget = true, parseBudget(value)
		case "bound":
			input.Bound = true
		case "batch":
			input.Batch = budget.Total{Name: "b", Limit: parseBudget(value)}
		case "policy":
			input.Message.Policy = value
		case "token":
			input.Token = session.Token{ID: drover.TokenID(value), ExpiresAt: epoch.Add(time.Hour)}
		case "verify":
			input.Message.Verify = value
		case "after":
			input.Message.After, input.After = h.before.ID, session.Predecessors{h.before.ID: h.before}
		case "deadline":
			d, _ := time.ParseDuration(value)
			input.Message.Deadline = new(epoch.Add(d))
		case "inherits":
			input.Inherits = true
		case "fault":
			input.Fault.Kind = drover.RejectionKind(value)
		default:
			input.IfBusy = drover.IfBusy(word)
		}
	}
	return input
}

func (h *harness) changeWorld(t *testing.T, verb, rest string) {
	var err error
	switch verb {
	case "after":
		var d time.Duration
		d, err = time.ParseDuration(rest)
		h.world.Now = h.world.Now.Add(d)
	case "limit":
		h.world.Policy.Limit, err = strconv.Atoi(rest)
	case "slot-free":
		h.world.SlotFree, err = strconv.ParseBool(rest)
	case "checkpoints":
		h.world.Checkpoints, err = strconv.ParseBool(rest)
	case "host-away":
		h.world.Away, err = strconv.ParseBool(rest)
	case "other-probes":
		h.world.Probing, err = strconv.ParseBool(rest)
	case "folder-hangs":
		h.hung, err = strconv.ParseBool(rest)
	case "worktree-gone":
		h.gone, err = strconv.ParseBool(rest)
	case "config":
		h.world.Setup = rest
	case "env":
		h.world.Env = rest
	case "show", "raise", "base", "may-move", "slot", "totals", "reason":
	default:
		t.Fatalf("unknown input %q", verb)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (h *harness) describeStep(input session.Input) []string {
	before := h.world.Holds
	duties := h.step(input)
	var lines []string
	for _, event := range duties.Events {
		if line := describeEvent(event); line != "" {
			lines = append(lines, line)
		}
	}
	if late := duties.LateEvidence; late.ID != "" {
		revised, event := late.Revise(h.messages[late.ID], h.world.Now)
		h.messages[late.ID], lines = *revised, append(lines, describeEvent(event))
	}
	lines = append(lines, describeHold("hold", before.Hold, duties.Holds.Hold)...)
	models := slices.Sorted(maps.Keys(before.Models))
	for _, model := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(models, maps.Keys(duties.Holds.Models))))) {
		lines = append(lines, describeHold("hold on "+model, before.Models[model], duties.Holds.Models[model])...)
	}
	for _, effect := range duties.Effects {
		lines = append(lines, "=> "+describeEffect(effect))
	}
	return lines
}

func describeHold(name string, before, hold account.Hold) []string {
	switch {
	case hold == before:
		return nil
	case !hold.Placed():
		return []string{name + " lifted"}
	case hold.NeedsPerson():
		return []string{name + " until a person acts"}
	}
	return []string{name + " until " + describeTime(hold.Until)}
}

func describeTime(moment time.Time) string { return "+" + moment.Sub(epoch).String() }

func join(words ...string) string {
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func when(condition bool, words string) string {
	if condition {
		return words
	}
	return ""
}

func describeEvent(e drover.Event) string {
	id := string(e.Message)
	if e.Attempt != "" {
		id = string(e.Attempt)
	}
	switch e.Type {
	case drover.EventAdmission:
		return join(id, string(e.Disposition), string(e.AdmissionReason), when(e.Origin != drover.OriginPerson, "as a "+string(e.Origin)))
	case drover.EventDispatch:
		if e.Rejection != nil {
			return join(id, "is rejected:", string(e.Rejection.Kind))
		}
		return join(id, "is", string(e.DispatchState))
	case drover.EventOutcome:
		if e.StopReasonID == nil {
			return join(id, "ends", string(e.Outcome))
		}
		return join(id, "ends", string(e.Outcome), fmt.Sprintf("(%d)", *e.StopReasonID), when(e.Attempt == "", e.Text), when(e.Branch != nil, "on its branch"))
	case drover.EventCheck:
		if e.Check == nil {
			return ""
		}
		return fmt.Sprintf("check %d passed: %t", e.Check.Run, e.Check.Passed)
	case drover.EventWaiting:
		return join(id, "waits:", describeWait(e.Wait))
	case drover.EventHandover, drover.EventToolCall, drover.EventToolResult, drover.EventUsage, drover.EventDecision, drover.EventApproval:
		return describeGuardEvent(e)
	default:
		return join(string(e.Type), e.Text)
	}
}

func describeWait(wait *drover.Wait) string {
	line := wait.Label
	if wait.Until != nil {
		line += " until " + describeTime(*wait.Until)
	}
	return join(line, when(wait.Limit > 0, fmt.Sprintf("%d/%d", wait.Count, wait.Limit)))
}

func describeEffect(effect session.Effect) string {
	switch e := effect.(type) {
	case session.StartAgent:
		return join("start", when(e.Established, "resuming"), when(e.Model != "", "with "+e.Model), when(e.Find != "", "to find "+string(e.Find)))
	case session.Deliver:
		return join("deliver", string(e.ID), when(e.Content != "" && e.Content != e.ID, "with the prompt of "+string(e.Content)),
			when(e.CompactFirst, "after compacting"), when(e.Policy != "workspace", "under "+e.Policy), describeWords(e.Words))
	case session.AnswerTool:
		return join(when(e.Allow, "allow"), when(!e.Allow, "deny:"), e.Reason, e.Reply)
	case session.RunCheck:
		return "run " + e.Command
	case session.EndFolderOp:
		return "end the chore"
	case session.Look:
		return "look at the folder"
	case session.Prepare:
		return "prepare for " + string(e.Message)
	case session.SaveWork:
		return "save the work of " + string(e.Message)
	case session.CommitWork:
		return join("commit", string(e.Message), "as", string(e.Outcome), when(e.Offline, "offline"))
	case session.Interrupt:
		return "interrupt"
	case session.EndAgent:
		return "end the agent"
	}
	return fmt.Sprintf("%T", effect)
}

func (h *harness) show(id drover.MessageID) string {
	m := h.state.View(h.messages[id], h.world)
	line := join(string(m.DispatchState), string(m.Outcome), fmt.Sprintf("continues=%d", m.Continues),
		when(m.Text != "", "text="+m.Text), when(m.RetriedAs != "", "retriedAs="+string(m.RetriedAs)),
		when(m.Question, "question"), when(m.Supersedes != "", "supersedes="+string(m.Supersedes)))
	line = join(line, when(m.Denied > 0, fmt.Sprint("denied=", m.Denied)), when(m.Usage != drover.Usage{}, fmt.Sprintf("%+v", m.Usage)))
	if m.Failure != nil {
		line += " failure=" + string(m.Failure.Class)
	}
	if m.Wait != nil {
		line = join(line, "|", describeWait(m.Wait), when(m.Wait.Remedy != "", "| "+m.Wait.Remedy))
	}
	return line
}
