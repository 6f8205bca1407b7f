package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
)

// A session is the answer to session/new, session/load or session/resume.
type session struct {
	ID            sdk.SessionId `json:"sessionId"`
	ConfigOptions configOptions `json:"configOptions"`
	// Models is set by agents that take session/set_model, which the SDK lacks.
	Models *struct {
		Current string `json:"currentModelId"`
	} `json:"models"`
	Modes struct {
		Current string `json:"currentModeId"`
	} `json:"modes"`
}

// handshake fails with errDisconnected or an [*agent.StartError].
func (c *conn) handshake(ctx context.Context, a Adapter, setup setup, launch agent.Launch) error {
	hello, err := c.initialize()
	if err != nil {
		return startError(drover.RejectedStartFailed, sdk.AgentMethodInitialize, err)
	}
	can := hello.AgentCapabilities
	info := cmp.Or(hello.AgentInfo, &sdk.Implementation{})
	c.accepts = can.PromptCapabilities
	c.greeting.Version = agent.Detail(info.Version)
	c.greeting.Resumes = can.LoadSession || can.SessionCapabilities.Resume != nil
	c.greeting.Forgot = launch.Established && !c.greeting.Resumes

	if err := setup.connect(ctx, c); err != nil {
		return startError(drover.RejectedStartFailed, "setting the agent up", err)
	}
	dialect := setup.dialect(info.Name)
	s, resumed, err := c.openSession(launch, can, dialect)
	if refusal, ok := errors.AsType[*agent.StartError](err); ok && refusal.Kind == drover.RejectedNotSignedIn {
		if err = c.logIn(a, hello, refusal); err == nil {
			s, resumed, err = c.openSession(launch, can, dialect)
		}
	}
	if err != nil {
		return err
	}
	if launch.Model != "" {
		if err := c.setModel(s, launch.Model); err != nil {
			return startError(drover.RejectedStartFailed, fmt.Sprintf("choosing the model %q", launch.Model), err)
		}
	}
	if err := setup.adjust(c, s); err != nil {
		return startError(drover.RejectedStartFailed, "setting the session up", err)
	}
	c.greeting.Conversation = string(s.ID)

	c.greeting.Evidence = c.translator.ready(dialect, s.ID, resumed)
	return nil
}

func (c *conn) initialize() (sdk.InitializeResponse, error) {
	self := sdk.Implementation{Name: "drover"}
	if build, ok := debug.ReadBuildInfo(); ok {
		self.Version = build.Main.Version
	}
	var hello sdk.InitializeResponse
	err := c.request(sdk.AgentMethodInitialize,
		sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &self}, &hello)
	if err == nil && hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		err = fmt.Errorf("the agent speaks ACP version %d, and drover speaks version %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	return hello, err
}

func (c *conn) openSession(launch agent.Launch, can sdk.AgentCapabilities, dialect dialect) (s session, resumed bool, err error) {
	dir, err := filepath.Abs(launch.Process.Dir)
	if err != nil {
		return s, false, startError(drover.RejectedStartFailed, "finding the working directory", err)
	}
	if method := resumeMethod(launch, can); method != "" {
		id := sdk.SessionId(launch.Conversation)
		// session/resume takes the same parameters.
		err := c.request(method, sdk.LoadSessionRequest{SessionId: id, Cwd: dir, McpServers: serversOf(launch)}, &s)
		if err == nil {
			s.ID = id
			return s, true, nil
		}
		if failure, ok := errors.AsType[*sdk.RequestError](err); ok && dialect.forgot(failure) {
			c.greeting.Forgot = launch.Established
		} else if launch.Established || errors.Is(err, errDisconnected) {
			return s, false, startError(drover.RejectedRestartFailed, method, err)
		}
		s = session{}
	}
	err = c.request(sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: dir, McpServers: serversOf(launch)}, &s)
	if err == nil && s.ID == "" {
		err = errors.New("the agent gave no session id")
	}
	if err != nil {
		return s, false, startError(drover.RejectedStartFailed, sdk.AgentMethodSessionNew, err)
	}
	return s, false, nil
}

func serversOf(launch agent.Launch) []sdk.McpServer {
	if launch.Server == nil {
		return []sdk.McpServer{}
	}
	server := sdk.McpServerStdio{Name: agent.ServerName, Command: launch.Server.Command, Args: launch.Server.Args}
	for name, value := range launch.Server.Env {
		server.Env = append(server.Env, sdk.EnvVariable{Name: name, Value: value})
	}
	return []sdk.McpServer{{Stdio: &server}}
}

// resumeMethod is empty if the agent must start afresh. Resuming is cheaper,
// but only loading replays the history in which a message can be found.
func resumeMethod(launch agent.Launch, can sdk.AgentCapabilities) string {
	canResume := can.SessionCapabilities.Resume != nil
	switch {
	case launch.Conversation == "":
		return ""
	case can.LoadSession && (launch.Find != "" || !canResume):
		return sdk.AgentMethodSessionLoad
	case canResume:
		return sdk.AgentMethodSessionResume
	default:
		return ""
	}
}

func startError(kind drover.RejectionKind, step string, err error) error {
	if errors.Is(err, errDisconnected) {
		return err
	}
	cause := err.Error()
	if failure, ok := errors.AsType[*sdk.RequestError](err); ok {
		cause = errorText(failure)
		if failure.Code == codeAuthRequired {
			kind = drover.RejectedNotSignedIn
		}
	}
	return agent.Refuse(kind, step+": "+cause)
}
