package cli

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

func TestSpan(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Second: "0 s", 119 * time.Second: "119 s", 2 * time.Minute: "2 min", 119*time.Minute + 59*time.Second: "119 min",
		2 * time.Hour: "2 h 0 min", 121 * time.Minute: "2 h 1 min", 100 * time.Hour: "100 h 0 min",
	} {
		if got := words.Span(d); got != want {
			t.Errorf("span(%s) = %q, want %q", d, got, want)
		}
	}
}

func TestAWaitShowsItsCauseTimeAndCount(t *testing.T) {
	now := time.Date(2027, 1, 5, 13, 40, 0, 0, time.FixedZone("", 3600))
	wait := drover.Wait{Cause: drover.WaitContinue, Label: "5h usage limit", Until: new(now.Add(121 * time.Minute).UTC()), Count: 1, Limit: 99}
	if got, want := describeWait(&stream{}, wait, now), "5h usage limit · continuing at 15:41 (in 2 h 1 min) · 1/99"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	wait.Until = new(now.Add(48 * time.Hour))
	if got := describeWait(&stream{}, wait, now); !strings.Contains(got, "at Thu Jan 7 13:40") {
		t.Errorf("another day has no date: %q", got)
	}
}

func TestTheCountTurnsYellowFromNinetyPercent(t *testing.T) {
	out := &stream{colour: true}
	if below, at := describeCount(out, 8, 10), describeCount(out, 9, 10); below != "8/10" || at != "\x1b[33m9/10\x1b[m" {
		t.Errorf("got %q and %q", below, at)
	}
}

func TestAWithdrawnMessageIsNotShownAsAFailure(t *testing.T) {
	withdrawn, missing := &drover.Rejection{}, &drover.Rejection{Verdict: drover.VerdictFailure}
	if words.OutcomeTone(drover.OutcomeRejected, withdrawn, nil) == bad || words.OutcomeTone(drover.OutcomeRejected, missing, nil) != bad {
		t.Error("the tone does not follow the verdict")
	}
}

func TestOffATerminalProgressIsPlainLines(t *testing.T) {
	var out bytes.Buffer
	s := newScreen(newStream(&out))
	s.setStatus("working")
	for _, piece := range []string{"one ", "line\nand \x1b", "]0;title\a more"} {
		s.text(piece)
	}
	s.note("a note")
	s.text("the end")
	s.finish()
	if got, want := out.String(), "one line\nand ]0;title more\na note\nthe end\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJSONHoldsNothingThatATerminalWouldObey(t *testing.T) {
	var out bytes.Buffer
	if err := newStream(&out).json("\x1b\u009b\u202e\x7f<é>"); err != nil {
		t.Fatal(err)
	}
	if got, want := out.String(), `"\u001b\u009b\u202e\u007f<é>"`+"\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
