package scripted

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// call takes a tool's name and its arguments. It starts the server anew each time.
func (t *turn) call(ctx context.Context, line string) error {
	name, arguments := cutWord(line)
	var result string
	err := t.useTool(ctx, sdk.ToolKindOther, line, func() (_ string, err error) {
		if result, err = t.session.callTool(ctx, name, json.RawMessage(arguments)); err != nil {
			result = err.Error()
		}
		return result, nil
	})
	if err != nil || result == "" {
		return err
	}
	return t.say(ctx, result)
}

func (s *session) callTool(ctx context.Context, name string, arguments json.RawMessage) (text string, _ error) {
	if len(s.servers) == 0 || s.servers[0].Stdio == nil {
		return "", errors.New("the session has no MCP server")
	}
	server := s.servers[0].Stdio
	cmd := exec.CommandContext(ctx, server.Command, server.Args...)
	cmd.Dir, cmd.Env = s.dir, os.Environ()
	for _, variable := range server.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "scripted"}, nil).Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return "", err
	}
	defer client.Close()
	result, err := client.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
	for _, content := range cmp.Or(result, &mcp.CallToolResult{}).Content {
		if piece, isText := content.(*mcp.TextContent); isText {
			text += piece.Text
		}
	}
	return text, err
}
