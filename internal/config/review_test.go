package config_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
)

const usersReview = `
[review]
agent = "mine"
model = "large"
angles = ["correctness", "tests"]
rounds = 6
verify = "make test"
verify_timeout = "5m"
bots = ["linter[bot]"]
reviewers.tests = { agent = "codex", model = "small" }
judge.model = "wise"
fixer.agent = "claude"

[budget.review]
max_cost = 5

[github]
api_url = "https://github.example.com/api/v3"

[agents.mine]
kind = "codex"
`

func TestReviewKeys(t *testing.T) {
	cfg := parse(t, usersReview)
	want := []any{
		config.Review{
			Agent: "mine", Model: "large", Angles: []string{"correctness", "tests"}, Rounds: 6,
			Verify: "make test", VerifyTimeout: 5 * time.Minute, Bots: []string{"linter[bot]"},
			Reviewers: map[string]config.Player{"tests": {Agent: "codex", Model: "small"}},
			Judge:     config.Player{Model: "wise"}, Fixer: config.Player{Agent: "claude"},
		},
		config.Review{Rounds: 4, VerifyTimeout: 30 * time.Minute, Reviewers: map[string]config.Player{}},
		drover.Budget{CostMicroUSD: 5e6},
		"https://github.example.com/api/v3",
	}
	if diff := cmp.Diff(want, []any{cfg.Review, config.Default().Review, cfg.Budgets.Review, cfg.GitHub.APIURL}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRepoFileIsLaidOverTheUsersKeyByKey(t *testing.T) {
	cfg := parse(t, usersReview)
	got, err := cfg.WithRepoFile(".drover.toml", []byte(`[review]
		angles = ["docs"]
		verify = ""
		reviewers = { tests.model = "tiny", docs.agent = "mine" }
		judge.agent = "codex"`))
	if err != nil {
		t.Fatal(err)
	}
	want := parse(t, usersReview).Review
	want.Angles, want.Verify, want.Judge.Agent = []string{"docs"}, "", "codex"
	want.Reviewers = map[string]config.Player{"tests": {Agent: "codex", Model: "tiny"}, "docs": {Agent: "mine"}}
	if diff := cmp.Diff(want, got.Review); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(parse(t, usersReview), cfg); diff != "" {
		t.Errorf("the user's settings changed:\n%s", diff)
	}
	if got, err := cfg.WithRepoFile(".drover.toml", nil); err != nil || !cmp.Equal(got, cfg) {
		t.Errorf("an empty file gives %+v, %v", got, err)
	}
}

func TestBadReviewSettingsAreRefusedInEitherFile(t *testing.T) {
	for file, want := range map[string]string{
		"[review]\nrounds = 0":                   "f:2: review.rounds must be a whole number from 1 to 50",
		"[review]\nrounds = 51":                  "f:2: review.rounds must be a whole number from 1 to 50",
		"[review]\nround = 2":                    `f:2: unknown key "round" under [review]; did you mean "rounds"?`,
		"[review]\nmax_parallel = 2":             `f:2: unknown key "max_parallel" under [review]; the valid keys are agent,`,
		"[review.judge]\nverify = 'x'":           `f:2: unknown key "verify" under [review.judge]; it belongs under [review]`,
		"[review]\nagent = 'claud'":              `f:2: review.agent: unknown agent "claud"`,
		"[review.fixer]\nagent = 'x'":            `f:2: review.fixer.agent: unknown agent "x"`,
		"[review.reviewers.docs]\n\nagent = 'x'": `f:3: review.reviewers.docs.agent: unknown agent "x"`,
		"[review]\nangles = 'docs'":              "f:2: review.angles must be a list of names",
		"[review]\nangles = ['docs',\n1]":        "f:3: review.angles must be a string",
		"[review]\nangles = ['docs',\n'docs']":   `f:3: review.angles has "docs" twice`,
		"[review]\nverify = ['make']":            "f:2: review.verify must be a shell command",
		"[review]\nverify = \"a\\u0000\"":        "f:2: review.verify cannot hold a NUL",
		"[review]\nverify = make test":           "f:2: this is not valid TOML",
		"[review.reviewers]\nagent = 'codex'":    `f:2: unknown key "agent" under [review.reviewers]; it belongs under [review]`,
		"[[review]]\nrounds = 2":                 "f:1: review must be a table",
	} {
		_, userErr := config.Parse("f", []byte(file))
		_, repoErr := config.Default().WithRepoFile("f", []byte(file))
		for _, err := range []error{userErr, repoErr} {
			if err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("%q gives %v, want %s", file, err, want)
			}
		}
	}
}

func TestRepoFileSetsNothingButReviewsAndWorktrees(t *testing.T) {
	for _, other := range []string{"[agents.claude]\ncommand = ['x']", "[github]\napi_url = 'https://example.com'", "[budget.review]\nmax_cost = 99"} {
		_, err := config.Default().WithRepoFile("f", []byte("[review]\n"+other))
		if err == nil || !strings.HasPrefix(err.Error(), "f:2: a repository's settings hold only [review], [worktree], [commit], [task] and [budget.task] tables") {
			t.Errorf("%q gives %v", other, err)
		}
	}
}

func TestAPIURLKeepsTheTokenSafe(t *testing.T) {
	for url, want := range map[string]string{
		"http://127.0.0.1:8080":         "",
		"github.example.com":            "must be a URL",
		"http://github.example.com":     "use https",
		"https://me:secret@example.com": "takes no login",
	} {
		_, err := config.Parse("f", []byte("github.api_url = '"+url+"'"))
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret")) {
			t.Errorf("%s gives %v, want %q", url, err, want)
		}
	}
}
