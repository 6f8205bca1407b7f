package scripted

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestScriptFor(t *testing.T) {
	chapters, err := parseChapters("# fix the\nrun make\n\n  say Fixed.\n## the\nhang\n")
	if err != nil {
		t.Fatal(err)
	}
	for prompt, want := range map[string][]step{
		"please fix the tests":             {{Verb: verbRun, Text: "make"}, {Verb: verbSay, Text: "Fixed."}},
		"read the tests":                   {{Verb: verbHang}},
		"read the tests\nand fix the code": {{Verb: verbHang}},
		"hello\nfix the code":              {{Verb: verbRun, Text: "make"}, {Verb: verbSay, Text: "Fixed."}},
		"hello! say nothing":               nil,
		"fix the\n!say mine\r\n":           {{Verb: verbSay, Text: "mine"}},
		"!fail -32000 Log in\nprose\n!usage 12 0.5\n!limit 2h\n!tool read a b": {
			{Verb: verbFail, Number: -32000, Text: "Log in"},
			{Verb: verbUsage, Number: 12, Dollars: 0.5},
			{Verb: verbLimit, Duration: 2 * time.Hour},
			{Verb: verbTool, Kind: "read", Text: "a b"},
		},
	} {
		got, err := playbook{chapters: chapters}.scriptFor(prompt)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: error %v (-want +got):\n%s", prompt, err, diff)
		}
	}
}

func TestBadStepsSayHowToWriteThem(t *testing.T) {
	for line, want := range map[string]string{
		"dance":        `"dance" is not a step`,
		"say":          "say TEXT",
		"tool read":    "tool KIND TITLE",
		"unasked read": "unasked KIND TITLE",
		"answer":       "answer SHELL",
		"loop 0":       "loop STEPS",
		"fail boom":    "fail CODE TEXT",
		"exit 256":     "exit CODE",
		"big -1":       "big BYTES",
		"usage 1 NaN":  "usage TOKENS COST",
		"usage x 1":    "usage TOKENS COST",
		"pause 3":      "pause DURATION",
		"limit -1s":    "limit DURATION",
		"stop now":     "stop refusal|",
		"hang 3s":      `as "hang"`,
	} {
		if _, err := parseStep(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", line, err, want)
		}
	}
}

func TestALoopStaysWithinItsSteps(t *testing.T) {
	for _, prompt := range []string{"!loop 1", "!say a\n!loop 2", "!say a\n!loop 1\n!say b\n!loop 2"} {
		if _, err := stepsIn(prompt); err == nil || !strings.Contains(err.Error(), "fewer steps") {
			t.Errorf("%q: got %v", prompt, err)
		}
	}
}

func TestOutputBeforeAWaitIsSpentWithIt(t *testing.T) {
	for prompt, want := range map[string]int{
		"!say a\n!say b":                1,
		"!say a\n!think\n!hang\n!say b": 3,
		"!await f\n!hang":               1,
		"!say a\n!run b\n!hang":         1,
		"!fail 500 a\n!hang":            1,
	} {
		steps, err := stepsIn(prompt)
		if got := stepsSpent(steps); err != nil || got != want {
			t.Errorf("%q: got %d, %v; want %d", prompt, got, err, want)
		}
	}
}

func TestServeRefusesBadArguments(t *testing.T) {
	dir := t.TempDir()
	script := func(name, source string) []string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		return []string{"--script", path}
	}
	for want, args := range map[string][]string{
		"not defined: -fast":              {"--fast"},
		`unexpected argument "extra"`:     {"extra"},
		"reading the script":              {"--script", filepath.Join(dir, "missing")},
		"line 1: a step comes before any": script("headless", "say hi"),
		"line 3: cannot read the step":    script("wrong", "# a\n\nexit now"),
	} {
		err := Serve(t.Context(), strings.NewReader(""), io.Discard, args)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", args, err, want)
		}
	}
}

func TestPromptsLeavesOutALineInProgress(t *testing.T) {
	dir := t.TempDir()
	if got, err := Prompts(dir); got != nil || err != nil {
		t.Fatalf("before any prompt: got %v, %v", got, err)
	}
	if err := os.WriteFile(filepath.Join(dir, promptsFile), []byte("{\"text\":\"one\"}\n{\"text\":\"tw"), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := Prompts(dir)
	if diff := cmp.Diff([]Prompt{{Text: "one"}}, got); err != nil || diff != "" {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
}
