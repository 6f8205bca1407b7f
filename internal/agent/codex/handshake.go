package codex

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// clientName is also recorded as the originator of each thread that drover begins.
const clientName = "drover"

var errNoThread = errors.New("no such thread")

type introduction struct {
	Client struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	} `json:"clientInfo"`
	Capabilities struct {
		// Experimental admits a turn's trigger.
		Experimental bool `json:"experimentalApi"`
	} `json:"capabilities"`
}

// handshake opens the thread.
func (c client) handshake(launch agent.Launch, hooks hookCommand) (agent.Greeting, error) {
	var hello introduction
	hello.Client.Name, hello.Client.Version, hello.Capabilities.Experimental = clientName, "1", true
	server, err := await[struct{ UserAgent string }](c, "initialize", hello)
	if err != nil {
		return agent.Greeting{}, err
	}
	c.translator.Send(request{Method: "initialized"})

	// This fails for a broken config.toml, which Codex would otherwise replace
	// with its defaults: another provider, and no sandbox.
	read, err := await[struct{ Config settings }](c, "config/read", struct {
		Dir string `json:"cwd,omitempty"`
	}{launch.Process.Dir})
	if err != nil {
		return agent.Greeting{}, err
	}
	managed, err := await[struct{ Requirements requirements }](c, "configRequirements/read", nil)
	if err != nil {
		return agent.Greeting{}, err
	}
	// A login that cannot be read shows as the first turn's error.
	login, _ := await[login](c, "account/read", struct{}{})

	options := read.Config.options(launch.Model, managed.Requirements)
	options.nestIn(launch.Process, read.Config)
	if launch.Sealed {
		if err := c.disableFolderSkills(options); err != nil {
			return agent.Greeting{}, err
		}
	}
	if launch.Server != nil {
		options.Config["mcp_servers."+agent.ServerName] = launch.Server
	}
	if launch.Briefing != "" {
		options.Instructions = joinNonEmpty("\n\n", read.Config.Instructions, launch.Briefing)
	}
	sandboxed := launch.Process.Sandbox != nil
	hooked, err := c.enableHooks(hooks, options, sandboxed)
	if err != nil {
		return agent.Greeting{}, err
	}
	opened, evidence, err := c.openThread(launch, options)
	if err != nil {
		return agent.Greeting{}, err
	}
	if opened.Thread.ID == "" {
		return agent.Greeting{}, agent.Refuse(drover.RejectedStartFailed, "Codex opened a thread without an id")
	}
	t := c.translator
	t.thread, t.confined = opened.Thread.ID, options.confines(opened.Sandbox.Type)
	if t.confined && sandboxed {
		if err := c.probeOwnSandbox(launch.Process, options.confinement); err != nil {
			return agent.Greeting{}, err
		}
	}
	t.approval = approvalFor(t.confined, managed.Requirements)
	t.ungated = ungated(hooked, t.confined)
	payer, signedOut := login.payer(opened.ModelProvider, read.Config.Providers[opened.ModelProvider], launch.Process.Getenv)
	return agent.Greeting{
		Conversation: opened.Thread.ID,
		Version:      agent.Detail(versionIn(server.UserAgent)),
		Payer:        agent.Detail(payer),
		SignedOut:    signedOut,
		Resumes:      true,
		Evidence:     evidence,
	}, nil
}

// versionIn reads a user agent such as "drover/0.177.3 (Debian; x86_64)".
func versionIn(userAgent string) string {
	_, rest, _ := strings.Cut(userAgent, "/")
	version, _, _ := strings.Cut(rest, " ")
	return version
}

type openedThread struct {
	Thread        struct{ ID, Path string }
	ModelProvider string
	Sandbox       struct{ Type string }
}

func (c client) openThread(launch agent.Launch, options threadOptions) (_ openedThread, evidence recovery.Evidence, _ error) {
	opened, err := c.resume(launch, options)
	switch missing := errors.Is(err, errNoThread); {
	case missing && launch.Established:
		err = agent.Refuse(drover.RejectedRestartFailed, fmt.Sprintf("Codex no longer has the conversation %q", launch.Conversation))
	case missing:
		// The thread takes the process's folder. Naming it would make Codex
		// mark it as trusted in the user's config.toml.
		opened, err = await[openedThread](c, "thread/start", options)
		if launch.Find != "" {
			evidence = recovery.Absent
		}
	case err == nil && launch.Find != "":
		evidence, err = c.find(opened, launch.Find)
	}
	return opened, evidence, err
}

func (c client) resume(launch agent.Launch, options threadOptions) (openedThread, error) {
	if uuid.Validate(launch.Conversation) != nil {
		return openedThread{}, errNoThread
	}
	opened, err := await[openedThread](c, "thread/resume", struct {
		threadRef
		threadOptions
		Dir          string `json:"cwd,omitempty"`
		ExcludeTurns bool   `json:"excludeTurns"`
	}{threadRef{ThreadID: launch.Conversation}, options, launch.Process.Dir, true})
	if refused, ok := errors.AsType[*rpcError](err); ok {
		err = resumeError(refused.Message)
	}
	return opened, err
}

// resumeError goes by the wording, since every refusal has the same code.
func resumeError(message string) error {
	switch {
	case strings.Contains(message, "no rollout found"), strings.HasSuffix(message, " is empty"):
		return errNoThread
	case strings.Contains(message, "already has an active writer"):
		return agent.Refuse(drover.RejectedRestartFailed, "another Codex has this conversation open, and must quit first")
	default:
		return agent.Refuse(drover.RejectedRestartFailed, message)
	}
}

type login struct {
	Account            *struct{ Type, Email, PlanType string }
	RequiresOpenaiAuth bool
}

// payer follows Codex's order of preference: a provider's own key comes first.
func (l login) payer(id string, p provider, getenv func(string) string) (payer string, signedOut bool) {
	switch a := l.Account; {
	case p.KeyVariable != "" && getenv(p.KeyVariable) == "":
		return "", true
	case p.KeyVariable != "":
		return "API key from " + p.KeyVariable, false
	case a == nil && l.RequiresOpenaiAuth:
		return "", true
	case a != nil && a.Type == "apiKey":
		return "API key from codex login", false
	case a != nil && a.Type == "chatgpt":
		return cmp.Or(a.Email, "ChatGPT") + " (" + a.PlanType + ")", false
	case p.Name != "" || a != nil:
		return "account with " + cmp.Or(p.Name, id), false
	default:
		return "", false
	}
}
