package session_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
)

// fill gives a value something other than zero, so that a new field of a request is tested unasked.
func fill(t *testing.T, v reflect.Value) {
	t.Helper()
	switch v.Kind() {
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(1000)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(t, v.Index(0))
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(t, key)
		fill(t, value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(epoch.Add(time.Hour)))
			return
		}
		for _, field := range v.Fields() {
			fill(t, field)
		}
	default:
		t.Fatalf("teach fill about %s", v.Type())
	}
}

var notTerms = []string{"ID", "Prompt", "Attachments", "Caller"}

func everyTerm(t *testing.T) (terms drover.Request) {
	t.Helper()
	for field, value := range reflect.ValueOf(&terms).Elem().Fields() {
		if !slices.Contains(notTerms, field.Name) {
			fill(t, value)
		}
	}
	return terms
}

func TestEveryTermIsCarriedByEveryWayOfSendingAgain(t *testing.T) {
	terms := everyTerm(t)
	handedOver := func() *harness {
		h, input := newHarness(), submit("m", drover.IfBusyQueue)
		input.Terms, input.Message.Budget = session.TermsOf(terms), terms.Budget
		h.step(input)
		h.step(session.Started{})
		return h
	}
	for way, again := range map[string]func() drover.Request{
		"a retry after a restart": func() drover.Request {
			return throughJSON(handedOver().messages["m"]).TermsAgain(epoch)
		},
		"an automatic retry": func() drover.Request {
			h := handedOver()
			h.step(session.Undelivered{Cause: rejection.Cause{Kind: drover.RejectedWriteFailed}})
			return h.reloaded().Front().SentWith()
		},
		"a resume that raises another limit": func() drover.Request {
			h := handedOver()
			h.step(session.Receipt{})
			h.step(session.Spent{Spend: budget.Spend{WorkMs: terms.Budget.WorkMs}})
			h.step(session.Exited{Given: "m"})
			plan, err := h.state.PlanResume(drover.Raise{Budget: drover.Budget{WorkMs: 5000}}, new(h.messages["m"]), h.world)
			if err != nil {
				t.Fatal(err)
			}
			h.step(plan)
			takenUp := h.reloaded().Front()
			if takenUp.Deadline == nil || takenUp.SentWith().Budget.WorkMs != 5000 {
				t.Errorf("the resume gives %+v", takenUp)
			}
			carried := takenUp.SentWith()
			carried.Budget.WorkMs = terms.Budget.WorkMs
			return carried
		},
		"a schedule's run": func() drover.Request {
			return *session.TermsOf(schedulerules.Try{ID: "run", Deadline: terms.Deadline}.Of(throughJSON(terms)))
		},
	} {
		if diff := cmp.Diff(terms, again()); diff != "" {
			t.Errorf("%s (-sent +carried):\n%s", way, diff)
		}
	}
	if late := (session.Message{Terms: &terms}).TermsAgain(terms.Deadline); !late.Deadline.IsZero() {
		t.Error("a deadline that has passed is carried")
	}
}

func TestARepeatMayAskForNoOtherTerm(t *testing.T) {
	terms := everyTerm(t)
	if other := (session.Message{Terms: &terms}).OtherTerm(throughJSON(terms)); other != "" {
		t.Errorf("the same request differs in %s", other)
	}
	// The engine compares these with the session, and DeadlineAs only describes the deadline.
	apart := append([]string{"Session", "Agent", "Dir", "Policy", "DeadlineAs"}, notTerms...)
	for field := range reflect.TypeFor[drover.Request]().Fields() {
		if slices.Contains(apart, field.Name) {
			continue
		}
		var repeat drover.Request
		fill(t, reflect.ValueOf(&repeat).Elem().FieldByName(field.Name))
		if other := (session.Message{Terms: &drover.Request{}}).OtherTerm(repeat); !strings.EqualFold(other, field.Name) {
			t.Errorf("a repeat that adds %s differs in %q", field.Name, other)
		}
	}
	later := terms
	later.Deadline = later.Deadline.Add(time.Minute)
	if other := (session.Message{Terms: &terms}).OtherTerm(later); other != "" {
		t.Errorf("a deadline that is written alike differs in %s", other)
	}
}
