package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/pelletier/go-toml/v2"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/pathutil"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// geminiAsks has the lowest priority of the user's tier, so that it outranks
// Gemini's defaults and none of the user's rules. It leaves plan mode's limits
// alone. Without a pattern, a command that Gemini thinks safe would not be asked.
//
// A subagent's question never reaches ACP. So the two that only read keep their
// usual leave, and Gemini itself refuses to start any other.
const geminiAsks = `
[[rule]]
toolName = ["codebase_investigator", "cli_help"]
decision = "allow"
priority = 0

[[rule]]
subagent = "codebase_investigator"
toolName = ["glob", "grep_search", "list_directory", "read_file", "complete_task"]
decision = "allow"
priority = 0

[[rule]]
subagent = "cli_help"
toolName = ["get_internal_docs", "complete_task"]
decision = "allow"
priority = 0
[[rule]]
toolName = "run_shell_command"
argsPattern = "."
decision = "ask_user"
priority = 0
modes = ["default", "autoEdit", "yolo"]

[[rule]]
toolName = "*"
decision = "ask_user"
priority = 0
modes = ["default", "autoEdit", "yolo"]
`

type geminiSetup struct {
	plain
	sealed   bool
	authType string
}

// arrange names the user's own policies too, because --policy replaces them.
func (g *geminiSetup) arrange(spec proc.Spec, scratch string) (proc.Spec, error) {
	home := filepath.Join(cmp.Or(spec.Getenv("GEMINI_CLI_HOME"), spec.Getenv("HOME")), ".gemini")
	system := cmp.Or(spec.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(geminiSystemFolder(), "settings.json"))
	defaults := cmp.Or(spec.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(system), "system-defaults.json"))
	var policies []string
	for _, path := range []string{defaults, filepath.Join(home, "settings.json"), system} {
		settings := readGeminiSettings(spec, path)
		policies = append(policies, settings.PolicyPaths...)
		g.authType = cmp.Or(settings.Security.Auth.SelectedType, g.authType)
	}
	switch {
	case slices.ContainsFunc(spec.Command, func(arg string) bool { return arg == "--policy" || strings.HasPrefix(arg, "--policy=") }):
		policies = nil
	case len(policies) == 0:
		policies = []string{filepath.Join(home, "policies")}
	}

	var folder geminiSettings
	if g.sealed {
		spec.Env = slices.Concat(spec.Env, geminiSeal(spec, home))
	} else {
		folder = readGeminiSettings(spec, filepath.Join(spec.Dir, ".gemini", "settings.json"))
	}
	denials, err := geminiDenials(home, folder)
	if err != nil {
		return spec, err
	}
	own := filepath.Join(scratch, "drover.toml")
	// Of two rules with one priority, the first wins.
	for _, path := range append(policies, own) {
		if strings.Contains(path, ",") {
			return spec, fmt.Errorf("the policy path %q has a comma, which Gemini CLI would split at; rename it", path)
		}
		spec.Command = append(slices.Clip(spec.Command), "--policy", path)
	}
	return spec, os.WriteFile(own, append(denials, geminiAsks...), 0o600)
}

func (*geminiSetup) dialect(string) dialect { return &gemini{} }

// adjust leaves the modes in which Gemini approves calls by itself.
func (g *geminiSetup) adjust(c *conn, s session) error {
	c.greeting.Payer = agent.Detail(g.authType)
	if mode := s.Modes.Current; mode != "autoEdit" && mode != "yolo" {
		return nil
	}
	return c.request(sdk.AgentMethodSessionSetMode, sdk.SetSessionModeRequest{SessionId: s.ID, ModeId: "default"}, nil)
}

func geminiSystemFolder() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/GeminiCli"
	}
	return "/etc/gemini-cli"
}

type geminiSettings struct {
	PolicyPaths []string
	Security    struct{ Auth struct{ SelectedType string } }
}

var stringOrComment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`("(?:\\.|[^"\\])*")|//.*|(?s:/\*.*?\*/)`)
})

// readGeminiSettings leaves it to Gemini to complain of a broken file.
func readGeminiSettings(spec proc.Spec, path string) geminiSettings {
	var settings geminiSettings
	_ = json.Unmarshal(stringOrComment().ReplaceAll(readRegular(path), []byte("$1")), &settings)
	for i, policy := range settings.PolicyPaths {
		if rest, ok := strings.CutPrefix(policy, "~/"); ok {
			policy = "${HOME}/" + rest
		}
		policy = os.Expand(policy, func(reference string) string {
			name, fallback, _ := strings.Cut(reference, ":-")
			return cmp.Or(spec.Getenv(name), fallback)
		})
		settings.PolicyPaths[i] = pathutil.From(spec.Dir, policy)
	}
	return settings
}

// A geminiPolicy keeps its rules untyped, so that a copy loses no condition.
type geminiPolicy struct {
	Rules []map[string]any `toml:"rule,omitempty"`
}

// geminiDenials repeats the deny rules that would otherwise be lost: those of
// extensions, whose tier is lower, and those that the folder's settings name.
// Their other rules stay out, since the folder may not be trusted.
func geminiDenials(home string, folder geminiSettings) ([]byte, error) {
	var policy geminiPolicy
	for _, extension := range entries(filepath.Join(home, "extensions")) {
		var installed struct{ Type, Source string }
		if json.Unmarshal(readRegular(filepath.Join(extension, ".gemini-extension-install.json")), &installed) == nil && installed.Type == "link" {
			extension = installed.Source
		}
		for _, rule := range geminiDenyRules(filepath.Join(extension, "policies")) {
			rule["priority"] = 0
			policy.Rules = append(policy.Rules, rule)
		}
	}
	for _, path := range folder.PolicyPaths {
		policy.Rules = append(policy.Rules, geminiDenyRules(path)...)
	}
	return toml.Marshal(policy)
}

// geminiDenyRules reads a policy file, or a folder of them.
func geminiDenyRules(path string) (rules []map[string]any) {
	for _, file := range append(entries(path), path) {
		var policy geminiPolicy
		if filepath.Ext(file) != ".toml" || toml.Unmarshal(readRegular(file), &policy) != nil {
			continue
		}
		for _, rule := range policy.Rules {
			if rule["decision"] == "deny" {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// entries returns the paths in a folder, if it is one.
func entries(folder string) (paths []string) {
	found, _ := os.ReadDir(folder)
	for _, entry := range found {
		paths = append(paths, filepath.Join(folder, entry.Name()))
	}
	return paths
}

// readRegular returns nothing for a pipe or a device, which might never end.
func readRegular(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(path)
	return data
}

// geminiDotenv names the first .env from the working folder upwards, which is the
// one that Gemini loads. It never replaces a key that the environment has.
func geminiDotenv(process proc.Spec, keyed bool) []string {
	for dir := process.Dir; !keyed && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, path := range []string{filepath.Join(dir, ".gemini", ".env"), filepath.Join(dir, ".env")} {
			if _, err := os.Stat(path); err == nil && dir != process.Getenv("GEMINI_CLI_HOME") {
				return []string{path}
			}
		}
	}
	return nil
}

// Gemini is the preset for Gemini CLI.
const Gemini Preset = "gemini"

func geminiProfile() profile {
	return profile{
		traits: geminiTraits, serve: []string{"--acp", "--experimental-acp"}, resume: "--resume=",
		setup:     func(sealed bool) setup { return &geminiSetup{sealed: sealed} },
		recognize: func(name string) (dialect, bool) { return &gemini{}, strings.HasPrefix(name, string(Gemini)) },
	}
}

func geminiFootprint(process proc.Spec) agent.Footprint {
	folder := cmp.Or(process.Getenv("GEMINI_CLI_HOME"), process.Getenv("HOME")) + "/.gemini"
	return agent.Footprint{
		State: []string{folder}, Logins: agent.Under(folder, "oauth_creds.json", ".env"),
		Settings:   []agent.Setting{{Path: folder + "/settings.json", Blank: []byte("{}\n")}},
		Extensions: agent.Under(folder, "policies/", "extensions/", "commands/", "hooks", "skills", "agents", "trustedFolders.json", ".env"),
		Hosts:      []string{"generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com"},
		Endpoints:  []string{"GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT"},
		Clouds:     map[string]string{"GOOGLE_GENAI_USE_VERTEXAI": "vertex", "GOOGLE_GENAI_USE_GCA": "vertex"},
		Keys:       []string{"GOOGLE_API_KEY"},
	}
}
