package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/proc"
)

type openCodeSetup struct {
	sealed bool
	server *openCodeServer
	// settings is the path of a layer of settings that is drover's own.
	settings string
	// servers are the names of the MCP servers.
	servers []string
}

type openCodeSettings struct {
	Schema       string `json:"$schema"`
	Experimental struct {
		ContinueOnDeny bool `json:"continue_loop_on_deny"`
	} `json:"experimental"`
	Agents map[string]openCodeAgentSettings `json:"agent,omitempty"`
}

type openCodeAgentSettings struct {
	Permission object[object[string]] `json:"permission"`
}

func (o *openCodeSetup) arrange(spec proc.Spec, scratch string) (proc.Spec, error) {
	o.settings = filepath.Join(scratch, "opencode.json")
	var layer string
	switch {
	case spec.Getenv("OPENCODE_CONFIG") == "":
		layer = "OPENCODE_CONFIG=" + o.settings
	case spec.Getenv("OPENCODE_CONFIG_DIR") == "":
		layer = "OPENCODE_CONFIG_DIR=" + scratch
	default:
		return spec, errors.New("drover needs one of OPENCODE_CONFIG and OPENCODE_CONFIG_DIR to make OpenCode ask; unset either")
	}
	folder, err := filepath.Abs(spec.Dir)
	if err != nil {
		return spec, err
	}
	if o.server, err = newOpenCodeServer(folder); err != nil {
		return spec, err
	}
	spec.Command = append(slices.Clip(spec.Command), "--hostname", "127.0.0.1", "--port", o.server.port)
	spec.Env = append(slices.Clip(spec.Env), layer, "OPENCODE_SERVER_USERNAME="+openCodeUser, "OPENCODE_SERVER_PASSWORD="+o.server.password)
	// Its question would reach nobody over ACP, and wait for ever.
	spec.Env = append(spec.Env, "OPENCODE_ENABLE_QUESTION_TOOL=0")
	if o.sealed {
		// The first leaves in the skills that a folder keeps for other agents.
		spec.Env = append(spec.Env, "OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_DISABLE_EXTERNAL_SKILLS=1")
	}
	return spec, o.writeSettings(nil)
}

func (o *openCodeSetup) writeSettings(agents map[string]openCodeAgentSettings) error {
	settings := openCodeSettings{Schema: "https://opencode.ai/config.json", Agents: agents}
	settings.Experimental.ContinueOnDeny = true
	data, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	return os.WriteFile(o.settings, data, 0o600)
}

func (o *openCodeSetup) connect(ctx context.Context, c *conn) error {
	// The default transport would send the password to a proxy.
	o.server.client = &http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(ctx context.Context, _, address string) (net.Conn, error) { return c.process.Dial(ctx, address) },
	}}
	// The stream outlives the start, and ends with the process.
	lifetime := context.WithoutCancel(ctx)
	stream, err := o.server.open(lifetime, http.MethodGet, "/global/event", nil)
	if err != nil {
		return err
	}
	watch := &openCodeWatch{answer: func(id string, decision agent.Decision) { go o.answer(lifetime, c, id, decision) }}
	c.explainDenial = func(call sdk.ToolCallId, reason string) {
		// The denial over ACP follows, whatever comes of this.
		if id := o.question(lifetime, call); id != "" {
			o.answer(lifetime, c, id, agent.Decision{Reason: reason})
		}
	}
	reloaded, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		defer stream.Close()
		// Without the stream, a subagent's question would never be answered.
		defer c.process.End()
		readOpenCodeEvents(stream, func(event openCodeEvent) {
			if event.Type == "server.instance.disposed" && !isClosed(reloaded) {
				close(reloaded)
			}
			if isClosed(c.ready) {
				c.post(func() { c.emit(watch.event(c.translator, event)) })
			}
		})
	}()

	var config struct{ MCP map[string]struct{} }
	if err := o.server.get(ctx, "/config", &config); err != nil {
		return err
	}
	o.servers = append(slices.Sorted(maps.Keys(config.MCP)), agent.ServerName) // That one comes with the session.
	if err := o.askAboutEverything(ctx); err != nil {
		return err
	}
	select {
	case <-reloaded:
		return nil
	case <-ended:
		return errDisconnected
	}
}

// askAboutEverything has OpenCode work out each agent's rules from all its
// layers of settings, and then load them again with ours on top.
func (o *openCodeSetup) askAboutEverything(ctx context.Context) error {
	var agents []struct {
		Name       string
		Permission []openCodeRule
	}
	if err := o.server.get(ctx, "/agent", &agents); err != nil {
		return err
	}
	settings := map[string]openCodeAgentSettings{}
	for _, a := range agents {
		settings[a.Name] = openCodeAgentSettings{Permission: askingRules(a.Permission)}
	}
	if err := o.writeSettings(settings); err != nil {
		return err
	}
	return o.server.post(ctx, "/instance/dispose", nil)
}

// question returns the id of a call's open question, or "".
func (o *openCodeSetup) question(ctx context.Context, call sdk.ToolCallId) string {
	var open []struct {
		ID   string
		Tool struct{ CallID sdk.ToolCallId }
	}
	_ = o.server.get(ctx, "/permission", &open)
	for _, question := range open {
		if question.Tool.CallID == call {
			return question.ID
		}
	}
	return ""
}

func (o *openCodeSetup) answer(ctx context.Context, c *conn, id string, decision agent.Decision) {
	answer := struct {
		Reply   string `json:"reply"`
		Message string `json:"message,omitempty"`
	}{"reject", decision.Reason}
	if decision.Allow {
		answer.Reply, answer.Message = "once", ""
	}
	// One denial, or a cancel, withdraws the other questions.
	if err := o.server.post(ctx, "/permission/"+url.PathEscape(id)+"/reply", answer); err != nil {
		c.log.Debug("could not answer a question", "error", err)
	}
}

func (o *openCodeSetup) dialect(string) dialect { return openCode{servers: o.servers} }

func (o *openCodeSetup) adjust(c *conn, s session) error {
	if option := s.ConfigOptions.model(); option != nil {
		model := string(option.CurrentValue)
		if c.model != "" {
			model = string(modelValue(option.Options, c.model))
		}
		provider, _, _ := strings.Cut(model, "/")
		if c.greeting.SignedOut = provider == "unknown"; !c.greeting.SignedOut {
			c.greeting.Payer = agent.Detail(provider)
		}
	}
	c.translator.watched = true
	// It has the command, but does not list it.
	c.translator.compactCommand = "/compact"
	return nil
}

// OpenCode is the preset for OpenCode.
const OpenCode Preset = "opencode"

func openCodeProfile() profile {
	return profile{
		traits: openCodeTraits, serve: []string{"acp"}, resume: "--session=",
		setup:     func(sealed bool) setup { return &openCodeSetup{sealed: sealed} },
		recognize: func(name string) (dialect, bool) { return openCode{}, name == string(OpenCode) },
	}
}

func openCodeFootprint(process proc.Spec) agent.Footprint {
	xdg := func(variable, inHome string) string {
		return cmp.Or(process.Getenv(variable), process.Getenv("HOME")+"/"+inHome) + "/opencode"
	}
	data, settings := xdg("XDG_DATA_HOME", ".local/share"), xdg("XDG_CONFIG_HOME", ".config")
	f := agent.Footprint{
		State: []string{data, xdg("XDG_STATE_HOME", ".local/state"), settings}, Logins: []string{data + "/auth.json"},
		Settings:   []agent.Setting{{Path: settings + "/opencode.jsonc"}, {Path: settings + "/config.json"}, {Path: process.Getenv("OPENCODE_CONFIG")}},
		Extensions: agent.Under(settings, "plugin/", "plugins/", "tool/", "tools/", "agent", "agents", "command", "commands", "AGENTS.md"),
		Hosts: []string{
			"opencode.ai", "*.opencode.ai", "models.dev", "api.anthropic.com", "api.openai.com", "auth.openai.com", "chatgpt.com",
			"generativelanguage.googleapis.com", "openrouter.ai", "*.githubcopilot.com",
		},
		Endpoints: []string{"ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"},
		Clouds:    map[string]string{"AWS_BEARER_TOKEN_BEDROCK": "bedrock"},
		Keys:      []string{"GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"},
	}
	f.Settings = append(f.Settings, agent.Setting{Path: settings + "/opencode.json", Blank: []byte(`{"$schema": "https://opencode.ai/config.json"}` + "\n")})
	return f
}
