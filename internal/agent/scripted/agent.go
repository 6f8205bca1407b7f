package scripted

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	defaultModel = "scripted"
	unknownModel = "unknown"

	codeInvalidParams = -32602
)

type agent struct {
	unsupported
	stateDir string
	book     playbook
	client   *sdk.AgentSideConnection
	stdout   io.Writer

	mu       sync.Mutex
	sessions map[sdk.SessionId]*session
}

type session struct {
	id      sdk.SessionId
	dir     string
	servers []sdk.McpServer

	// mu is held for a whole turn.
	mu sync.Mutex
	conversation
	model string
	// tokens wait for a response that can carry them; an error cannot.
	tokens int64
}

func (a *agent) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "scripted", Version: "1"},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        a.stateDir != "",
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
		},
	}, nil
}

func (a *agent) NewSession(ctx context.Context, req sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	s := a.newSession(sdk.SessionId(rand.Text()), req.Cwd, req.McpServers)
	if err := s.record(entry{}); err != nil {
		return sdk.NewSessionResponse{}, err
	}
	a.open(ctx, s)
	return sdk.NewSessionResponse{SessionId: s.id, ConfigOptions: modelOption(defaultModel)}, nil
}

func (a *agent) LoadSession(ctx context.Context, req sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	s := a.newSession(req.SessionId, req.Cwd, req.McpServers)
	if s.journal == "" {
		return sdk.LoadSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionLoad)
	}
	entries, err := readLines[entry](s.journal)
	if err != nil {
		return sdk.LoadSessionResponse{}, err
	}
	for _, e := range entries {
		s.apply(e)
		for _, text := range e.Heard {
			a.send(ctx, s, sdk.UpdateUserMessageText(text))
		}
		if e.Said != "" {
			a.send(ctx, s, sdk.UpdateAgentMessageText(e.Said))
		}
	}
	a.send(ctx, s, costUpdate(s.dollars))
	a.open(ctx, s)
	return sdk.LoadSessionResponse{ConfigOptions: modelOption(defaultModel)}, nil
}

func (a *agent) SetSessionConfigOption(_ context.Context, req sdk.SetSessionConfigOptionRequest) (sdk.SetSessionConfigOptionResponse, error) {
	choice := req.ValueId
	if choice == nil || choice.ConfigId != "model" || choice.Value == unknownModel {
		return sdk.SetSessionConfigOptionResponse{}, invalid("there is no such model")
	}
	s, err := a.session(choice.SessionId)
	if err != nil {
		return sdk.SetSessionConfigOptionResponse{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.model = string(choice.Value)
	return sdk.SetSessionConfigOptionResponse{ConfigOptions: modelOption(s.model)}, nil
}

func (a *agent) Prompt(ctx context.Context, req sdk.PromptRequest) (sdk.PromptResponse, error) {
	s, err := a.session(req.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()

	prompt := Prompt{Conversation: string(s.id), Model: s.model, PID: os.Getpid()}
	for i, block := range req.Prompt {
		if i == 0 && block.Text != nil {
			prompt.Text = block.Text.Text
		} else {
			prompt.Extras = append(prompt.Extras, describe(block))
		}
	}
	if a.stateDir != "" {
		if err := appendLine(filepath.Join(a.stateDir, promptsFile), prompt); err != nil {
			return sdk.PromptResponse{}, err
		}
	}
	return (&turn{agent: a, session: s, prompt: prompt}).answer(ctx)
}

// Cancel has nothing to do: the SDK ends the prompt's context.
func (a *agent) Cancel(context.Context, sdk.CancelNotification) error { return nil }

func (a *agent) newSession(id sdk.SessionId, dir string, servers []sdk.McpServer) *session {
	s := &session{id: id, dir: dir, servers: servers, model: defaultModel}
	if a.stateDir != "" {
		s.journal = filepath.Join(a.stateDir, "conversation-"+url.PathEscape(string(id))+".jsonl")
	}
	return s
}

func (a *agent) open(ctx context.Context, s *session) {
	a.send(ctx, s, sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{
		AvailableCommands: []sdk.AvailableCommand{{Name: "compact", Description: "Shrink the context"}},
	}})
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sessions[s.id] = s
}

func (a *agent) session(id sdk.SessionId) (*session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s, ok := a.sessions[id]
	if !ok {
		return nil, invalid(fmt.Sprintf("session %q is not open", id))
	}
	return s, nil
}

// send works after a cancel too. It fails only if the client has gone, which
// ends [Serve].
func (a *agent) send(ctx context.Context, s *session, update sdk.SessionUpdate) {
	_ = a.client.SessionUpdate(context.WithoutCancel(ctx), sdk.SessionNotification{SessionId: s.id, Update: update})
}

func invalid(message string) error { return sdk.NewRequestError(codeInvalidParams, message, nil) }

func describe(block sdk.ContentBlock) Block {
	var (
		mediaType *string
		text      string
	)
	switch {
	case block.Text != nil:
		text = block.Text.Text
	case block.Image != nil:
		mediaType = &block.Image.MimeType
	case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
		contents := block.Resource.Resource.TextResourceContents
		mediaType, text = contents.MimeType, contents.Text
	case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
		mediaType = block.Resource.Resource.BlobResourceContents.MimeType
	}
	if mediaType == nil {
		return Block{Text: text}
	}
	return Block{MediaType: *mediaType, Text: text}
}

func modelOption(model string) []sdk.SessionConfigOption {
	current := sdk.SessionConfigValueId(model)
	return []sdk.SessionConfigOption{{Select: &sdk.SessionConfigOptionSelect{
		Id:           "model",
		Name:         "Model",
		Category:     new(sdk.SessionConfigOptionCategoryModel),
		CurrentValue: current,
		Options: sdk.SessionConfigSelectOptions{
			Ungrouped: &sdk.SessionConfigSelectOptionsUngrouped{{Name: model, Value: current}},
		},
	}}}
}

func costUpdate(dollars float64) sdk.SessionUpdate {
	return sdk.SessionUpdate{UsageUpdate: &sdk.SessionUsageUpdate{Cost: &sdk.Cost{Amount: dollars, Currency: "USD"}}}
}
